"""Leaves out the splats of a file that no renderer could draw."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from device.progress import Progress
from studio.scene.chunks import map_chunks
from studio.scene.limits import BadScene
from studio.scene.model import Floats, Scene


def drop_undrawable(scene: Scene, progress: Progress, table: Floats | None = None) -> Scene:
    """Drops and counts splats with a NaN, an infinity that means nothing, or a zero quaternion.

    `table`, if given, has a row for each splat with all of its numbers. One pass over its adjacent bytes
    clears a chunk several times faster than six passes over strided views.
    """

    def undrawable(part: slice) -> NDArray[np.intp]:
        wxyz = scene.wxyz[part]
        arrays = scene.take(part).arrays if table is None else [table[part]]
        finite = all(np.isfinite(array).all() for array in arrays)
        with np.errstate(all="ignore"):
            # Copied as one item each, the quaternions are gathered in a single pass.
            squares = np.square(wxyz.view("V16").copy().view(np.float32))
            length = squares[:, 0] + squares[:, 1] + squares[:, 2] + squares[:, 3]
        good = (length > 1e-30) & (length < np.inf)
        if not finite:
            good &= _drawable(scene.take(part))
        return part.start + np.flatnonzero(~good)

    bad = np.concatenate(map_chunks(undrawable, len(scene), progress, "Checking splats"))
    if not len(bad):
        return scene
    if len(bad) == len(scene):
        raise BadScene(
            "has no splat that can be drawn: each has a NaN, an infinite value or a zero quaternion. "
            "Its training may have diverged; export an earlier checkpoint."
        )
    keep = np.ones(len(scene), bool)
    keep[bad] = False
    note = f"Dropped {len(bad):,} of {len(scene):,} splats for a NaN, an infinite value or a zero quaternion."
    return replace(scene.take(keep, progress), dropped=len(bad), notes=(*scene.notes, note))


def _drawable(scene: Scene) -> NDArray[np.bool_]:
    good = ~np.isnan(scene.opacity_logits)
    for fine in (scene.log_scales < np.inf, *map(np.isfinite, (scene.positions, scene.sh_dc, scene.sh_rest))):
        if not fine.all():
            good &= fine.reshape(len(scene), -1).all(axis=1)
    return good
