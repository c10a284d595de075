"""A quick answer to "do these poses fit their photos?", for when a project opens."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from device.errors import UserError
from device.progress import Progress, silent
from studio.cameras.align.refine import judge
from studio.cameras.align.shifts import in_place
from studio.cameras.align.viewer import viewing
from studio.cameras.model import Camera
from studio.cameras.names import listed
from studio.cameras.photos import load_photo
lazy from studio.render.renderer import Renderer

_VIEWS = 3
_SIDE = 384


@dataclass(frozen=True)
class Fit:
    fits: bool | None
    """None when there is no photo to tell by."""
    psnr: float | None
    """Of a few small renders: a symptom, not a score."""
    message: str


def check_fit(renderer: Renderer, cameras: Sequence[Camera], progress: Progress = silent) -> Fit:
    """Draw up to three small views. The poses fit if most are in place, however poor they look."""
    with_photos = sorted((camera for camera in cameras if camera.photo), key=lambda camera: camera.name)
    count = min(_VIEWS, len(with_photos))
    verdicts, wrong = [], []
    with viewing(renderer, progress) as viewer:
        for index in range(count):
            viewer.step, viewer.fraction = "Checking poses", index / count
            camera = with_photos[index * len(with_photos) // count]
            try:
                photo = load_photo(camera, renderer.settings.background, _SIDE)
            except UserError:
                continue  # said when that photo is shown or scored
            verdicts.append(verdict := judge(viewer.target(camera), camera, photo))
            if not (verdict.lined_up or in_place(photo.pixels, verdict.render, photo.mask)):
                wrong.append(camera.name)
            if 2 * max(len(wrong), len(verdicts) - len(wrong)) > count:
                break  # the rest cannot change the answer
    if not verdicts:
        return Fit(None, None, "There are no photos to check the poses against.")
    psnr = fmean(verdict.psnr for verdict in verdicts)
    if 2 * len(wrong) <= len(verdicts):
        return Fit(True, psnr, "The poses fit their photos.")
    return Fit(False, psnr, f"The poses do not fit their photos: {listed(wrong)} show another view.")
