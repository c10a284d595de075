"""PlayCanvas's SOG, versions 1 to 3: a pixel for each splat in a few lossless images, and a meta.json."""

import operator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from device.progress import Progress
from studio.scene.chunks import map_chunks
from studio.scene.formats import decoding
from studio.scene.formats.decoding import BYTE, Bytes, look_up
from studio.scene.formats.sog_files import SogFiles
from studio.scene.limits import check_count, check_unpacked, damaged, unknown_version
from studio.scene.model import Floats, Scene
from studio.scene.source import SceneFile

_PALETTE_COLUMNS = 64
_MAX_PALETTE = 1 << 18
_OPAQUE = 204  # version 3 stores 204·√opacity


@dataclass(frozen=True)
class _Meta:
    """meta.json, checked, with each attribute's bytes as tables whatever the version."""

    version: int
    count: int
    names: list[str]  # positions low and high, scales, rotations, colours; then SH palette and labels
    positions: Floats  # (3, 65536)
    scales: Floats  # (256,), or (256, 3) where each axis has its own
    colours: Floats  # (256,), or (256, 3) where each axis has its own
    logits: Floats  # (256,)
    harmonics: Floats | None  # (256,)
    antialiased: bool
    notes: tuple[str, ...]


def read(file: SceneFile, progress: Progress) -> Scene:
    files = SogFiles(file)
    try:
        meta = _parse(files.meta)
    except (KeyError, TypeError, ValueError, IndexError, AttributeError, OverflowError) as error:
        raise damaged(f"its meta.json has a missing or wrong entry ({str(error)[:80]})") from None
    check_unpacked(Scene.bytes_for(meta.count, 0), files.packed_bytes(meta.names))
    images = [files.image(name, meta.count) for name in meta.names[:5]]
    stored = 0
    if meta.harmonics is not None:
        images += [files.image(meta.names[6], meta.count), files.image(meta.names[5], 1, 24 * _MAX_PALETTE)]
        stored, remainder = divmod(images[6].width, _PALETTE_COLUMNS)
        if remainder or stored not in (3, 8, 15, 24):
            raise damaged(f"its SH palette is {images[6].width} pixels wide, which fits no SH degree")
        check_unpacked(Scene.bytes_for(meta.count, min(stored, 15)), files.packed_bytes(meta.names))
    notes = meta.notes + (decoding.SH_CUT,) * (stored > 15)
    scene = Scene.blank(meta.count, min(stored, 15), antialiased=meta.antialiased, notes=notes)

    def unpack(part: slice) -> Any:
        which = by_size[part.start]
        pixels = images[which].decode()
        return which, _palette(pixels, stored, meta) if which == 6 else pixels

    by_size = sorted(range(len(images)), key=lambda i: -len(images[i].data))
    unpacked = dict(map_chunks(unpack, len(images), progress, "Unpacking", rows=1))
    map_chunks(lambda part: _decode(meta, unpacked, scene, part), meta.count, progress, "Decoding")
    return scene


def _decode(meta: _Meta, images: dict[int, Any], scene: Scene, part: slice) -> None:
    low, high, scales, rotations, colours = (images[i][part] for i in range(5))
    steps = high.astype(np.uint16) << 8 | low
    for axis in range(3):
        scene.positions[part, axis] = meta.positions[axis].take(steps[:, axis])
    look_up(meta.scales, _rgb(scales), scene.log_scales[part])
    look_up(meta.colours, _rgb(colours), scene.sh_dc[part])
    look_up(meta.logits, colours[:, 3], scene.opacity_logits[part])
    planes = np.ascontiguousarray(rotations.T).astype(np.float32)
    if meta.version == 3:
        # The vector points along the axis, and its length of up to 1 is the angle over a half turn.
        vector = (planes[:3] - 128) / 127
        length = np.maximum(np.sqrt(np.square(vector).sum(axis=0)), 1e-12)
        vector *= np.sin(length * (np.pi / 2)) / length
        for place, component in enumerate((np.cos(length * (np.pi / 2)), *vector)):
            scene.wxyz[part, place] = component
    else:
        if rotations[:, 3].min() < 252:
            raise damaged("a rotation's alpha is not 252 to 255, as if its image had been saved with loss")
        planes[:3] = (planes[:3] - 127.5) * (2**0.5 / 255)
        decoding.unpack_quaternions(planes, rotations[:, 3] - 252, scene.wxyz[part])
    if meta.harmonics is not None:
        labels = images[5][part].view("<u4")[:, 0] & (0xFFFFFF if meta.version == 3 else 0xFFFF)
        if labels.max() >= len(images[6]):
            raise damaged("a splat's SH label is beyond its palette")
        images[6].take(labels, axis=0, out=scene.sh_rest[part], mode="clip")


