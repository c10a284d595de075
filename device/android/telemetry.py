"""Asks a phone for its memory, load, heat and power, in one shell command a sample."""

import re
import statistics
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from typing import Self

from device.android import readings
from device.android.readings import Reading
from device.errors import DeviceError

Shell = Callable[[str], str]
"""Runs one command on the phone and gives its output. Raises DeviceError when the link is down."""
Sample = Mapping[str, Reading]
"""By the names in FIGURES."""

FIGURES = {
    "process_bytes": "Process memory",
    "gpu_bytes": "GPU memory",
    "cpu_load": "CPU load",
    "gpu_load": "GPU load",
    "temperature_c": "Chip temperature",
    "throttled": "Throttling",
    "watts": "Power above idle",
}
"""With their titles. Loads are percent, the CPU's of one core. `throttled` indexes THROTTLING."""
THROTTLING = ("none", "light", "moderate", "severe", "critical", "emergency", "shutting down")

SERVICE_SECONDS = 4.0
"""How often `dumpsys` runs. Each call starts a process and wakes a service, which costs the phone power."""
_IDLE_PERCENT = 3.0
_MARK = "@@"
_SERVICES = {
    "gpumem": "dumpsys gpu --gpumem",
    "thermal": "dumpsys thermalservice",
    "battery": "dumpsys battery",
}
_ZONES = "grep -H . /sys/class/thermal/thermal_zone*/type /sys/class/thermal/thermal_zone*/temp"


def describe(name: str, reading: Reading) -> str:
    if isinstance(reading, str):
        return f"unavailable: {reading}"
    if name == "throttled":
        return THROTTLING[int(reading)]
    if name.endswith("bytes"):
        return f"{reading / 1e6:,.0f} MB"
    layouts = {"cpu_load": "{:.0f}% of a core", "gpu_load": "{:.0f}%", "temperature_c": "{:.1f} °C"}
    return layouts.get(name, "{:.2f} W").format(reading)


class Telemetry:
    """Not thread-safe. The first sample has no CPU load, which needs two."""

    def __init__(self, shell: Shell, pid: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._shell, self._pid, self._clock = shell, pid, clock
        self._said: dict[str, str] = {}
        self._services_due = -float("inf")
        self._last_cpu: tuple[float, float] | None = None
        self._idle_watts: deque[float] = deque(maxlen=15)
        self._idle_samples = 0

    def sample(self) -> Sample:
        try:
            self._ask()
        except DeviceError:
            return dict.fromkeys(FIGURES, "the phone does not answer")
        said = self._said
        cpu, gpu = self._cpu_load(), readings.gpu_load(said["gpubusy"])
        temperature = readings.service_temperature(said["thermal"])
        if isinstance(temperature, str):
            temperature = readings.zone_temperature(said.get("zones", ""))
        return {
            "process_bytes": readings.resident_bytes(said["status"]),
            "gpu_bytes": readings.gpu_bytes(said["gpumem"], self._pid),
            "cpu_load": cpu,
            "gpu_load": gpu,
            "temperature_c": temperature,
            "throttled": readings.throttling(said["thermal"]),
            "watts": self._watts_above_idle(cpu, gpu),
        }

    def _ask(self) -> None:
        commands = {
            "uptime": "cat /proc/uptime",
            "stat": f"cat /proc/{self._pid}/stat",
            "status": f"cat /proc/{self._pid}/status",
            "gpubusy": "cat /sys/class/kgsl/kgsl-3d0/gpubusy",
            "current": "cat /sys/class/power_supply/battery/current_now",
        }
        if self._clock() >= self._services_due:
            commands |= _SERVICES
            # A phone has about a hundred zones, so they are read only where the service has no figure.
            if isinstance(readings.service_temperature(self._said.get("thermal", "")), str):
                commands["zones"] = _ZONES
        script = "; ".join(f"echo; echo {_MARK}{name}; {command} 2>&1" for name, command in commands.items())
        parts = re.split(rf"^{_MARK}(\w+)$", self._shell(f"{script}; true").replace("\r", ""), flags=re.M)
        self._said |= dict.fromkeys(commands, "") | dict(zip(parts[1::2], parts[2::2], strict=True))
        if "battery" in commands:
            self._services_due = self._clock() + SERVICE_SECONDS

    def _cpu_load(self) -> Reading:
        used, now = readings.cpu_seconds(self._said["stat"]), readings.uptime_seconds(self._said["uptime"])
        if isinstance(used, str):
            return used
        if isinstance(now, str):
            return now
        before, self._last_cpu = self._last_cpu, (used, now)
        if before is None or now <= before[1] or used < before[0]:
            return "it needs a second sample"
        return 100 * (used - before[0]) / (now - before[1])

    def _watts_above_idle(self, cpu: Reading, gpu: Reading) -> Reading:
        """Idle is what the phone draws whenever the player rests, so it follows the brightness."""
        watts = readings.battery_watts(self._said["battery"], self._said["current"])
        loads = [load for load in (cpu, gpu) if not isinstance(load, str)]
        self._idle_samples = self._idle_samples + 1 if loads and max(loads) < _IDLE_PERCENT else 0
        if isinstance(watts, str):
            return watts
        # A fuel gauge averages over seconds, so the first samples of a rest still show the work before it.
        if self._idle_samples > SERVICE_SECONDS:
            self._idle_watts.append(watts)
        if not self._idle_watts:
            return "idle power is not known yet: hide the frame rate and leave the view still for ten seconds"
        return watts - statistics.median(self._idle_watts)


class Poller:
    """While entered, calls `on_sample` from a thread of its own, once each `interval` seconds."""

    def __init__(
        self, telemetry: Telemetry, on_sample: Callable[[Sample], None], interval: float = 1.0
    ) -> None:
        self._stopped = threading.Event()

        def poll() -> None:
            while not self._stopped.is_set():
                sample = telemetry.sample()
                if not self._stopped.is_set():
                    on_sample(sample)
                self._stopped.wait(interval)

        self._thread = threading.Thread(target=poll, name="telemetry", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._thread.join(timeout=1)  # A command that hangs on a dead link must not hold up the caller.
