"""The state that a device is measured in: its clocks, its heat, and what it reports meanwhile."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import cast

from device.android.telemetry import SERVICE_SECONDS, Poller, Sample, Telemetry
from device.interface import Device
from device.progress import Progress
from studio.measure.recording import TELEMETRY, Recording
lazy from device.android.performance import fixed_performance
lazy from device.android.remote import PhoneDevice

COOL_DOWN_S = 300.0
WIRELESS_ADVICE = (
    "To measure watts, the phone must run on its battery: turn on Developer options > Wireless debugging, "
    "pair it in the Phone panel or with `splatscope devices --pair`, and unplug the cable."
)
_MARGIN_C = 2.0
_POLL_S = 1.0
_FIRST_REST_S = 2 * SERVICE_SECONDS  # in which telemetry learns the idle power


def readings(sample: Sample) -> dict[str, float | str]:
    """The figures of a phone's sample that a recording keeps."""
    return {key: sample[key] for key in TELEMETRY}


def _as_phone(device: Device) -> PhoneDevice | None:
    """Told by its adb, so that measuring on this computer never imports adbutils."""
    return cast("PhoneDevice", device) if hasattr(device, "adb") else None


@contextmanager
def clocks(device: Device, fixed: bool) -> Iterator[str]:
    """Hold a phone's clocks steady if asked, and give the label for figures that are taken meanwhile."""
    phone = _as_phone(device)
    if not fixed or phone is None:
        yield "not held"
        return

    with fixed_performance(phone.adb) as granted:
        yield "fixed-performance mode, which is slower than the peak" if granted else "not held: refused"


class _OwnLoad:
    """What this computer can say of itself."""

    def __init__(self) -> None:
        self._last = time.process_time(), time.monotonic()

    def sample(self) -> Sample:
        (used, at), self._last = self._last, (time.process_time(), time.monotonic())
        sample: dict[str, float | str] = dict.fromkeys(TELEMETRY, "it is read only on a phone")
        if self._last[1] - at > 0.05:
            share = (self._last[0] - used) / (self._last[1] - at)
            return sample | {"cpu_load": 100 * min(share, os.cpu_count() or share)}
        return sample | {"cpu_load": "the run was too short"}


class Conditions:
    """Make it before any work, since the heat at that moment is what counts as cool."""

    def __init__(self, device: Device, cool_down_s: float = COOL_DOWN_S) -> None:
        phone = _as_phone(device)
        self._phone = Telemetry(phone.shell, phone.pid) if phone else None
        self._cool_down_s = cool_down_s
        self._rested = False
        self._cool_c = self._phone.sample()["temperature_c"] if self._phone else "unread"

    def cool_down(self, progress: Progress) -> Mapping[str, float | bool | None]:
        """Wait until a phone is not throttled and is within 2 °C of where it began, or time runs out.

        `cooled` is None where the device does not tell.
        """
        start, cooled = time.monotonic(), None
        while self._phone:
            sample, waited = self._phone.sample(), time.monotonic() - start
            heat, throttled = sample["temperature_c"], sample["throttled"]
            signs = [] if isinstance(throttled, str) else [throttled == 0]
            if not isinstance(heat, str) and not isinstance(self._cool_c, str):
                signs.append(heat <= self._cool_c + _MARGIN_C)
            cooled = all(signs) if signs else None
            ready = cooled is not False and (self._rested or waited >= _FIRST_REST_S)
            if ready or waited >= self._cool_down_s:
                break
            step = "Letting the phone cool" + ("" if isinstance(heat, str) else f" ({heat:.0f} °C)")
            progress(step, waited / self._cool_down_s)
            time.sleep(min(_POLL_S, self._cool_down_s - waited))
        self._rested = True
        return {"cooled": cooled, "waited_s": time.monotonic() - start}

    @contextmanager
    def watching(self, recording: Recording) -> Iterator[None]:
        """Add the telemetry of the enclosed work to `recording`, once it is over."""
        source = self._phone or _OwnLoad()
        samples: list[tuple[float, Sample]] = []
        with Poller(
            cast(Telemetry, source), lambda sample: samples.append((time.monotonic(), sample)), _POLL_S
        ):
            yield
        # The first sample's loads cover the time before the work, and a short run has no other.
        for at, sample in samples[1:] or [(time.monotonic(), source.sample())]:
            recording.add_telemetry(readings(sample), at)
