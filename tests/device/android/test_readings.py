"""One test for each oddity of what phones print, in the formats of Android's and Linux's source."""

import os
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from device.android import readings

DENIED = "cat: /sys/class/x: Permission denied\n"
THERMAL = """IsStatusOverride: false
ThermalEventListeners:
	callbacks: 1
Thermal Status: 2
Cached temperatures:
	Temperature{mValue=94.5, mType=0, mName=CPU7, mStatus=3}
HAL Ready: true
HAL connection:
	ThermalHAL AIDL 1  connected: yes
Current temperatures from HAL:
	Temperature{mValue=52.3, mType=0, mName=CPU7, mStatus=0}
	Temperature{mValue=61.5, mType=1, mName=GPU0, mStatus=0}
	Temperature{mValue=38.0, mType=3, mName=skin, mStatus=2}
	Temperature{mValue=87.0, mType=8, mName=socd, mStatus=0}
Current cooling devices from HAL:
	CoolingDevice{mValue=99, mType=1, mName=gpu}
"""
BATTERY = """Current Battery Service state:
  AC powered: false
  USB powered: false
  Wireless powered: false
  Dock powered: false
  Max charging current: 500000
  Max charging voltage: 5000000
  status: 3
  present: true
  level: 80
  voltage: 4000
  temperature: 301
"""
ONEPLUS = "Current OPLUS Battery Service state:\n  Charger voltage : 19\n  Battery current : -750\n" + BATTERY


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_this_kernels_own_files_give_this_processs_figures():
    times = os.times()
    assert readings.cpu_seconds(Path("/proc/self/stat").read_text()) == pytest.approx(sum(times[:2]), abs=0.5)
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    resident = readings.resident_bytes(Path("/proc/self/status").read_text())
    assert resident == pytest.approx(pages * os.sysconf("SC_PAGE_SIZE"), rel=0.1)
    assert readings.uptime_seconds(Path("/proc/uptime").read_text()) > 0


def test_a_process_name_may_hold_spaces_and_brackets():
    assert readings.cpu_seconds("77 (a) S 1 (b) S 1 77 0 0 -1 64 9 0 0 0 250 50 7 7 20 0 9") == 3.0


@pytest.mark.parametrize("parse", [readings.cpu_seconds, readings.resident_bytes])
def test_a_dead_player_is_named_as_the_reason(parse):
    assert parse("cat: /proc/77/stat: No such file or directory") == "the player is not running"


def test_gpu_memory_is_the_players_own_over_every_gpu():
    dump = "Memory snapshot for GPU 0:\nGlobal total: 900\nProc 77 total: 300\nProc 777 total: 500\n"
    assert readings.gpu_bytes(dump + "Memory snapshot for GPU 1:\nProc 77 total: 12\n", 77) == 312
    assert "lists no memory" in readings.gpu_bytes(dump, 7)
    assert "no figure" in readings.gpu_bytes("Failed to initialize GPU memory eBPF\n", 77)


@pytest.mark.parametrize(
    ("text", "load"), [(" 250000 1000000\n", 25), ("      0       0\n", 0), ("1000900 1000000\n", 100)]
)
def test_gpu_load_when_working_asleep_and_past_its_total(text, load):
    assert readings.gpu_load(text) == load


def test_a_refused_source_differs_from_a_missing_one():
    assert "refuses" in readings.gpu_load(DENIED)
    assert "has no" in readings.gpu_load("cat: gpubusy: No such file or directory")
    assert "has no" in readings.throttling("Can't find service: thermalservice")
    assert "refuses" in readings.battery_watts("Permission Denial: can't dump", "5")


def test_temperature_skips_cached_values_and_sensors_that_are_not_thermometers():
    assert readings.service_temperature(THERMAL) == 61.5


@pytest.mark.parametrize("off", ["NaN", "-273.0", "0.0", "-3.4028235E38", "3.4028235E38"])
def test_a_sensor_that_is_off_is_skipped(off):
    assert readings.service_temperature(THERMAL.replace("61.5", off)) == 52.3


def test_throttling_is_not_believed_when_overridden_or_without_sensors():
    assert readings.throttling(THERMAL) == 2
    assert "overridden" in readings.throttling(THERMAL.replace("Override: false", "Override: true"))
    assert "no sensors" in readings.throttling(THERMAL.replace("Ready: true", "Ready: false"))


def test_zones_skip_limits_the_charge_and_unreadable_files():
    zones = {1: ("gpuss-0", 48200), 10: ("cpu-hw-trip-0", 95000), 11: ("soc", 80), 12: ("cpu-1-0", -273000)}
    text = "".join(f"/sys/class/thermal/thermal_zone{n}/type:{kind}\n" for n, (kind, _) in zones.items())
    text += "grep: /sys/class/thermal/thermal_zone2/temp: Invalid argument\n"
    text += "".join(f"/sys/class/thermal/thermal_zone{n}/temp:{value}\n" for n, (_, value) in zones.items())
    assert readings.zone_temperature(text) == 48.2
    assert "refuses" in readings.zone_temperature(DENIED)


@pytest.mark.parametrize("current", ["-750000\n", "750000\n", "750\n", "-750\n"])
def test_current_in_either_sign_and_unit(current):
    assert readings.battery_watts(BATTERY, current) == 3.0


@pytest.mark.parametrize("voltage", ["4", "4000", "4000000"])
def test_voltage_in_any_unit(voltage):
    assert readings.battery_watts(BATTERY.replace("voltage: 4000", f"voltage: {voltage}"), "750") == 3.0


def test_oneplus_gives_the_current_that_sysfs_refuses():
    assert readings.battery_watts(ONEPLUS, DENIED) == 3.0
    assert "refuses" in readings.battery_watts(BATTERY, DENIED)


def test_a_gauge_that_reads_zero_is_no_figure():
    assert "no figure" in readings.battery_watts(BATTERY, "0\n")


@pytest.mark.parametrize("source", ["AC", "USB", "Wireless", "Dock"])
def test_any_charger_makes_power_unavailable_even_when_the_battery_is_full(source):
    dump = BATTERY.replace(f"{source} powered: false", f"{source} powered: true").replace(
        "status: 3", "status: 5"
    )
    assert "plugged in" in readings.battery_watts(dump, "750")


def test_a_faked_unplug_is_not_believed():
    frozen = BATTERY.replace("state:\n", "state:\n  (UPDATES STOPPED -- use 'reset' to restart)\n")
    assert "frozen" in readings.battery_watts(frozen, "750")


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.sampled_from([THERMAL, ONEPLUS, "1 (a) " + "2 " * 20]), st.integers(0, 600), st.text(max_size=8))
def test_damaged_output_never_raises(sample, cut, noise):
    text = sample[:cut] + noise + sample[cut + 3 :]
    parsers = [readings.cpu_seconds, readings.resident_bytes, readings.gpu_load, readings.throttling]
    parsers += [readings.service_temperature, readings.zone_temperature, readings.uptime_seconds]
    for result in [*(parse(text) for parse in parsers), readings.battery_watts(text, noise)]:
        assert isinstance(result, str) or result >= 0
