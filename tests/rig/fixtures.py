"""`from tests.rig.fixtures import rig` gives a test a phone. See `tests.rig.phone.Rig`."""

import pytest

from studio import deploy_trust
from studio.render import selftest
from tests.rig.phone import Rig


@pytest.fixture
def rig(request, monkeypatch):
    """Sets ADB_SERVER_SOCKET, so that the product finds this phone and no other, in subprocesses too."""
    if shared := getattr(request.config, "rig", None):
        shared.reset()
    else:
        shared = request.config.rig = Rig()
        request.config.add_cleanup(shared.close)
    monkeypatch.setenv("ADB_SERVER_SOCKET", shared.address)
    return shared


@pytest.fixture
def short_trial(monkeypatch):
    """A first deployment checks only the safest way to draw, which saves compiling six more on a CPU."""
    every = selftest.candidates
    for module in (selftest, deploy_trust):
        monkeypatch.setattr(module, "candidates", lambda *arguments: every(*arguments)[:1])
