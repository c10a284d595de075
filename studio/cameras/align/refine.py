"""Finishing one pose against its photo, and judging it."""

from dataclasses import dataclass

from studio.cameras.align.features import LINED_UP, likeness
from studio.cameras.align.photometric import fit_to_photo
from studio.cameras.align.viewer import Target, on_grid
from studio.cameras.model import Camera
from studio.cameras.photos import Photo, Pixels
from studio.measure.metrics import psnr
from studio.scene.model import Floats

_ROUNDS = 4
_STILL = 0.05  # pixels
_NO_GAIN = 0.02  # dB
_COARSEST_SIDE = 40


@dataclass(frozen=True, eq=False)
class Judged:
    camera: Camera
    """At the size of `render`."""
    render: Pixels
    psnr: float
    lined_up: bool


def judge(target: Target, camera: Camera, photo: Photo | None = None) -> Judged:
    photo = photo or target.large
    camera = on_grid(camera, photo)
    render = target.viewer.look(camera).pixels
    alike = likeness(photo.pixels, render, photo.mask)
    return Judged(camera, render, psnr(render, photo.pixels, photo.mask), alike > LINED_UP)


def polish(target: Target, camera: Camera, depth: Floats) -> Judged:
    """The best pose met from one that is within a few pixels. `depth` may be from any pose as near."""
    best = judge(target, camera)
    for done in range(_ROUNDS):
        levels = 1 if done else 3
        camera, moved = fit_to_photo(
            best.camera, best.render, depth, target.large, levels, not target.lens_known
        )
        if moved < _STILL:
            break
        candidate = judge(target, camera)
        gain = candidate.psnr - best.psnr
        best = candidate if gain > 0 else best
        if gain < _NO_GAIN:
            break
    return best


def descend(target: Target, camera: Camera) -> Judged | None:
    """For a photo with too few corners to match: follow its grey levels, from coarse to fine."""
    photo = target.small
    levels = max(1, (max(photo.pixels.shape) // _COARSEST_SIDE).bit_length())
    best = judge(target, camera, photo)
    for _ in range(2 * _ROUNDS):
        depth = target.viewer.look(best.camera).depth
        camera, moved = fit_to_photo(best.camera, best.render, depth, photo, levels)
        if moved < 1 or (candidate := judge(target, camera, photo)).psnr < best.psnr + _NO_GAIN:
            break
        best = candidate
    return polish(target, best.camera, depth) if best.lined_up else None
