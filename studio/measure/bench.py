"""Off-screen frame times at fixed views: each view's median after a warm-up, then the mean of the views."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from device.errors import UserError
from device.interface import Timing
from device.plan import FRAME
from device.progress import Progress, silent
from studio.cameras.model import Camera
from studio.measure.bottleneck import bottleneck
from studio.measure.noise import mean_of_medians
from studio.render.renderer import Renderer

VERSION = 1
FRAMES = 12
WARM_UPS = 3
WAKE_S = 0.3
_BATCH_MS, _LARGEST_BATCH = 500, 256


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


def draw_each(renderer: Renderer, cameras: Sequence[Camera], profile: bool) -> list[tuple[float, Timing]]:
    """Each frame's wall time to its fence: with Python's share on this computer, and never a phone's link.

    A phone gets them all at once, since its GPU would clock down during each round trip.
    """
    if run_each := getattr(renderer.device, "run_each", None):
        timings = run_each([renderer.block(camera) for camera in cameras], [FRAME], profile)
        return [(timing.frame_ms, timing) for timing in timings]
    results = []
    for camera in cameras:
        start = perf_counter()
        block = renderer.block(camera)
        handing_over_ms = 1000 * (perf_counter() - start)
        timing = renderer.device.run(block, (FRAME,), profile)
        results.append((handing_over_ms + timing.frame_ms, timing))
    return results


def batch_size(renderer: Renderer, frame_ms: float) -> int:
    """How many frames of about that length to hand to `draw_each` at a time."""
    if not hasattr(renderer.device, "run_each"):
        return 1
    return min(max(round(_BATCH_MS / max(frame_ms, 1e-3)), 1), _LARGEST_BATCH)


def wake(renderer: Renderer, camera: Camera) -> None:
    """Keep a GPU busy until its clocks have risen: an idle H100 runs four times slower."""
    if not _is_cpu(renderer):
        frame_ms = renderer.time(camera, profile=False).frame_ms  # this may compile while the GPU rests
        start = perf_counter()
        while perf_counter() - start < WAKE_S:
            frame_ms = draw_each(renderer, [camera] * batch_size(renderer, frame_ms), False)[-1][0]


def time_view(
    renderer: Renderer, camera: Camera, profile: bool, frames: int, warm_ups: int = WARM_UPS
) -> list[tuple[float, Timing]]:
    return draw_each(renderer, [camera] * (warm_ups + frames), profile)[warm_ups:]


def frame_times(
    renderer: Renderer, cameras: Sequence[Camera], frames: int = FRAMES, warm_ups: int = WARM_UPS
) -> NDArray[np.float64]:
    """Unprofiled wall times, a row for each view."""
    wake(renderer, cameras[0])
    return np.array([[ms for ms, _ in time_view(renderer, c, False, frames, warm_ups)] for c in cameras])


def steady_frame_ms(renderer: Renderer, cameras: Sequence[Camera], frames: int) -> float:
    """The mean of the views' medians, for telling candidates apart.

    It goes round the views, `frames` times at least and on a fast GPU for 0.15 s, so that a short
    disturbance spoils no view's median.
    """
    draw_each(renderer, cameras, False)
    wake(renderer, cameras[0])
    times: list[float] = []
    end = perf_counter() + (0 if _is_cpu(renderer) else WAKE_S / 2)
    while not times or perf_counter() < end:
        times += [ms for ms, _ in draw_each(renderer, [*cameras] * frames, False)]
    return float(np.median(np.reshape(times, (-1, len(cameras))), axis=0).mean())


def _is_cpu(renderer: Renderer) -> bool:
    return getattr(renderer.device, "is_cpu", False)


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
