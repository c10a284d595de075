"""Searches for a fit on a device, and finishes the candidate that is picked."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from math import log

import numpy as np

from device.errors import DeviceError, UserError
from device.interface import Device
from device.progress import Progress, silent
from studio.cameras.model import Camera
from studio.measure.bench import draw_each, spread, steady_frame_ms
from studio.measure.fit import candidates
from studio.measure.fit.candidates import ALPHA, FULL, KEEP, Candidate
from studio.measure.fit.polish import polish
from studio.measure.fit.reducer import study
from studio.measure.fit.search import Budget, Cost, Descent, Steps
from studio.measure.fit.views import LONGEST_SIDE, at_trained_size, split_views
from studio.measure.metrics import Mask, Pixels, psnr
from studio.measure.paths import PHONE_SIZE, Size
from studio.measure.pictures import comparisons
from studio.measure.standard import Run, Subject, quality, within
from studio.render.renderer import Renderer
from studio.render.settings import Pipeline
from studio.scene.model import Scene

_HOPELESS = log(1.3)
"""A pipeline that starts this much further from the budget than the other is not searched."""
_TIGHTENINGS = 5


@dataclass(frozen=True)
class Effort:
    """How many views and frames each part of a fit takes."""

    studied_views: int = 128
    scored_views: int = 10
    timed_views: int = 8
    frames: int = 5
    polish_views: int = 84
    polish_passes: int = 6
    """Each takes a third of the views."""


QUICK = Effort(studied_views=24, scored_views=3, timed_views=3, frames=1, polish_views=24, polish_passes=2)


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
        # Buffers grow to what the fullest view needs, so that one sets the memory.
        screens = [camera.fitted_to(*size) for camera in self.train]
        counts = [timing.counters for _, timing in draw_each(renderer, screens, False)]
        self._fullest = [screens[np.argmax([each[key] for each in counts])] for key in ("visible", "pairs")]
        self.reducer = study(renderer, self.train, progress)
        self._scored = [self._target(renderer, camera) for camera in spread(train, effort.scored_views)]
        self._tried: dict[tuple[Pipeline, Steps], Candidate] = {}
        self._loaded: tuple[Steps, Renderer] | None = None

    @property
    def candidates(self) -> list[Candidate]:
        return list(self._tried.values())

    def full(self, device: Device) -> Candidate:
        return self._candidate(device, self.subject.settings.pipeline, silent, FULL)

    def search(
        self, device: Device, budget: Budget, progress: Progress = silent, steps_beyond: int = 0
    ) -> Candidate | None:
        """The best candidate within the budget, if there is one. `candidates` has all that were tried."""
        base, starts = self.subject.settings, [self.full(device)]
        other: Pipeline = "quads" if base.pipeline == "tiles" else "tiles"
        try:
            starts += [] if self._one_pipeline else [self._candidate(device, other, progress, FULL)]
        except DeviceError:
            device.memory()  # a pipeline that this device refuses is left out; a lost device is not hidden
        knobs = candidates.knobs(base, len(self.reducer.bands.fits))
        nearest = min(max(budget.excess(start)) for start in starts)
        try:
            for start in starts:
                if max(budget.excess(start)) <= nearest + _HOPELESS:
                    measure = partial(self._candidate, device, start.settings.pipeline, progress)
                    Descent(measure, knobs, budget).run(steps_beyond)
        finally:
            self._loaded = None
        return min(filter(budget.holds, self.candidates), key=lambda c: c.error, default=None)

    def unreachable(self, device_name: str, budget: Budget) -> UserError:
        nearest = min(self.candidates, key=lambda candidate: max(budget.excess(candidate)))
        return UserError(
            f"Nothing holds that budget on {device_name}. The nearest took {nearest.describe()}. "
            "Ask for a lower frame rate, more memory or a smaller size."
        )

    def finish(
        self, device: Device, picked: Candidate, budget: Budget, progress: Progress = silent
    ) -> Fitted:
        """Polish a candidate and measure it again. The test views give the result, and decide nothing."""
        subject, full = self.subject, self.full(device)
        self._loaded = None
        whole = subject.renderer(device, progress)
        targets: list[tuple[Camera, Pixels]] = []
        for view in (views := spread(self.train, self.effort.polish_views if any(picked.steps) else 0)):
            progress("Drawing the full scene", len(targets) / len(views))
            targets.append((view, whole.render(view).pixels))
        photos = [camera for camera in self.test if camera.photo]
        renders = [] if photos else [self._target(whole, c) for c in spread(self.test, 16)]

        def test_psnr(renderer: Renderer) -> float:
            if photos:
                return float(quality(subject, renderer, photos, progress)["psnr"])
            return float(np.mean([psnr(renderer.render(c).pixels, image) for c, image, _ in renders]))

        full_psnr = test_psnr(whole)
        scene, result = self._scene(picked.steps), picked
        if targets:
            renderer = Renderer(device, scene, picked.settings, subject.limits, progress)
            kept_to = budget if budget.holds(picked) else Budget()
            polished, measured = self._polished(renderer, picked.steps, kept_to, targets, progress)
            if measured.error < picked.error and kept_to.holds(measured):
                scene, result = polished, measured
        renderer = Renderer(device, scene, result.settings, subject.limits, progress)
        fitted_psnr = test_psnr(renderer)
        looks = f"{fitted_psnr:.2f} dB on {len(photos)} test photos ({fitted_psnr - full_psnr:+.2f})"
        if not photos:
            looks = f"{fitted_psnr:.2f} dB against the full render on {len(renders)} held-out views"
        verdict = "holds" if budget.holds(result) else "does not hold"
        run = subject.facts(device) | {
            "method": {"size": self.size, **asdict(self.effort)},
            "budget": asdict(budget),
            "holds": budget.holds(result),
            "test_against": "photos" if photos else "the full render",
            "full": full.as_json() | {"test_psnr": full_psnr},
            "fitted": result.as_json() | {"test_psnr": fitted_psnr},
            "candidates": [each.as_json() | {"fits": budget.holds(each)} for each in self.candidates],
            "summary": f"On {device.name} it {verdict} the budget: {result.describe()}. It scores {looks}.",
            "pictures": comparisons(subject.project, renderer, photos, "fitted"),
        }
        return Fitted(scene, result, run)

    def cost(self, renderer: Renderer) -> Cost:
        """Ask before reading any pixels back, which allocates more."""
        draw_each(renderer, self._fullest, False)
        frame_ms = steady_frame_ms(renderer, self._timed, self.effort.frames)
        return Cost(frame_ms, renderer.device.memory().gpu_bytes)

    def _polished(
        self,
        renderer: Renderer,
        steps: Steps,
        budget: Budget,
        targets: Sequence[tuple[Camera, Pixels]],
        progress: Progress,
    ) -> tuple[Scene, Candidate]:
        """Polishing changes sizes and opacities, and so the cost: more pruning pays for that.

        It is paid once before the last passes too, so that they can mend what it takes.
        """
        device, settings, limits = renderer.device, renderer.settings, self.subject.limits
        passes = self.effort.polish_passes
        for i in range(passes):
            inner = within(progress, f"Pass {i + 1} of {passes}")
            scene = polish(renderer, targets[i % 3 :: 3] or targets, inner)
            renderer = Renderer(device, scene, settings, limits, inner)
            for attempt in range(_TIGHTENINGS if passes - i in (1, 3) else 0):
                excess = max(budget.excess(cost := self.cost(renderer)))
                if excess <= 0:
                    break
                share = 1 - min((0.01 + 1.5 * excess) * 2**attempt, 0.25)
                steps = (steps[KEEP] + log(share, candidates.KEEP_STEP), *steps[KEEP + 1 :])
                renderer = Renderer(device, self.reducer.pruned(renderer.scene, share), settings, limits)
            else:
                cost = self.cost(renderer) if passes - i == 1 else Cost(0, 0)
        return renderer.scene, self._scored_candidate(renderer, steps, cost)

    def _candidate(self, device: Device, pipeline: Pipeline, progress: Progress, steps: Steps) -> Candidate:
        if (pipeline, steps) not in self._tried:
            count = len(self._tried) + 1
            progress(f"Trying candidate {count}", count / (count + 15))
            settings = candidates.settings_at(steps, self.subject.settings, pipeline)
            if self._loaded and self._loaded[0] == steps[:ALPHA] and self._loaded[1].device is device:
                self._loaded[1].configure(settings)
            else:
                self._loaded = None  # so that two reduced scenes are never held
                self._loaded = (
                    steps[:ALPHA],
                    Renderer(device, self._scene(steps), settings, self.subject.limits),
                )
            renderer = self._loaded[1]
            self._tried[pipeline, steps] = self._scored_candidate(renderer, steps, self.cost(renderer))
        return self._tried[pipeline, steps]

    def _scene(self, steps: Steps) -> Scene:
        return self.reducer.reduce(*candidates.shares_at(steps)) if any(steps[:ALPHA]) else self.subject.scene

    def _scored_candidate(self, renderer: Renderer, steps: Steps, cost: Cost) -> Candidate:
        scores = [psnr(renderer.render(camera).pixels, image, mask) for camera, image, mask in self._scored]
        error = float(np.mean([10 ** (-score / 10) for score in scores]))
        top = len(self.reducer.bands.fits)
        by_degree = np.bincount(np.minimum(renderer.scene.degrees(), top), minlength=top + 1)
        return Candidate(
            cost.frame_ms, cost.gpu_bytes, error, steps, renderer.settings, tuple(by_degree.tolist())
        )

    def _target(self, full: Renderer, camera: Camera) -> tuple[Camera, Pixels, Mask | None]:
        """What a view should show: its photo, or else the full render."""
        if camera.photo:
            photo = self.subject.project.photo(camera, LONGEST_SIDE)
            return photo.camera, photo.pixels, photo.mask
        camera = at_trained_size(camera)
        return camera, full.render(camera).pixels, None
