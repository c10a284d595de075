"""Lower SH degrees, refitted to the directions that each splat is really seen from.

Truncation is the best fit over the whole sphere, but a splat on a wall is seen from a narrow cone, in
which the higher bands are far from averaging zero. Least squares over that cone keeps most of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from device.progress import Progress, silent
from studio.cameras.model import Camera
from studio.scene.chunks import map_chunks
from studio.scene.model import Floats, Scene
from studio.scene.pack_codes import Quantised
from studio.scene.sh import COEFFICIENTS, basis

Halves = NDArray[np.float16]

_UNSEEN_SHARE = 0.01
"""The weight of the rest of the sphere, which keeps a fit tame in directions that no view had."""
_ROWS = 2048
_DIRECTIONS = 16


@dataclass(frozen=True, eq=False)
class Bands:
    fits: tuple[Halves, ...]
    """For each degree below the scene's, (n, 3, coefficients) with the constant band first."""
    errors: Floats
    """(n, degrees): the squared colour error at each degree, summed over the blend weights."""

    def degrees(self, rows: NDArray[np.integer], share: float) -> NDArray[np.uint8]:
        """The degrees of those splats that lose least while keeping `share` of their SH bytes."""
        top = len(self.fits)
        if not top or share >= 1 or share <= 0:
            return np.full(len(rows), top if share >= 1 else 0, np.uint8)
        sizes = np.array([Quantised().sh_bytes(degree) for degree in range(top + 1)], np.float32)
        sample = self.errors[rows[:: len(rows) // 20_000 + 1]]
        low, high = -40.0, 20.0  # the logarithm of a byte's price in error
        for _ in range(24):
            price = (low + high) / 2
            spent = sizes[(sample + np.exp(price) * sizes).argmin(axis=1)].mean()
            low, high = (price, high) if spent > share * sizes[-1] else (low, price)
        return (self.errors[rows] + np.float32(np.exp(high)) * sizes).argmin(axis=1).astype(np.uint8)


def refit_bands(
    scene: Scene, degree: int, cameras: Sequence[Camera], roots: Halves, progress: Progress = silent
) -> Bands:
    """`roots` is (views, n): the square root of each splat's blend weight in each view."""
    eyes = np.array([camera.world_from_camera.translation for camera in cameras], np.float32)
    sizes = [1 + count for count in COEFFICIENTS[: degree + 1]]
    fits = tuple(np.empty((len(scene), 3, size), np.float16) for size in sizes[:-1])
    errors = np.zeros((len(scene), degree + 1), np.float32)

    def work(rows: slice) -> None:
        weights = np.ascontiguousarray(roots[:, rows].T, np.float32)
        total = np.einsum("nv,nv->n", weights, weights)
        views, weights = _representative(weights, total)
        offsets = scene.positions[rows][:, None] - eyes[views]
        offsets /= np.sqrt(np.einsum("nvi,nvi->nv", offsets, offsets) + 1e-30)[..., None]
        seen = (
            basis(offsets.reshape(-1, 3)).reshape(*weights.shape, -1)[..., : sizes[-1]] * weights[..., None]
        )
        gram = seen.transpose(0, 2, 1) @ seen + np.eye(sizes[-1], dtype=np.float32) * (
            _UNSEEN_SHARE / 4 / np.pi
        )
        full = np.concatenate([scene.sh_dc[rows][..., None], scene.sh_rest[rows, :, : sizes[-1] - 1]], axis=2)
        for lower, size in enumerate(sizes[:-1]):
            higher = full[..., size:].transpose(0, 2, 1)
            moved = np.linalg.solve(gram[:, :size, :size], gram[:, :size, size:] @ higher).transpose(0, 2, 1)
            fits[lower][rows] = (full[..., :size] + moved).clip(-6e4, 6e4)
            lost = np.concatenate([-moved, full[..., size:]], axis=2)
            errors[rows, lower] = total * np.einsum("nck,nck->n", lost @ gram, lost)

    if degree:
        map_chunks(work, len(scene), progress, "Refitting colours", _ROWS)
    return Bands(fits, errors)


def _representative(roots: Floats, total: Floats) -> tuple[NDArray[np.intp], Floats]:
    """Each splat's strongest views, and their roots scaled so that the weights add up to one."""
    count = min(_DIRECTIONS, roots.shape[1])
    views = np.argpartition(roots, -count, axis=1)[:, -count:]
    kept = np.take_along_axis(roots, views, axis=1)
    return views, kept / np.sqrt(np.einsum("nv,nv->n", kept, kept) + 1e-30)[:, None]
