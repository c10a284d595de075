"""Fixtures that every test may use."""

import os
from pathlib import Path

import pytest

from device.errors import DeviceError
from device.local.executor import LocalDevice
from tests.needs import missing

_USER_FOLDERS = {
    "HOME": ".",
    "USERPROFILE": ".",
    "XDG_CACHE_HOME": "cache",
    "XDG_CONFIG_HOME": "config",
    "XDG_DATA_HOME": "data",
    "XDG_STATE_HOME": "state",
    "WIN_PD_OVERRIDE_APPDATA": "roaming",
    "WIN_PD_OVERRIDE_LOCAL_APPDATA": "local",
}


def _redirect(patch, home):
    for variable, folder in _USER_FOLDERS.items():
        patch.setenv(variable, str(home / folder))
    return home


@pytest.fixture(scope="session", autouse=True)
def _session_home(tmp_path_factory, pytestconfig):
    """Covers the fixtures that outlive a test. Compilers keep their caches, which are keyed by content."""
    with pytest.MonkeyPatch.context() as patch:
        for variable in ("MESA_SHADER_CACHE_DIR", "ZIG_GLOBAL_CACHE_DIR"):
            if variable not in os.environ:
                folder = pytestconfig.rootpath / ".pytest_cache" / variable.lower()
                folder.mkdir(parents=True, exist_ok=True)
                patch.setenv(variable, str(folder))
        # The window follows adb from its start. Only the rig's server may answer, and it sets its own.
        patch.setenv("ADB_SERVER_SOCKET", f"localfilesystem:{tmp_path_factory.getbasetemp() / 'no-adb'}")
        yield _redirect(patch, tmp_path_factory.mktemp("home"))


@pytest.fixture(autouse=True)
def home(tmp_path_factory, _session_home):
    """No test reads or writes the real user's settings, keys or caches."""
    with pytest.MonkeyPatch.context() as patch:
        yield _redirect(patch, tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def data():
    """The folder of real scenes, photos and reference images."""
    if not os.environ.get("SPLATSCOPE_DATA"):
        pytest.skip("SPLATSCOPE_DATA is not set")
    return Path(os.environ["SPLATSCOPE_DATA"]).resolve()


@pytest.fixture(scope="session")
def session_device(_session_home):
    """For fixtures that outlive a test. Tests take `device`."""
    try:
        device = LocalDevice(validate=True)
    except DeviceError as error:
        missing(str(error))
    with device:
        yield device
    assert device.validation_messages == []


@pytest.fixture
def device(session_device):
    """This computer's GPU, under the validation layers. Any message from them fails the test."""
    yield session_device
    said = session_device.validation_messages.copy()
    session_device.validation_messages.clear()
    if said:
        pytest.fail("Vulkan validation:\n" + "\n".join(said[:5]), pytrace=False)
