import subprocess
import sys

import pytest

from device.android.performance import fixed_performance
from device.errors import DeviceError
from tests.rig import fixtures
from tests.rig.phone import wait_until

rig = fixtures.rig


def mode(rig):
    return (rig.state / "fixed-performance").read_text(encoding="utf-8").strip()


def test_it_is_on_inside_and_restored_after_an_error(rig):
    with pytest.raises(KeyboardInterrupt), fixed_performance(rig.adb()) as granted:
        assert granted and mode(rig) == "true"
        raise KeyboardInterrupt
    assert mode(rig) == "false"
    wait_until(lambda: not rig.processes())


def test_a_phone_that_refuses_says_so(rig):
    (rig.state / "no-power-hal").touch()
    with fixed_performance(rig.adb()) as granted:
        assert not granted


def test_the_phone_restores_it_when_the_desktop_is_killed(rig):
    script = (
        "from device.android.adb import Server; from device.android.performance import fixed_performance\n"
        "with fixed_performance(Server().phone()) as granted: print(granted, flush=True); input()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as desktop:
        assert desktop.stdout.readline().strip() == b"True" and mode(rig) == "true"
        desktop.kill()
    wait_until(lambda: mode(rig) == "false")


def test_a_pulled_cable_restores_it_and_the_figures_are_not_passed_off_as_fixed(rig):
    with pytest.raises(DeviceError, match="left fixed-performance mode"), fixed_performance(rig.adb()):
        rig.unplug()
    wait_until(lambda: mode(rig) == "false")
