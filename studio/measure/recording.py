"""What one device did over time: frames, their cameras, memory and telemetry."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf
from time import monotonic

import numpy as np

from device.interface import Memory, Timing
from studio.cameras.model import Camera, Pose
from studio.measure.bottleneck import CPU, PRESENT_WAIT, bottleneck, outside_stages
from studio.measure.noise import Change, mean_of_run
from studio.measure.series import Series

FRAME_ROWS = 1 << 19
"""Seven eighths of these are always kept: 63 minutes at 120 Hz."""
SLOW_ROWS = 1 << 14

# Prefixes of column names. A part is a share of the frame's time: a stage, the CPU or the present wait.
PART, COUNT, BUFFER = "ms:", "count:", "bytes:"
ALLOCATED = "allocated_bytes"
TELEMETRY = {
    "cpu_load": ("CPU load", "%"),
    "gpu_load": ("GPU load", "%"),
    "temperature_c": ("Heat", "°C"),
    "watts": ("Power", "W"),
    "throttled": ("Throttling", ""),
}
_POSE = [f"pose{i}" for i in range(12)]
_LENS = ["fx", "fy", "cx", "cy", "width", "height", "near"]


@dataclass(frozen=True)
class Summary:
    frames: int
    mean_ms: float
    median_ms: float
    p95_ms: float
    p99_ms: float
    parts: Mapping[str, float]
    bottleneck: str


@dataclass(eq=False)
class Recording:
    """Times are seconds since the first sample. `at` is `time.monotonic()` by default."""

    device: str
    frames: Series = field(default_factory=lambda: Series(FRAME_ROWS))
    cameras: Series = field(default_factory=lambda: Series(FRAME_ROWS))
    memory: Series = field(default_factory=lambda: Series(SLOW_ROWS))
    telemetry: Series = field(default_factory=lambda: Series(SLOW_ROWS))
    unavailable: dict[str, str] = field(default_factory=dict)
    """Why a key of TELEMETRY could not be read, the last time that it was tried."""
    _origin: float | None = None
    _camera: Camera | None = None

    def __len__(self) -> int:
        return len(self.frames)

    @property
    def series(self) -> dict[str, Series]:
        return {name: getattr(self, name) for name in ("frames", "cameras", "memory", "telemetry")}

    @property
    def span(self) -> tuple[float, float]:
        """From the oldest frame to the newest."""
        times = self.frames.times
        return (float(times[0]), float(times[-1])) if len(times) else (0.0, 0.0)

    @property
    def parts(self) -> list[str]:
        """The stages in their order, then the CPU and the present wait."""
        return sorted(self.frames.names(PART), key=lambda name: (name == PRESENT_WAIT, name == CPU))

    def add_frame(
        self,
        timing: Timing,
        camera: Camera | None = None,
        at: float | None = None,
        present_ms: float | None = None,
    ) -> None:
        values: dict[str, float | None] = {"frame_ms": timing.frame_ms, "gpu_ms": timing.gpu_ms}
        if timing.stages:
            values |= {PART + name: ms for name, ms in timing.stages.items()}
            values[PART + CPU] = outside_stages(timing.stages, timing.frame_ms)
        if present_ms is not None:
            values[PART + PRESENT_WAIT] = present_ms
        values |= {COUNT + name: count for name, count in timing.counters.items()}
        # A stage that this frame did not run took no time, which is not the same as unknown.
        for name in values:
            if name not in self.frames and name.startswith(PART):
                self.frames.add_zeros(name, where=PART + CPU)
        absent = dict.fromkeys((PART + name for name in self.frames.names(PART)), 0.0)
        at = monotonic() if at is None else at
        self.frames.append(self._since_start(at), absent | values if timing.stages else values)
        self.add_camera(camera, at)

    def add_camera(self, camera: Camera | None, at: float | None = None) -> None:
        if camera is not self._camera:
            self._camera = camera
            self.cameras.append(self._since_start(at), _camera_values(camera) if camera else {})

    def add_memory(self, memory: Memory, at: float | None = None) -> None:
        totals = {"gpu_bytes": memory.gpu_bytes, "process_bytes": memory.process_bytes}
        totals[ALLOCATED] = sum(memory.resources.values())
        buffers = {BUFFER + name: size for name, size in memory.resources.items()}
        self.memory.append(self._since_start(at), totals | buffers)

    def add_telemetry(self, readings: Mapping[str, float | str], at: float | None = None) -> None:
        """By the keys of TELEMETRY. Text in place of a value is the reason that it is unavailable."""
        self.unavailable = {key: value for key, value in readings.items() if isinstance(value, str)}
        values = {key: value for key, value in readings.items() if not isinstance(value, str)}
        self.telemetry.append(self._since_start(at), values)

    def camera_at(self, at: float) -> Camera | None:
        row = self.cameras.row_at(at)
        if row is None:
            return None
        values = np.array([self.cameras[name][row] for name in _POSE + _LENS], dtype=np.float64)
        if np.isnan(values).any() or (values[[12, 13, 16, 17]] <= 0).any():
            return None
        fx, fy, cx, cy, width, height, near = values[12:].tolist()
        pose = Pose(values[:9].reshape(3, 3), values[9:12])
        return Camera(f"frame at {at:.2f} s", pose, fx, fy, cx, cy, int(width), int(height), near)

    def slowest(self, start: float, end: float) -> int | None:
        """The row of the slowest frame in that time."""
        rows = self.frames.rows(start, end)
        times = np.nan_to_num(self.frames["frame_ms"][rows])
        return rows.start + int(times.argmax()) if len(times) else None

    def summary(self, start: float = -inf, end: float = inf) -> Summary | None:
        rows = self.frames.rows(start, end)
        ordered = np.sort(self.frames["frame_ms"][rows])
        if not len(ordered):
            return None
        median, p95, p99 = (float(ordered[int(np.ceil(q * len(ordered))) - 1]) for q in (0.5, 0.95, 0.99))
        times, names = self.frames.times[rows], self.parts
        edges = np.array([times[0], np.nextafter(times[-1], inf)])
        means = self.frames.buckets([PART + name for name in names], edges)
        parts = {name: float(b.mean[0]) for name, b in zip(names, means, strict=True) if b.mean[0] > 0}
        stages = {name: ms for name, ms in parts.items() if name not in (CPU, PRESENT_WAIT)}
        sentence = bottleneck(stages, sum(stages.values()) + parts.get(CPU, 0), parts.get(PRESENT_WAIT, 0))
        return Summary(len(ordered), float(ordered.mean()), median, p95, p99, parts, sentence)

    def excerpt(self, start: float = -inf, end: float = inf) -> Recording:
        """A copy of that time, which another thread may read. It opens with the values then in force."""
        copies = []
        for series in self.series.values():
            rows = series.rows(start, end)
            first = rows.start if series is self.frames else series.row_at(start) or 0
            copies.append(series.excerpt(slice(first, rows.stop)))
        frames, cameras, memory, telemetry = copies
        return Recording(self.device, frames, cameras, memory, telemetry, dict(self.unavailable))

    def _since_start(self, at: float | None) -> float:
        at = monotonic() if at is None else at
        if self._origin is None:
            self._origin = at
        return at - self._origin


def _camera_values(camera: Camera) -> dict[str, float]:
    pose = camera.world_from_camera
    numbers = [*pose.rotation.ravel().tolist(), *pose.translation.tolist()]
    return dict(zip(_POSE, numbers, strict=True)) | {name: getattr(camera, name) for name in _LENS}


def compare_recordings(before: Recording, after: Recording) -> dict[str, Change]:
    """The change in mean milliseconds: of the whole frame, under "frame", and of each part."""
    parts = dict.fromkeys(before.parts + after.parts)
    changes = {}
    for name, column in {"frame": "frame_ms", **{part: PART + part for part in parts}}.items():
        estimates = []
        for recording in (before, after):
            known = recording.frames["frame_ms" if name == "frame" else PART + CPU]
            values = np.nan_to_num(recording.frames[column][~np.isnan(known)])
            estimates += [mean_of_run(values)] if len(values) else []
        if len(estimates) == 2:
            changes[name] = Change.between(*estimates)
    return changes
