"""Finishing one pose against its photo, and judging it."""

from dataclasses import dataclass, replace

from studio.cameras.align.features import LINED_UP, likeness
from studio.cameras.align.locate import Located
from studio.cameras.align.photometric import fit_to_photo
from studio.cameras.align.viewer import Target, on_grid
from studio.cameras.model import Camera
from studio.cameras.photos import Photo, Pixels
from studio.measure.metrics import psnr
from studio.scene.model import Floats

_ROUNDS = 8
_STILL = 0.05  # pixels
_NO_GAIN = 0.02  # dB
_POLISH_SIDE = 160  # of the coarsest level, as the next
_COARSEST_SIDE = 40


@dataclass(frozen=True, eq=False)
class Judged:
    camera: Camera
    """At the size of `render`."""
    render: Pixels
    psnr: float
    likeness: float
    matched: bool = False
    """Points of the scene were matched too, so a poorer picture is proof enough."""

    @property
    def lined_up(self) -> bool:
        return self.likeness > (LINED_UP / 2 if self.matched else LINED_UP)


def judge(target: Target, camera: Camera, photo: Photo | None = None) -> Judged:
    photo = photo or target.large
    camera = on_grid(camera, photo)
    render = target.viewer.render(camera)
    alike = likeness(photo.pixels, render, photo.mask)
    return Judged(camera, render, psnr(render, photo.pixels, photo.mask), alike)


def polish(target: Target, start: Judged, depth: Floats, still: float = _STILL) -> Judged:
    """The best pose met from one that is within a few pixels. `depth` may be from any pose as near.

    A start that is within `still` pixels is returned as it is.
    """
    best, photo = start, target.large
    levels = _levels(photo, _POLISH_SIDE)
    for _ in range(_ROUNDS):
        camera, moved = fit_to_photo(best.camera, best.render, depth, photo, levels, not target.lens_known)
        if moved < still:
            break
        candidate = judge(target, camera)
        gain = candidate.psnr - best.psnr
        best = candidate if gain > 0 else best
        if gain < _NO_GAIN:
            break
        still, levels = _STILL, levels if moved > 2 else 1
    return best


def finish(target: Target, located: Located) -> Judged:
    return replace(polish(target, judge(target, located.camera), located.sight.depth), matched=True)


def _levels(photo: Photo, coarsest_side: int) -> int:
    return max(1, (max(photo.pixels.shape) // coarsest_side).bit_length())


def descend(target: Target, camera: Camera) -> Judged | None:
    """For a photo with too few corners to match: follow its grey levels, from coarse to fine."""
    photo = target.small
    levels = _levels(photo, _COARSEST_SIDE)
    best = judge(target, camera, photo)
    for _ in range(_ROUNDS):
        depth = target.viewer.look(best.camera).depth
        camera, moved = fit_to_photo(best.camera, best.render, depth, photo, levels)
        if moved < 1 or (candidate := judge(target, camera, photo)).psnr < best.psnr + _NO_GAIN:
            break
        best = candidate
    return polish(target, judge(target, best.camera), depth) if best.lined_up else None
