"""Auto-align: correct what is wrong with the whole file, then each pose, and place photos that have none."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np

from device.errors import UserError
from device.progress import Progress, silent
from studio.cameras.align.conventions import Correction, angle_of
from studio.cameras.align.locate import locate_near
from studio.cameras.align.refine import Judged, descend, finish, judge, polish
from studio.cameras.align.results import Alignment, Outcome, Status
from studio.cameras.align.search import Diagnosis, Search, evidence_of, moved
from studio.cameras.align.unposed import camera_for
from studio.cameras.align.viewer import Target, Viewer, on_grid, viewing
from studio.cameras.model import Camera
from studio.cameras.names import find_cameras
lazy from studio.render.renderer import Renderer

_WORTH_FITTING = 0.2
"""dB. For less, a pose stays as the dataset has it, and its score still compares with papers."""
_ALREADY_RIGHT = 0.5
"""Pixels at the matching size: how near a pose is when only its convention was wrong."""
_CLOSE = 0.75
"""The likeness from which grey levels alone lead to the right pose."""
_NOT_FOUND = "Nothing in the scene matches the photo. Bring it near by hand, or click point pairs."
_LEFT_ALONE = "It keeps the file's pose, since the correction of the whole file would lower its PSNR."


def align(
    renderer: Renderer,
    cameras: Sequence[Camera],
    names: Iterable[str] | None = None,
    unposed: Sequence[Path] = (),
    progress: Progress = silent,
) -> Alignment:
    """Make poses fit their photos. A pose is refined only if that raises its PSNR.

    With `names`, only those cameras change. Each of `unposed` gains a camera if it is found in the scene.
    """
    chosen = list(cameras) if names is None else list(dict.fromkeys(find_cameras(cameras, names)))
    if names is not None and (bare := next((c for c in chosen if not c.photo), None)):
        raise UserError(f"The view {bare.name!r} has no photo to align to. Name the photos with --images.")
    if not unposed and not any(camera.photo for camera in chosen):
        raise UserError("There are no photos to align to. Name their folder with --images.")
    with viewing(renderer, progress) as viewer:
        run = _Run(viewer, cameras, len(unposed) + sum(bool(camera.photo) for camera in chosen))
        if names is None:
            run.diagnose()
        for camera in chosen:
            if camera.photo:
                run.mend(camera)
        if names is None:
            run.correct_the_rest()
        for photo in unposed:
            run.place(photo)
    return Alignment(tuple(run.cameras.values()), run.cause(partly=names is not None), tuple(run.outcomes))


class _Run:
    def __init__(self, viewer: Viewer, cameras: Sequence[Camera], views: int) -> None:
        self.viewer, self.search, self.given, self.views = viewer, Search(viewer), cameras, views
        self.cameras = {camera.name: camera for camera in cameras}
        self.outcomes: list[Outcome] = []
        self.diagnosis: Diagnosis | None = None
        self.correction: Correction | None = None
        self.errors: list[tuple[float, float]] = []  # what refining took out: degrees and distance

    def diagnose(self, wanted: Target | None = None) -> None:
        if self.diagnosis is None:
            self.viewer.step = "Finding the photos in the scene"
            self.diagnosis = self.search.diagnose(self.given, wanted)
            found = self.diagnosis.correction
            self.correction = None if found is None or found.changes_nothing else found

    def _begin(self, name: str) -> None:
        self.viewer.step, self.viewer.fraction = f"Aligning {name}", len(self.outcomes) / self.views

    def _corrected(self, camera: Camera) -> Camera:
        """A convention is exact, but a similarity was fitted to photos."""
        if not self.correction:
            return camera
        return replace(moved(camera, self.correction), fitted=camera.fitted or bool(self.correction.world))

    def mend(self, camera: Camera) -> None:
        self._begin(camera.name)
        target = self.viewer.target(camera)
        try:
            before = judge(target, camera)
        except UserError as error:
            if self.views == 1 or type(error) is not UserError:
                raise
            self.cameras[camera.name] = self._corrected(camera)
            self.outcomes.append(Outcome(camera.name, "failed", None, None, str(error)))
            return
        start, best, fitted = self._fit(target, before)
        gain = fitted.psnr - best.psnr if fitted and fitted.lined_up else 0
        if fitted and gain > (0 if start.fitted and start is not camera else _WORTH_FITTING):
            old, new = start.world_from_camera, fitted.camera.world_from_camera
            turn = float(np.degrees(angle_of(new.rotation.T @ old.rotation)))
            self.errors.append((turn, float(np.linalg.norm(new.translation - old.translation))))
            refined = replace(start, world_from_camera=new, fitted=True)
            self._record(refined, "refined", before, fitted, f"It was off by {_amount(*self.errors[-1])}.")
        elif not best.lined_up and not (fitted and fitted.lined_up):
            if best.psnr < before.psnr:  # it may be the one camera that was right all along
                self._record(camera, "failed", before, before, f"{_NOT_FOUND} {_LEFT_ALONE}")
            else:
                self._record(start, "failed", before, best, _NOT_FOUND)
        elif start is not camera:
            self._record(start, "corrected", before, best, "It needed only the correction of the whole file.")
        else:
            self._record(start, "kept", before, best, "It already fits its photo.")

    def _fit(self, target: Target, before: Judged) -> tuple[Camera, Judged, Judged | None]:
        """The better of the file's camera and the corrected one, how it fares, and a pose fitted from it."""
        start, best = target.camera, before
        if self.correction and before.likeness < _CLOSE:
            corrected = judge(target, self._corrected(start))
            if corrected.psnr > before.psnr or not before.lined_up:
                start, best = self._corrected(start), corrected
        if best.likeness > _CLOSE:
            depth = self.viewer.look(on_grid(start, target.small)).depth
            if start is target.camera or start.fitted:
                return start, best, polish(target, best, depth)
            still = _ALREADY_RIGHT * target.large.camera.width / target.small.camera.width
            return start, best, polish(target, best, depth, still)
        located = self.diagnosis.anchors.get(start.name) if self.diagnosis else None
        located = located or locate_near(target, start)
        if not located and (descended := descend(target, start)):
            return start, best, descended
        if not located and self.diagnosis is None:
            self.diagnose(target)
            self._begin(start.name)
            if self.correction:
                return self._fit(target, before)
        if not located and self.diagnosis and self.diagnosis.anchors:
            located = self.diagnosis.anchors.get(start.name) or self.search.find(
                target, list(map(self._corrected, self.given))
            )
        return start, best, finish(target, located) if located else None

    def _record(
        self, camera: Camera, status: Status, before: Judged | None, after: Judged, message: str
    ) -> None:
        self.cameras[camera.name] = camera
        self.outcomes.append(
            Outcome(camera.name, status, before.psnr if before else None, after.psnr, message)
        )

    def correct_the_rest(self) -> None:
        """Cameras with no photo take the whole file's correction, fitted again to every finished pose."""
        done = {outcome.name for outcome in self.outcomes if outcome.status in ("corrected", "refined")}
        if self.correction and self.correction.world and self.diagnosis and len(done) > 1:
            distance = fmean(anchor.distance for anchor in self.diagnosis.anchors.values())
            solved = [(c, self.cameras[c.name], distance) for c in self.given if c.name in done]
            self.correction = evidence_of(solved).refit(self.correction)
        self.cameras |= {camera.name: self._corrected(camera) for camera in self.given if not camera.photo}

    def place(self, photo: Path) -> None:
        self._begin(photo.name)
        cameras = list(self.cameras.values())
        try:
            camera, lens_known = camera_for(photo, self.given, self.cameras)
            target = self.viewer.target(camera, lens_known)
            located = self.search.find(target, cameras)
        except UserError as error:
            if self.views == 1 or type(error) is not UserError:
                raise
            self.outcomes.append(Outcome(photo.name, "failed", None, None, str(error)))
            return
        fitted = finish(target, located) if located else None
        if fitted and fitted.lined_up:
            sized = fitted.camera.scaled_to(camera.width, camera.height)
            placed = replace(camera, world_from_camera=sized.world_from_camera) if lens_known else sized
            lens = "the other cameras' lens" if lens_known else "a focal length fitted to it"
            self._record(placed, "placed", None, fitted, f"It had no pose, and was placed with {lens}.")
        else:
            self.outcomes.append(Outcome(camera.name, "failed", None, None, _NOT_FOUND))

    def cause(self, partly: bool) -> str:
        statuses = [outcome.status for outcome in self.outcomes]
        if self.correction:
            return self.correction.words() + (" Align all cameras to correct the rest." if partly else "")
        causes = []
        if self.errors:
            amount = _amount(*np.median(self.errors, axis=0))
            many = f"{len(self.errors)} poses were each off in their own way, typically by {amount}, and were"
            causes.append(
                f"{many if len(self.errors) > 1 else f'One pose was off by {amount}, and was'} refined."
            )
        if placed := statuses.count("placed"):
            causes.append("One photo had no pose." if placed == 1 else f"{placed} photos had no pose.")
        if not causes and "kept" not in statuses:
            return "No photo was found in the scene. Check that the photos are of this scene."
        return " ".join(causes) or "The poses already fit their photos."


def _amount(degrees: float, distance: float) -> str:
    return f"{degrees:.2f}° and {distance:.3g} units"
