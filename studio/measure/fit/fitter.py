"""Searches for a fit on a device, and finishes the candidate that is picked."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from math import log, log2, log10
from typing import Any

import numpy as np

from device.errors import DeviceError, UserError
from device.interface import Device
from device.progress import Progress, silent
from studio.cameras.model import Camera
from studio.cameras.photos import Photo
from studio.measure.bench import frame_times, spread
from studio.measure.fit.polish import polish
from studio.measure.fit.reducer import study
from studio.measure.fit.search import Budget, Cost, Descent, Point, Steps
from studio.measure.fit.views import LONGEST_SIDE, at_trained_size, split_views
from studio.measure.metrics import Mask, Pixels, psnr
from studio.measure.paths import PHONE_SIZE, Size
from studio.measure.pictures import comparisons
from studio.measure.standard import Run, Subject, quality, within
from studio.render.renderer import Renderer
from studio.render.settings import Settings
from studio.scene.model import Scene

# What one step of each knob multiplies its setting by, and where it ends.
_KEEP_STEP, _LEAST_KEPT = 0.85, 0.01
_SH_STEP, _SH_STEPS = 0.45, 5
_ALPHA_STEP, _MOST_ALPHA = 2.0, 32 / 255
_SCALE_STEP, _LEAST_SCALE = 0.9, 0.25
_KEEP, _SH, _ALPHA, _SCALE = range(4)
_HOPELESS_PIPELINE = 1.5
"""A pipeline that is this many times slower than the other on the full scene is not searched."""


@dataclass(frozen=True)
class Effort:
    """How many views and frames each part of a fit takes."""

    studied_views: int = 128
    scored_views: int = 10
    timed_views: int = 8
    frames: int = 5
    polish_views: int = 40
    polish_passes: int = 3


QUICK = Effort(studied_views=24, scored_views=3, timed_views=3, frames=3, polish_views=8, polish_passes=1)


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


@dataclass(frozen=True, eq=False)
class Fitted:
    scene: Scene
    candidate: Candidate
    run: Run
    """Its report, with the scores of the test views."""


class Fitter:
    """Holds no device, so it can search on one occasion and finish a candidate on another."""

    def __init__(
        self,
        device: Device,
        subject: Subject,
        size: Size = PHONE_SIZE,
        effort: Effort = Effort(),
        progress: Progress = silent,
        one_pipeline: bool = False,
    ) -> None:
        """Study the full scene on the training views. `size` is the screen's, at which frames are timed."""
        self.subject = subject = replace(subject, settings=replace(subject.settings, shading="colour"))
        self.size, self.effort, self._one_pipeline = size, effort, one_pipeline
        train, self.test = split_views(subject.scene, subject.project.cameras, size)
        self.train = [at_trained_size(camera) for camera in spread(train, effort.studied_views)]
        self._timed = [camera.fitted_to(*size) for camera in spread(train, effort.timed_views)]
        renderer = subject.renderer(device, progress)
        self.reducer = study(renderer, self.train, progress)
        self._scored = [self._target(renderer, camera) for camera in spread(self.train, effort.scored_views)]
        self._tried: dict[tuple[str, Steps], Candidate] = {}
        self._loaded: tuple[Steps, Renderer, tuple[int, ...]] | None = None

    @property
    def candidates(self) -> list[Candidate]:
        return list(self._tried.values())

    def full(self, device: Device) -> Candidate:
        return self._candidate(device, self.subject.settings.pipeline, silent, (0.0,) * 4)

    def search(self, device: Device, budget: Budget, progress: Progress = silent) -> Candidate | None:
        """The best candidate within the budget, if there is one. `candidates` has all that were tried."""
        base, starts = self.subject.settings, [self.full(device)]
        try:
            other = "quads" if base.pipeline == "tiles" else "tiles"
            starts += (
                [] if self._one_pipeline else [self._candidate(device, other, progress, starts[0].steps)]
            )
        except DeviceError:
            device.memory()  # a pipeline that this device refuses is left out; a lost device is not hidden
        ends = (
            log(_LEAST_KEPT, _KEEP_STEP),
            float(_SH_STEPS if self.reducer.bands.fits else 0),
            max(0.0, log2(_MOST_ALPHA / base.alpha_cutoff)),
            log(_LEAST_SCALE / base.scale, _SCALE_STEP),
        )
        try:
            for start in starts:
                if start.frame_ms <= _HOPELESS_PIPELINE * min(each.frame_ms for each in starts):
                    measure = partial(self._candidate, device, start.settings.pipeline, progress)
                    Descent(measure, ends, budget).run()
        finally:
            self._loaded = None
        return min(filter(budget.holds, self.candidates), key=lambda c: c.error, default=None)

    def unreachable(self, device_name: str, budget: Budget) -> UserError:
        nearest = min(self.candidates, key=lambda candidate: max(budget.excess(candidate)))
        return UserError(
            f"Nothing holds that budget on {device_name}. The nearest took {nearest.frame_ms:.2f} ms "
            f"({1000 / nearest.frame_ms:.0f} FPS) and {nearest.gpu_bytes / 1e6:.1f} MB. "
            "Ask for a lower frame rate, more memory or a smaller size."
        )

    def finish(
        self, device: Device, picked: Candidate, budget: Budget, progress: Progress = silent
    ) -> Fitted:
        """Polish a candidate, measure it again, and only then look at the test views."""
        subject, full = self.subject, self.full(device)
        whole = subject.renderer(device, progress)
        views = spread(self.train, self.effort.polish_views * self.effort.polish_passes)
        changed = any(picked.steps)
        targets = [(view, whole.render(view).pixels) for view in _counted(views if changed else (), progress)]
        test_photos = [camera for camera in self.test if camera.photo]
        test_targets = [] if test_photos else [self._target(whole, at_trained_size(c)) for c in self.test]

        def test_psnr(renderer: Renderer) -> float:
            if test_photos:
                return float(quality(subject, renderer, test_photos, progress)["psnr"])
            return float(np.mean([psnr(renderer.render(c).pixels, image) for c, image, _ in test_targets]))

        full_psnr = test_psnr(whole)
        scene, candidate = self._polished(device, picked, budget, targets, progress)
        renderer = Renderer(device, scene, candidate.settings, subject.limits, progress)
        fitted_psnr = test_psnr(renderer)
        verdict = "holds" if budget.holds(candidate) else "does not hold"
        looks = f"{fitted_psnr:.2f} dB on {len(test_photos)} test photos ({fitted_psnr - full_psnr:+.2f})"
        if not test_photos:
            looks = f"{fitted_psnr:.2f} dB against the full render on {len(self.test)} held-out views"
        run = subject.facts(device) | {
            "method": {"size": self.size, **asdict(self.effort)},
            "budget": asdict(budget),
            "holds": budget.holds(candidate),
            "test_against": "photos" if test_photos else "the full render",
            "full": full.as_json() | {"test_psnr": full_psnr},
            "fitted": candidate.as_json() | {"test_psnr": fitted_psnr},
            "candidates": [each.as_json() | {"fits": budget.holds(each)} for each in self.candidates],
            "summary": f"On {device.name} it {verdict} the budget: {candidate.frame_ms:.3g} ms a frame "
            f"({1000 / candidate.frame_ms:.0f} FPS off-screen) and {candidate.gpu_bytes / 1e6:.1f} MB, "
            f"at {looks}.",
            "pictures": comparisons(subject.project, renderer, test_photos, "fitted"),
        }
        self._loaded = None
        return Fitted(scene, candidate, run)

    def _polished(
        self,
        device: Device,
        picked: Candidate,
        budget: Budget,
        targets: Sequence[tuple[Camera, Pixels]],
        progress: Progress,
    ) -> tuple[Scene, Candidate]:
        """Polishing changes opacities, and so the cost. If that breaks the budget, a further turn pays."""
        limits, passes = self.subject.limits, self.effort.polish_passes
        plain = self._scene(picked.steps)[0]
        if not targets:
            return plain, picked
        turns = -(-len(targets) // self.effort.polish_views)
        renderer = Renderer(device, plain, picked.settings, limits, progress)
        for i in range(passes):
            scene = polish(
                renderer, targets[i % turns :: turns], within(progress, f"Pass {i + 1} of {passes}")
            )
            renderer = Renderer(device, scene, picked.settings, limits, progress)
        result = self._measure(renderer, picked.steps, picked.by_degree)
        for _ in range(6 if budget.holds(picked) else 0):
            if budget.holds(result):
                break
            renderer, steps = self._tightened(renderer, result, budget)
            by_degree = tuple(np.bincount(renderer.scene.degrees(), minlength=len(picked.by_degree)).tolist())
            result = self._measure(renderer, steps, by_degree)
        better = result.error < picked.error and (budget.holds(result) or not budget.holds(picked))
        return (renderer.scene, result) if better else (plain, picked)

    def _tightened(self, renderer: Renderer, over: Candidate, budget: Budget) -> tuple[Renderer, Steps]:
        """Drop the least of the splats that are left, and for time lower the scale too."""
        time_excess, memory_excess = budget.excess(over)
        cut = min(0.01 + 1.2 * max(time_excess, memory_excess), 0.2)
        steps = list(over.steps)
        steps[_KEEP] += log(1 - cut, _KEEP_STEP)
        steps[_SCALE] += log(1 - cut / 2, _SCALE_STEP) if time_excess > 0 else 0
        ranks = self.reducer.ranks[self.reducer.ranks < len(renderer.scene)]
        scene = renderer.scene.take(ranks < max(1, round((1 - cut) * len(ranks))))
        settings = self._settings(over.settings.pipeline, tuple(steps))
        return Renderer(renderer.device, scene, settings, self.subject.limits), tuple(steps)

    def _candidate(self, device: Device, pipeline: Any, progress: Progress, steps: Steps) -> Candidate:
        if (pipeline, steps) not in self._tried:
            count = len(self._tried) + 1
            progress(f"Trying candidate {count}", count / (count + 15))
            settings = self._settings(pipeline, steps)
            if self._loaded and self._loaded[0] == steps[:_ALPHA]:
                self._loaded[1].configure(settings)
            else:
                self._loaded = None  # so that two packed scenes are never held
                scene, by_degree = self._scene(steps)
                self._loaded = (
                    steps[:_ALPHA],
                    Renderer(device, scene, settings, self.subject.limits),
                    by_degree,
                )
            self._tried[pipeline, steps] = self._measure(self._loaded[1], steps, self._loaded[2])
        return self._tried[pipeline, steps]

    def _scene(self, steps: Steps) -> tuple[Scene, tuple[int, ...]]:
        top = len(self.reducer.bands.fits)
        if any(steps[:_ALPHA]):
            last = _SH_STEP**_SH_STEPS  # taken off, so that the last step leaves no band at all
            sh_share = (_SH_STEP ** steps[_SH] - last) / (1 - last)
            scene, degrees = self.reducer.reduce(_KEEP_STEP ** steps[_KEEP], sh_share)
        else:
            scene, degrees = self.subject.scene, np.minimum(self.subject.scene.degrees(), top)
        return scene, tuple(np.bincount(degrees, minlength=top + 1).tolist())

    def _settings(self, pipeline: Any, steps: Steps) -> Settings:
        base = self.subject.settings
        scale = max(base.scale * _SCALE_STEP ** steps[_SCALE], _LEAST_SCALE)
        alpha_cutoff = base.alpha_cutoff * _ALPHA_STEP ** steps[_ALPHA]
        return replace(base, pipeline=pipeline, scale=round(scale, 3), alpha_cutoff=alpha_cutoff)

    def cost(self, renderer: Renderer) -> Cost:
        """Ask before reading any pixels back, which allocates more."""
        times = frame_times(renderer, self._timed, self.effort.frames, warm_ups=2)
        return Cost(float(np.median(times, axis=1).mean()), renderer.device.memory().gpu_bytes)

    def _measure(self, renderer: Renderer, steps: Steps, by_degree: tuple[int, ...]) -> Candidate:
        cost = self.cost(renderer)
        scores = [psnr(renderer.render(camera).pixels, image, mask) for camera, image, mask in self._scored]
        error = float(np.mean([10 ** (-score / 10) for score in scores]))
        return Candidate(cost.frame_ms, cost.gpu_bytes, error, steps, renderer.settings, by_degree)

    def _target(self, full: Renderer, camera: Camera) -> tuple[Camera, Pixels, Mask | None]:
        """What a view should show: its photo, or else the full render."""
        if camera.photo:
            photo: Photo = self.subject.project.photo(self._original(camera), LONGEST_SIDE)
            return photo.camera, photo.pixels, photo.mask
        return camera, full.render(camera).pixels, None

    def _original(self, camera: Camera) -> Camera:
        return next(known for known in self.subject.project.cameras if known.name == camera.name)


def _counted(views: Sequence[Camera], progress: Progress) -> Any:
    for i, view in enumerate(views):
        progress("Drawing the full scene", i / len(views))
        yield view
