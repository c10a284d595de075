"""Reduced 3DGS: a PLY with one element for each SH degree, as floats or as indices into codebooks."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from device.progress import Progress
from studio.scene.chunks import map_chunks
from studio.scene.formats.decoding import look_up
from studio.scene.formats.ply import (
    DC,
    POSITION,
    ROTATION,
    SCALE,
    columns,
    require,
    rest_names,
    with_comments,
)
from studio.scene.formats.ply_file import PlyFile, Records
from studio.scene.limits import check_count, damaged
from studio.scene.model import Floats, Scene
from studio.scene.validity import drop_undrawable

GROUPS = [f"vertex_{degree}" for degree in range(4)]
_CODEBOOKS = "codebook_centers"
_CODEBOOK_OF = {
    **dict.fromkeys(DC, "features_dc"),
    **dict.fromkeys(SCALE, "scaling"),
    **dict.fromkeys(ROTATION, "rotation_im"),
    **{"rot_0": "rotation_re", "opacity": "opacity"},
}


def read(ply: PlyFile, progress: Progress) -> Scene:
    groups = [name for name in GROUPS if name in ply.elements and ply.elements[name].count]
    count = sum(ply.elements[name].count for name in groups)
    check_count(count)
    for name in groups:
        require(ply.elements[name].names, [*POSITION, *_CODEBOOK_OF])
    rests = {name: rest_names(ply.elements[name].names)[0] for name in groups}
    elements = ply.read([*groups, *{_CODEBOOKS} & set(ply.elements)], progress)
    # The bands that a group lacks stay zero, and so take neither memory here nor on the GPU.
    scene = Scene.blank(count, max(map(len, rests.values())) // 3)
    start = 0
    for name in groups:
        records = elements[name]
        target = scene.take(slice(start, start + len(records)))
        decode = partial(_decode, ply, records, rests[name], elements.get(_CODEBOOKS), target)
        map_chunks(decode, len(records), progress, "Decoding")
        start += len(records)
    return drop_undrawable(with_comments(scene, ply), progress)


def _decode(
    ply: PlyFile, records: Records, rest: list[str], codebooks: Records | None, scene: Scene, part: slice
) -> None:
    ply.file.check()
    coefficients = len(rest) // 3
    codebook_of = _CODEBOOK_OF | {name: f"features_rest_{i % coefficients}" for i, name in enumerate(rest)}

    def values(names: list[str]) -> Floats:
        stored = columns(records[part], names)
        if stored.dtype != np.uint8 or names == POSITION:
            return _floats(stored)
        table = np.stack([_codebook(codebooks, codebook_of[name]) for name in names], axis=1)
        found = np.empty(stored.shape, np.float32)
        look_up(table, stored, found)
        return found

    scene.positions[part] = values(POSITION)
    scene.log_scales[part] = values(SCALE)
    scene.wxyz[part] = values(ROTATION)
    scene.opacity_logits[part] = values(["opacity"])[:, 0]
    scene.sh_dc[part] = values(DC)
    if rest:
        scene.sh_rest[part, :, :coefficients] = values(rest).reshape(-1, 3, coefficients)


def _codebook(codebooks: Records | None, name: str) -> Floats:
    if codebooks is None or name not in (codebooks.dtype.names or ()) or len(codebooks) != 256:
        raise damaged(f"it is quantised Reduced 3DGS, and lacks the 256 {name} of {_CODEBOOKS}")
    return _floats(codebooks[name])


def _floats(stored: NDArray[Any]) -> Floats:
    """PLY has no half float, so a `short` holds the bits of one."""
    if stored.dtype.kind in "iu" and stored.itemsize == 2:
        stored = stored.view(stored.dtype.byteorder + "f2")
    with np.errstate(over="ignore", invalid="ignore"):
        return stored.astype(np.float32, copy=False)
