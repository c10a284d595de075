"""PlayCanvas's compressed PLY: four 32-bit words a splat, with their ranges given for every 256 splats."""

from dataclasses import replace

import numpy as np

from device.progress import Progress
from studio.scene.chunks import map_chunks
from studio.scene.formats.decoding import BYTE, LOGITS, dc_from_colour, look_up, unpack_quaternions
from studio.scene.formats.ply import columns, require, rest_names, with_comments
from studio.scene.formats.ply_file import PlyFile, Records
from studio.scene.limits import check_count, damaged
from studio.scene.model import Floats, Scene
from studio.scene.validity import drop_undrawable

_BLOCK = 256
_WORDS = ["packed_position", "packed_scale", "packed_color", "packed_rotation"]
_RANGED = ["x", "y", "z", "scale_x", "scale_y", "scale_z", "r", "g", "b"]
# Each word's three fields, as (word, field, 1).
_SHIFTS = np.array([[21, 11, 0], [21, 11, 0], [24, 16, 8], [20, 10, 0]], np.uint32)[..., None]
_MASKS = np.array([[2047, 1023, 2047], [2047, 1023, 2047], [255] * 3, [1023] * 3], np.uint32)[..., None]
_SH = np.concatenate([[-4], (BYTE[1:-1] + 0.5) / 32 - 4, [4]], dtype=np.float32)


def read(ply: PlyFile, progress: Progress) -> Scene:
    count, rest, notes = _checked_header(ply)
    elements = ply.read(["chunk", "vertex", *["sh"] * bool(rest)], progress)
    scene = Scene.blank(count, len(rest) // 3)
    with np.errstate(all="ignore"):
        lows, steps = _ranges(elements["chunk"])

    def decode(part: slice) -> None:
        ply.file.check()
        size = part.stop - part.start
        blocks = slice(part.start // _BLOCK, -(-part.stop // _BLOCK))
        words = np.zeros((4, (blocks.stop - blocks.start) * _BLOCK), np.uint32)
        for word, name in enumerate(_WORDS):
            words[word, :size] = elements["vertex"][name][part]
        targets = (scene.positions, scene.log_scales, scene.sh_dc)
        for word, target in enumerate(targets):
            fields = ((words[word] >> _SHIFTS[word]) & _MASKS[word]).view(np.int32).astype(np.float32)
            by_block = fields.reshape(3, -1, _BLOCK)
            with np.errstate(all="ignore"):
                by_block *= steps[word, :, blocks, None]
                by_block += lows[word, :, blocks, None]
            for axis in range(3):
                target[part, axis] = fields[axis, :size]
        look_up(LOGITS, words[2, :size].astype(np.uint8), scene.opacity_logits[part])
        planes = np.empty((4, size), np.float32)
        planes[:3] = ((words[3, :size] >> _SHIFTS[3]) & _MASKS[3]).view(np.int32)
        planes[:3] -= 511.5
        planes[:3] *= 2**0.5 / 1023
        unpack_quaternions(planes, words[3, :size] >> 30, scene.wxyz[part])
        if rest:
            look_up(_SH, columns(elements["sh"][part], rest), scene.sh_rest[part])

    map_chunks(decode, count, progress, "Decoding")
    scene = with_comments(replace(scene, notes=notes), ply)
    # Only a range can be anything but a number.
    return scene if (abs(np.array([lows, steps])) < 1e30).all() else drop_undrawable(scene, progress)


def _checked_header(ply: PlyFile) -> tuple[int, list[str], tuple[str, ...]]:
    vertex, chunk, sh = (ply.elements.get(name) for name in ("vertex", "chunk", "sh"))
    assert vertex
    check_count(vertex.count)
    require(vertex.names, _WORDS)
    if any(vertex.dtype[name].kind == "f" or vertex.dtype[name].itemsize != 4 for name in _WORDS):
        raise damaged("its packed properties are not 32-bit integers")
    if chunk is None or chunk.count * _BLOCK < vertex.count:
        raise damaged(f"it has too few chunks for {vertex.count:,} compressed splats")
    ranged = _RANGED if "min_r" in chunk.names else _RANGED[:6]
    require(chunk.names, [f"{end}_{name}" for end in ("min", "max") for name in ranged])
    rest, notes = rest_names(sh.names if sh else ())
    if sh and rest and (sh.count != vertex.count or any(sh.dtype[name] != np.uint8 for name in rest)):
        raise damaged("its sh element is not a row of bytes for each splat")
    return vertex.count, rest, notes


def _ranges(chunks: Records) -> tuple[Floats, Floats]:
    """What a field of 0 means, and what each 1 adds, as (word, field, block)."""
    ends = np.zeros((2, 9, len(chunks)), np.float32)
    ends[1, 6:] = 1  # early files have no colour ranges
    for i, name in enumerate(_RANGED if "min_r" in (chunks.dtype.names or ()) else _RANGED[:6]):
        ends[:, i] = chunks[f"min_{name}"], chunks[f"max_{name}"]
    ends[:, 6:] = dc_from_colour(ends[:, 6:])
    low, high = ends.reshape(2, 3, 3, -1)
    return low, (high - low) / _MASKS[:3].astype(np.float32)
