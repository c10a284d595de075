"""Telemetry's commands, run by a real shell over a folder that stands in for the phone's files."""

import queue
import subprocess
import sys
import threading

import pytest

from device.android.telemetry import FIGURES, Poller, Telemetry
from device.errors import DeviceError
from tests.device.android.test_readings import BATTERY, THERMAL

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")


class Phone:
    def __init__(self, root):
        self.root, self.now, self.ticks, self.commands = root, 100.0, 0, []
        self.write("thermalservice", THERMAL)
        self.write("battery", BATTERY)
        self.write("gpu", "Memory snapshot for GPU 0:\nProc 77 total: 300\n")
        self.write("proc/77/status", "VmRSS:\t    2048 kB\n")
        self.telemetry = Telemetry(self.shell, 77, lambda: self.now)

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def shell(self, command):
        self.commands.append(command)
        script = 'dumpsys() { cat "$1"; }; ' + command.replace(" /", " ./")
        done = subprocess.run(["sh", "-c", script], cwd=self.root, capture_output=True, text=True, check=True)
        return done.stdout.replace("\n", "\r\n")

    def second(self, load, milliamperes):
        self.now += 1
        self.ticks += load // 2
        self.write("proc/uptime", f"{self.now:.2f} 1.00\n")
        self.write("proc/77/stat", f"77 (player) S 1 77 0 0 -1 64 9 0 0 0 {self.ticks} 0 0 0\n")
        self.write("sys/class/kgsl/kgsl-3d0/gpubusy", f"{load} 100\n")
        self.write("sys/class/power_supply/battery/current_now", str(milliamperes))  # with no line end
        return self.telemetry.sample()


def test_a_sample_has_every_figure_and_power_is_above_idle(tmp_path):
    phone = Phone(tmp_path)
    first = phone.second(80, 1500)
    assert "second sample" in first["cpu_load"] and "idle power is not known" in first["watts"]
    for milliamperes in (1400, 1100, 800, 500, 250, 250):  # The gauge lags behind the rest.
        phone.second(0, milliamperes)
    expected = (2 << 20, 300, 40, 80, 61.5, 2, 5.0)
    assert phone.second(80, 1500) == pytest.approx(dict(zip(FIGURES, expected, strict=True)))


def test_a_sample_is_one_command_and_services_are_asked_seldom(tmp_path):
    phone = Phone(tmp_path)
    for _ in range(9):
        phone.second(50, 900)
    assert len(phone.commands) == 9
    assert sum("dumpsys" in command for command in phone.commands) == 3
    assert sum("thermal_zone" in command for command in phone.commands) == 1


def test_zones_stand_in_for_a_missing_thermal_service(tmp_path):
    phone = Phone(tmp_path)
    phone.write("thermalservice", "Can't find service: thermalservice\n")
    phone.write("sys/class/thermal/thermal_zone3/type", "gpuss-1\n")
    phone.write("sys/class/thermal/thermal_zone3/temp", "44100\n")
    sample = phone.second(50, 900)
    assert (sample["temperature_c"], sample["throttled"]) == (44.1, "the phone has no thermal service")


def test_the_poller_outlives_a_dead_link_and_leaves_no_thread():
    def shell(_):
        raise DeviceError("unplugged")

    samples = queue.Queue()
    with Poller(Telemetry(shell, 77), samples.put, interval=0.001):
        assert [samples.get(timeout=10) for _ in range(2)] == [
            dict.fromkeys(FIGURES, "the phone does not answer")
        ] * 2
    assert "telemetry" not in [thread.name for thread in threading.enumerate()]
