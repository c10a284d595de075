"""Parsers for what a phone says of its load, heat and power. Each gives a number or a reason."""

import math
import re
from dataclasses import dataclass

Reading = float | str
"""A figure, or why it is unavailable."""

TICKS_PER_SECOND = 100  # USER_HZ, which the kernel's ABI fixes
_CPU, _GPU, _SOC = 0, 1, 13  # android.os.Temperature's types


def _refusal(source: str, text: str) -> str:
    if re.search(r"Permission [Dd]eni(ed|al)", text):
        return f"the phone refuses access to the {source}"
    if "No such file" in text or "Can't find service" in text or "not found" in text:
        return f"the phone has no {source}"
    return f"the {source} gave no figure"


def _plausible(celsius: float) -> bool:
    """Sensors that are switched off read -273, -40, 0 or NaN."""
    return 0 < celsius < 150


def resident_bytes(status: str) -> Reading:
    """From /proc/PID/status: `VmRSS:    181204 kB`."""
    found = re.search(r"^VmRSS:\s*(\d+) kB", status, re.M)
    return int(found[1]) * 1024.0 if found else _no_process(status)


def cpu_seconds(stat: str) -> Reading:
    """From /proc/PID/stat. The name in brackets may itself hold spaces and brackets."""
    fields = stat.rpartition(")")[2].split()
    if len(fields) < 13 or not (fields[11] + fields[12]).isdecimal():
        return _no_process(stat)
    return (int(fields[11]) + int(fields[12])) / TICKS_PER_SECOND


def _no_process(text: str) -> str:
    gone = "No such" in text or "(zombie)" in text
    return "the player is not running" if gone else _refusal("entry for the player in /proc", text)


def uptime_seconds(uptime: str) -> Reading:
    """From /proc/uptime: `35023.47 234388.90`. The link's delay does not disturb the phone's own clock."""
    found = re.match(r"\s*(\d+\.\d+) ", uptime)
    return float(found[1]) if found else _refusal("clock (/proc/uptime)", uptime)


def gpu_bytes(dump: str, pid: int) -> Reading:
    """From `dumpsys gpu --gpumem`: `Proc 4321 total: 310378496`, once for each GPU."""
    totals = re.findall(rf"^Proc {pid} total: (\d+)", dump, re.M)
    if totals:
        return float(sum(map(int, totals)))
    if "Memory snapshot" in dump:
        return "the GPU driver lists no memory for the player"
    return _refusal("count of GPU memory", dump)


def gpu_load(gpubusy: str) -> Reading:
    """Percent, from Adreno's `  412345 1003210`: the last second's busy and total. Asleep, it is `0 0`."""
    found = re.fullmatch(r"\s*(\d+)\s+(\d+)\s*", gpubusy)
    if not found:
        return _refusal("Adreno load counter (gpubusy)", gpubusy)
    busy, total = int(found[1]), int(found[2])
    return min(100.0, 100 * busy / total) if total else 0.0


def throttling(thermalservice: str) -> Reading:
    """From `Thermal Status: 2`: 0 is none, then light, moderate, severe, critical, emergency and shutdown."""
    if "IsStatusOverride: true" in thermalservice:
        return "the thermal status is overridden (adb shell cmd thermalservice reset)"
    if "HAL Ready: false" in thermalservice:
        return "the phone's thermal service has no sensors"
    found = re.search(r"^Thermal Status: ([0-6])\b", thermalservice, re.M)
    return float(found[1]) if found else _refusal("thermal service", thermalservice)


def service_temperature(thermalservice: str) -> Reading:
    """The hottest point of the chip, from lines like `Temperature{mValue=41.2, mType=1, mName=GPU0, ...}`.

    The "Cached temperatures" before them date from the last change of status, and may be hours old.
    Some types are not temperatures at all, but volts, amperes and the battery's charge.
    """
    current = thermalservice.partition("Current temperatures from HAL:")[2]
    found = re.findall(r"Temperature\{mValue=(-?\d+\.?\d*), mType=(\d+),", current)
    chip = [float(value) for value, kind in found if int(kind) in (_CPU, _GPU, _SOC)]
    return max(filter(_plausible, chip), default=_refusal("thermal service", thermalservice))


def zone_temperature(zones: str) -> Reading:
    """The hottest point of the chip, from lines like `/sys/class/thermal/thermal_zone7/type:gpuss-0`."""
    kinds = dict(re.findall(r"zone(\d+)/type:(.*)", zones))
    chip = []
    for zone, text in re.findall(r"zone(\d+)/temp:(-?\d+)", zones):
        # A "-step" or "trip" zone holds a limit or repeats another, and "soc" is the state of charge.
        if re.match(r"(?i)(?!.*(trip|step|lowf))(mtkts)?(cpu|gpu)", kinds.get(zone, "")):
            chip.append(int(text) / 1000)
    return max(filter(_plausible, chip), default=_refusal("thermal zones", zones))


@dataclass(frozen=True)
class Battery:
    plugged: bool
    volts: float
    amperes: float | None
    """Only OnePlus, Oppo and realme add this."""


def battery(dump: str) -> Battery | str:
    """From `dumpsys battery`. A vendor's section may come first, with a `Charger voltage` of its own."""
    vendor, _, standard = dump.rpartition("Current Battery Service state:")
    if "UPDATES STOPPED" in standard:
        return "the battery's state is frozen (adb shell dumpsys battery reset)"
    voltage = re.search(r"^\s*voltage: ?([1-9]\d*)", standard, re.M)
    if not voltage or re.search(r"^\s*present: false", standard, re.M):
        return _refusal("battery service", dump)
    plugged = re.search(r"^\s*(\w+ powered: true|status: 2\b)", standard, re.M) is not None
    current = re.search(r"^\s*Battery current ?: (-?\d+)", vendor, re.M)
    # Millivolts by the book, but some phones give microvolts or volts.
    volts = int(voltage[1]) / 1000 ** int(math.log(int(voltage[1]), 1000))
    return Battery(plugged, volts, abs(int(current[1])) / 1000 if current else None)


def battery_watts(dump: str, current_now: str) -> Reading:
    """What the whole phone draws. The sign of `current_now` varies by vendor, and so does its unit."""
    state = battery(dump)
    if isinstance(state, str):
        return state
    if state.plugged:
        return "the phone is plugged in, so its battery does not show what it draws; use wireless debugging"
    amperes = state.amperes
    if found := re.fullmatch(r"\s*-?([1-9]\d*)\s*", current_now):
        # No phone that is awake draws under 20 mA, and none draws 20 A.
        amperes = int(found[1]) / (1e6 if int(found[1]) > 20_000 else 1e3)
    return amperes * state.volts if amperes else _refusal("battery current (current_now)", current_now)
