"""One lap of a moving camera: frames drawn back to back, never presented, for a set time."""

from dataclasses import dataclass
from time import monotonic
from typing import Any

import numpy as np

from device.progress import Progress
from studio.measure.bench import batch_size, draw_each
from studio.measure.conditions import COOL_DOWN_S, Conditions
from studio.measure.paths import PHONE_SIZE, CameraPath, Size
from studio.measure.recording import COUNT, PART, TELEMETRY, Recording
from studio.measure.series import Series
from studio.render.renderer import Renderer

_POINTS = 150
_WARM_UP_STRIDE = 0.381966  # the golden angle, so that few frames see the whole path


@dataclass(frozen=True)
class Method:
    """How the standard benchmarks are run."""

    size: Size = PHONE_SIZE
    seconds: float = 30.0
    warm_up_s: float = 3.0
    cool_down_s: float = COOL_DOWN_S
    """The longest wait for a phone to cool."""
    fixed_clocks: bool = False


def warm_up(renderer: Renderer, path: CameraPath, seconds: float, progress: Progress) -> None:
    """Draw all along the path, so that buffers have grown and clocks have risen before the timing."""
    start, frames, count = monotonic(), 0, 3
    while not frames or monotonic() - start < seconds:
        progress("Warming up", min((monotonic() - start) / seconds, 1) if seconds else 0)
        cameras = [path((frames + i) * _WARM_UP_STRIDE % 1) for i in range(count)]
        frames += count
        count = batch_size(renderer, draw_each(renderer, cameras, True)[-1][0])


def run_lap(
    renderer: Renderer, path: CameraPath, seconds: float, conditions: Conditions, progress: Progress
) -> Recording:
    """The camera follows the clock, so a slow device sees the same views as a fast one."""
    recording = Recording(renderer.device.name)
    start, count, frame_ms = monotonic(), 1, 0.0
    recording.add_memory(renderer.device.memory(), start)
    with conditions.watching(recording):
        while (fraction := (monotonic() - start) / seconds) < 1 or not len(recording):
            progress("Timing a moving camera", min(fraction, 1))
            cameras = [path((fraction + i * frame_ms / 1000 / seconds) % 1) for i in range(count)]
            timings = [timing for _, timing in draw_each(renderer, cameras, True)]
            # A batch's frames ended one after another, the last of them just now.
            at = monotonic() - sum(timing.frame_ms for timing in timings) / 1000
            for camera, timing in zip(cameras, timings, strict=True):
                at += timing.frame_ms / 1000
                recording.add_frame(timing, camera, at)
            frame_ms = timings[-1].frame_ms
            left_ms = 1000 * (start + seconds - at)
            count = max(1, min(batch_size(renderer, frame_ms), int(left_ms / max(frame_ms, 1e-3))))
    recording.add_memory(renderer.device.memory())
    return recording


def lap_figures(recording: Recording) -> dict[str, Any]:
    """A lap as JSON. Its `fps` is the off-screen rate: 1000 over the mean frame time on the device."""
    summary = recording.summary()
    assert summary is not None
    frames, telemetry, seconds = recording.frames, recording.telemetry, recording.span[1]
    throttled = _reduced(telemetry, "throttled", np.max)
    edges = np.linspace(recording.span[0], np.nextafter(seconds, np.inf), _POINTS + 1)
    whole, *parts = frames.buckets(["frame_ms", *(PART + name for name in recording.parts)], edges, np.inf)
    return {
        "frames": summary.frames,
        "seconds": seconds,
        "fps": 1000 / summary.mean_ms,
        "frame_ms": summary.mean_ms,
        "median_ms": summary.median_ms,
        "p95_ms": summary.p95_ms,
        "p99_ms": summary.p99_ms,
        "stages": dict(summary.parts),
        "bottleneck": summary.bottleneck,
        "counts": {name: _reduced(frames, COUNT + name, np.mean) for name in frames.names(COUNT)},
        "busy_percent": min(summary.mean_ms * summary.frames / (10 * seconds), 100.0),
        **{key: _reduced(recording.memory, key, np.max) for key in ("gpu_bytes", "process_bytes")},
        **{key: _reduced(telemetry, key, np.mean) for key in ("cpu_load", "gpu_load", "watts")},
        "temperature_c": _reduced(telemetry, "temperature_c", np.max),
        "throttled": None if throttled is None else throttled > 0,
        "unavailable": recording.unavailable,
        "timeline": {
            "time_s": _listed(edges[1:]),
            "slowest_ms": _listed(whole.peak),
            "stages": {name: _listed(part.mean) for name, part in zip(recording.parts, parts, strict=True)},
            "telemetry_s": _listed(telemetry.times),
            "telemetry": {key: _listed(telemetry[key]) for key in TELEMETRY if key in telemetry},
        },
    }


def _reduced(series: Series, name: str, reduce: Any) -> float | None:
    known = series[name][~np.isnan(series[name])]
    return float(reduce(known.astype(np.float64))) if len(known) else None


def _listed(values: np.ndarray) -> list[float | None]:
    return [round(value, 4) if value == value else None for value in values.tolist()]
