"""Holds a benchmark against a stored one, and reports only the regressions that are real."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path
from time import sleep
from typing import Any

from device.errors import UserError
from studio.cameras.model import Camera
from studio.measure.bench import VERSION, Bench
from studio.measure.noise import Change, Estimate
from studio.measure.stored import parse_versioned, reading

TOLERANCE_PERCENT = 5.0
_ATTEMPTS = 3
_PAUSE_S = 1.0


@dataclass(frozen=True)
class Baseline:
    path: Path
    device: str
    views: Sequence[tuple[str, int, int]]
    frame: Estimate
    stages: Mapping[str, float]
    gpu_bytes: int

    def check_comparable(self, device: str, cameras: Sequence[Camera], frames: int) -> None:
        again = "Record a new baseline with `splatscope bench --json`."
        if device != self.device:
            raise UserError(f"{self.path} was measured on {self.device}, and this is {device}. {again}")
        if sorted((c.name, c.width, c.height) for c in cameras) != sorted(self.views):
            raise UserError(f"{self.path} was measured on other views or at another size. {again}")
        if frames < 3 or self.frame.noise == inf:
            raise UserError(
                f"Telling a regression from noise needs --frames 3 or more, here and in {self.path}."
            )


@dataclass(frozen=True)
class Verdict:
    frame: Change
    regressions: tuple[str, ...]

    def as_json(self) -> dict[str, Any]:
        return {"frame_ms": self.frame.as_json(), "regressions": list(self.regressions)}


def read_baseline(path: Path) -> Baseline:
    with reading(path, "the output of `splatscope bench --json`"):
        stored = parse_versioned(path.read_bytes(), path, VERSION)
        return Baseline(
            path,
            stored["device"],
            [(str(view["name"]), int(view["size"][0]), int(view["size"][1])) for view in stored["views"]],
            Estimate(float(stored["frame_ms"]), inf if stored["noise_ms"] is None else +stored["noise_ms"]),
            {name: float(ms) for name, ms in stored["stages"].items()},
            int(stored["gpu_bytes"]),
        )


def against_baseline(
    baseline: Baseline, measure: Callable[[], Bench], tolerance_percent: float = TOLERANCE_PERCENT
) -> tuple[Bench, Verdict]:
    """Measure, and call it slower only if three runs in a row pass both the noise and the tolerance.

    Noise within one run says nothing of another program that was busy for all of it. Such work only
    ever adds time, so the fastest run is the one to judge.
    """
    allowed = 1 + tolerance_percent / 100
    runs: list[Bench] = []
    for attempt in range(_ATTEMPTS):
        sleep(_PAUSE_S if attempt else 0)
        runs.append(measure())
        best = min(runs, key=lambda run: run.frame_ms)
        frame = Change.between(baseline.frame, Estimate(best.frame_ms, best.noise_ms))
        slower = frame.real and frame.after > allowed * frame.before
        if not slower:
            break
    regressions = []
    if slower:
        growth = {name: ms - baseline.stages.get(name, 0.0) for name, ms in best.stages.items()}
        cause = f" The stage {max(growth, key=growth.__getitem__)} grew most." if growth else ""
        regressions.append(
            f"A frame takes {frame.after:.3f} ms, against {frame.before:.3f} (noise ±{frame.noise:.3f}), "
            f"at best in {_ATTEMPTS} runs.{cause}"
        )
    if runs[0].gpu_bytes > allowed * baseline.gpu_bytes:
        regressions.append(
            f"GPU memory peaks at {runs[0].gpu_bytes / 1e6:.1f} MB, against {baseline.gpu_bytes / 1e6:.1f}."
        )
    return best, Verdict(frame, tuple(regressions))
