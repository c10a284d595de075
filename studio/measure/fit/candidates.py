"""The knobs of a fit, and what turning them gave."""

from dataclasses import asdict, dataclass, replace
from math import floor, log, log2, log10
from typing import Any

from studio.measure.fit.search import Knob, Point, Steps
from studio.render.settings import Pipeline, Settings

KEEP, SH, ALPHA, SCALE = range(4)
FULL: Steps = (0.0,) * 4

# What one step of each knob multiplies its setting by, and where it ends.
KEEP_STEP, _LEAST_KEPT = 0.8, 0.01
_SH_STEP, _SH_STEPS = 0.4, 4
_MOST_ALPHA = 32 / 255  # a step doubles it
SCALE_STEP, _LEAST_SCALE = 0.87, 0.25


def knobs(base: Settings, sh_degree: int) -> tuple[Knob, ...]:
    return (
        Knob(log(_LEAST_KEPT, KEEP_STEP)),
        Knob(_SH_STEPS if sh_degree else 0),
        # Each cut-off is another set of pipelines for the driver to compile.
        Knob(max(0, floor(log2(_MOST_ALPHA / base.alpha_cutoff))), whole_steps=True),
        Knob(log(_LEAST_SCALE / base.scale, SCALE_STEP)),
    )


def shares_at(steps: Steps) -> tuple[float, float]:
    """Of the splats, and of the SH bytes of those."""
    last = _SH_STEP**_SH_STEPS  # taken off, so that the last step leaves no band at all
    return KEEP_STEP ** steps[KEEP], (_SH_STEP ** steps[SH] - last) / (1 - last)


def settings_at(steps: Steps, base: Settings, pipeline: Pipeline) -> Settings:
    scale = max(round(base.scale * SCALE_STEP ** steps[SCALE], 3), _LEAST_SCALE)
    return replace(base, pipeline=pipeline, scale=scale, alpha_cutoff=base.alpha_cutoff * 2 ** steps[ALPHA])


@dataclass(frozen=True)
class Candidate(Point):
    steps: Steps
    settings: Settings
    by_degree: tuple[int, ...]
    """How many splats it has of each SH degree."""

    @property
    def splats(self) -> int:
        return sum(self.by_degree)

    @property
    def psnr(self) -> float:
        return -10 * log10(self.error)

    def as_json(self) -> dict[str, Any]:
        figures = {key: value for key, value in asdict(self).items() if key not in ("steps", "error")}
        return figures | {"splats": self.splats, "psnr": self.psnr}

    def describe(self) -> str:
        settings = self.settings
        degrees = " / ".join(f"{count / self.splats:.0%}" for count in self.by_degree)
        return (
            f"{self.frame_ms:.3g} ms ({1000 / self.frame_ms:.0f} FPS off-screen) "
            f"and {self.gpu_bytes / 1e6:.1f} MB, "
            f"with {self.splats:,} splats (by SH degree {degrees}), scale {settings.scale:.2f}, "
            f"α cut-off {255 * settings.alpha_cutoff:.3g}/255 and {settings.pipeline}"
        )