def _rgb(pixels: Bytes) -> Bytes:
    return cv2.cvtColor(pixels[None], cv2.COLOR_RGBA2RGB).astype(np.uint8, copy=False)


def _palette(pixels: Bytes, stored: int, meta: _Meta) -> Floats:
    """(entries, 3, coefficients), from pixels that each hold one coefficient's three channels."""
    assert meta.harmonics is not None
    codes = pixels.reshape(-1, stored, 4)[:, :15, :3].transpose(0, 2, 1)
    palette = np.empty(codes.shape, np.float32)
    look_up(meta.harmonics, codes, palette)
    return palette


def _parse(meta: dict[str, Any]) -> _Meta:
    version = meta.get("version", 1)
    if version not in (1, 2, 3):
        raise unknown_version("SOG", version, "1 to 3")
    count = operator.index(meta["means"]["shape"][0] if version == 1 else meta["count"])
    check_count(count)
    has_sh = bool(meta.get("shN")) and meta["shN"].get("bands") != 0
    wanted = {"means": 2, "scales": 1, "quats": 1, "sh0": 1, "shN": 2 * has_sh}
    names = [str(meta[key]["files"][i]) for key, many in wanted.items() for i in range(many)]
    logs = _ramp(meta["means"], 65536, 3, limit=80).T
    if version == 1:
        scales, base = _ramp(meta["scales"], 256, 3), _ramp(meta["sh0"], 256, 4)
        colours, logits = base[:, :3], base[:, 3]
        harmonics = _ramp(meta["shN"], 256, 1)[:, 0] if has_sh else None
    else:
        # JSON cannot spell -inf, so a writer gives a flat scale as null.
        scales, colours = _codebook(meta["scales"], null=-np.inf), _codebook(meta["sh0"])
        logits = decoding.logit((BYTE / _OPAQUE) ** 2) if version == 3 else decoding.LOGITS
        harmonics = _codebook(meta["shN"]) if has_sh else None
    notes = (decoding.DISCS,) * (meta.get("model") == "2dgs")
    notes += (decoding.OPACITY_CUT,) * (meta.get("opacity", {}).get("max", 1) > 1)
    antialiased = meta.get("antialias") is True or meta.get("model") == "antialiased"
    tables = (np.sign(logs) * np.expm1(abs(logs)), scales, colours, logits)
    positions, scales, colours, logits = (np.ascontiguousarray(table, np.float32) for table in tables)
    harmonics = None if harmonics is None else np.ascontiguousarray(harmonics, np.float32)
    return _Meta(version, count, names, positions, scales, colours, logits, harmonics, antialiased, notes)


def _ramp(entry: dict[str, Any], steps: int, columns: int, limit: float = 1e30) -> Any:
    ends = np.array([entry["mins"], entry["maxs"]], float).reshape(2, columns)
    if not (abs(ends) < limit).all():
        raise ValueError("mins or maxs")
    return np.linspace(ends[0], ends[1], steps)


def _codebook(entry: dict[str, Any], null: float = 0) -> Any:
    values = np.array(entry["codebook"], float)
    if values.ndim != 1 or not 0 < len(values) <= 256 or (abs(values) > 1e30).any():
        raise ValueError("codebook")
    return np.pad(np.where(np.isnan(values), null, values), (0, 256 - len(values)), mode="edge")
