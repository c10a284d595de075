"""Off-screen frame times at fixed views: each view's median after a warm-up, then the mean of the views."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from time import perf_counter
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from device.errors import UserError
from device.interface import Timing
from device.local.executor import LocalDevice
from device.progress import Progress, silent
from studio.cameras.model import Camera
from studio.measure.bottleneck import bottleneck
from studio.measure.noise import mean_of_medians
from studio.render.renderer import Renderer

VERSION = 1
FRAMES = 12
WARM_UPS = 3
WAKE_S = 0.3
T = TypeVar("T")


@dataclass(frozen=True)
class Bench:
    """Times are milliseconds for frames that are never presented, with one in flight."""

    device: str
    frame_ms: float
    """Wall time from handing over a camera to the fence, with no timestamps written."""
    noise_ms: float
    """Half the 95% interval of `frame_ms` within this run."""
    p95_ms: float
    fps: float
    """1000 / `frame_ms`: an off-screen rate, which no display limits."""
    gpu_ms: float | None
    stages: Mapping[str, float]
    profiled_frame_ms: float
    profiling_cost_percent: float
    bottleneck: str
    work: Mapping[str, float]
    gpu_bytes: int
    process_bytes: int | None
    splats: int
    settings: Mapping[str, Any]
    views: Sequence[Mapping[str, Any]]

    def as_json(self) -> dict[str, Any]:
        return {"version": VERSION, "timing": "off-screen", **asdict(self)}


def timed_frame(renderer: Renderer, camera: Camera, profile: bool) -> tuple[float, Timing]:
    """One frame's wall time. It includes Python's share on this computer, and never a phone's link."""
    start = perf_counter()
    timing = renderer.time(camera, profile=profile)
    elapsed_ms = 1000 * (perf_counter() - start)
    return elapsed_ms if isinstance(renderer.device, LocalDevice) else timing.frame_ms, timing


def wake(renderer: Renderer, camera: Camera) -> None:
    """Keep a GPU busy until its clocks have risen: an idle H100 runs four times slower."""
    if not getattr(renderer.device, "is_cpu", False):
        renderer.time(camera, profile=False)  # which may compile pipelines while the GPU rests
        start = perf_counter()
        while perf_counter() - start < WAKE_S:
            renderer.time(camera, profile=False)


def warmed(draw: Callable[[], T], frames: int, warm_ups: int = WARM_UPS) -> list[T]:
    return [draw() for _ in range(warm_ups + frames)][warm_ups:]


def frame_times(
    renderer: Renderer, cameras: Sequence[Camera], frames: int = FRAMES, warm_ups: int = WARM_UPS
) -> NDArray[np.float64]:
    """Unprofiled wall times, a row for each view."""
    wake(renderer, cameras[0])
    return np.array([[ms for ms, _ in time_view(renderer, c, False, frames, warm_ups)] for c in cameras])


def time_view(
    renderer: Renderer, camera: Camera, profile: bool, frames: int, warm_ups: int = WARM_UPS
) -> list[tuple[float, Timing]]:
    return warmed(lambda: timed_frame(renderer, camera, profile), frames, warm_ups)


def middle_frames(timings: Sequence[Timing]) -> list[Timing]:
    """The one or two frames whose mean is the median GPU time. Their stages add up to it; medians do not."""
    ordered = sorted(timings, key=lambda timing: timing.gpu_ms or timing.frame_ms)
    return ordered[(len(ordered) - 1) // 2 : len(ordered) // 2 + 1]


def mean_by_name(rows: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """A name that a row lacks counts as zero there."""
    totals: dict[str, float] = defaultdict(float)
    listed = list(rows)
    for row in listed:
        for name, value in row.items():
            totals[name] += value
    return {name: total / len(listed) for name, total in totals.items()}


def spread(cameras: Sequence[Camera], most: int) -> tuple[Camera, ...]:
    """At most `most` of the cameras, evenly spaced."""
    count = min(most, len(cameras))
    return tuple(cameras[int((i + 0.5) * len(cameras) / count)] for i in range(count))


def bench(
    renderer: Renderer, cameras: Sequence[Camera], frames: int = FRAMES, progress: Progress = silent
) -> Bench:
    """Time `frames` frames of each view without timestamps, then as many with them."""
    if not cameras:
        raise UserError("There is no view to time. Give a camera file with --cameras.")
    plain, profiled = np.empty((2, len(cameras), frames))
    middles: list[Timing] = []
    wake(renderer, cameras[0])
    for i, camera in enumerate(cameras):
        progress("Timing", i / len(cameras))
        plain[i] = [ms for ms, _ in time_view(renderer, camera, False, frames)]
        profiled[i], timings = zip(*time_view(renderer, camera, True, frames), strict=True)
        middles += middle_frames(timings)
    memory = renderer.device.memory()  # before the counting passes allocate buffers of their own
    work = []
    for i, camera in enumerate(cameras):
        progress("Counting work", i / len(cameras))
        work.append({name: count for name, count in renderer.work(camera).items() if count is not None})

    frame, profiled_ms = mean_of_medians(plain), float(np.median(profiled, axis=1).mean())
    stages = mean_by_name(timing.stages for timing in middles)
    gpu_times = [timing.gpu_ms for timing in middles if timing.gpu_ms is not None]
    return Bench(
        device=renderer.device.name,
        frame_ms=frame.value,
        noise_ms=frame.noise,
        p95_ms=float(np.percentile(plain, 95)),
        fps=1000 / frame.value,
        gpu_ms=float(np.mean(gpu_times)) if gpu_times else None,
        stages=stages,
        profiled_frame_ms=profiled_ms,
        profiling_cost_percent=100 * (profiled_ms / frame.value - 1),
        bottleneck=bottleneck(stages, profiled_ms),
        work=mean_by_name(work),
        gpu_bytes=memory.gpu_bytes,
        process_bytes=memory.process_bytes,
        splats=len(renderer.scene),
        settings=asdict(renderer.settings),
        views=[
            {"name": camera.name, "size": [camera.width, camera.height], "frame_ms": float(np.median(row))}
            for camera, row in zip(cameras, plain, strict=True)
        ],
    )
