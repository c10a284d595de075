"""Android's own command-line tools, as judges."""

import os
import shutil
import subprocess

import pytest


def need(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is not installed")


def tool(name, *arguments):
    need(shutil.which(name), name)
    return subprocess.run([name, *arguments], check=True, capture_output=True, encoding="utf-8").stdout
