"""What happens when a test's driver, tool or rig is not installed."""

import os

import pytest


def missing(reason):
    """Skips the test, but fails it in CI, where everything must be there."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
