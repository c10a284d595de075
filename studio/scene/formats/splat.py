"""The .splat of antimatter15's viewer: 32 bytes a splat, and no header."""

import numpy as np

from device.progress import Progress
from studio.scene.chunks import map_chunks
from studio.scene.formats.decoding import BYTE, LOGITS, dc_from_colour, look_up
from studio.scene.limits import check_count, cut_short
from studio.scene.model import Scene
from studio.scene.source import SceneFile
from studio.scene.validity import drop_undrawable

_RECORD = np.dtype([("position", "<f4", 3), ("scale", "<f4", 3), ("rgba", "u1", 4), ("wxyz", "u1", 4)])
_DC = dc_from_colour(BYTE / 255)
_COMPONENT = BYTE / 128 - 1


def resembles(head: bytes, named_so: bool) -> bool:
    """With no signature to go by, most records must have sane sizes and, failing the name, unit rotations."""
    records = np.frombuffer(head, _RECORD, len(head) // _RECORD.itemsize)
    with np.errstate(invalid="ignore"):
        sane = ((records["scale"] >= 0) & (records["scale"] < 1e6)).all(axis=1) & records["wxyz"].any(axis=1)
    unit = abs(np.linalg.norm(_COMPONENT[records["wxyz"]], axis=1) - 1) < 0.03
    return len(records) > 0 and (sane if named_so else sane & unit).mean() >= 0.5


def read(file: SceneFile, progress: Progress) -> Scene:
    count, extra = divmod(len(file.data), _RECORD.itemsize)
    if extra:
        raise cut_short(f"a .splat has 32 bytes for each splat, and it ends {extra} bytes into one")
    check_count(count)
    records = np.frombuffer(file.data, _RECORD)
    scene = Scene.blank(count, 0)

    def decode(part: slice) -> bool:
        """Whether the chunk is certain to be drawable."""
        file.check()
        chunk = records[part]
        # As single items, NumPy copies a field in one loop, and not in one for each splat.
        whole = chunk.view([("position", "V12"), ("scale", "V12"), ("rgb", "V3"), ("a", "u1"), ("q", "<u4")])
        positions, scales = scene.positions[part], scene.log_scales[part]
        positions.view("V12")[:, 0], scales.view("V12")[:, 0] = whole["position"], whole["scale"]
        with np.errstate(all="ignore"):
            np.log(scales, out=scales)
        look_up(_DC, whole["rgb"].copy().view(np.uint8), scene.sh_dc[part])
        look_up(LOGITS, whole["a"], scene.opacity_logits[part])
        rotations = whole["q"].copy()
        look_up(_COMPONENT, rotations.view(np.uint8), scene.wxyz[part])
        return bool(
            np.isfinite(positions).all() and scales.max() < np.inf and (rotations != 0x80808080).all()
        )

    return scene if all(map_chunks(decode, count, progress, "Decoding")) else drop_undrawable(scene, progress)
