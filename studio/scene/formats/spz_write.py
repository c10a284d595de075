"""Writes SPZ version 3, the newest that viewers from before Zstandard still open."""

from collections.abc import Callable
from functools import partial, reduce
from typing import BinaryIO

import numpy as np
from isal import igzip

from device.progress import Progress
from studio.scene.chunks import each_chunk, map_chunks
from studio.scene.formats.decoding import Bytes
from studio.scene.formats.spz import ANTIALIASED, COLOUR_SCALE, FLIP, HEADER, MAGIC, SH_FLIP, UP
from studio.scene.limits import BadScene
from studio.scene.model import Floats, Scene

_OTHERS = np.array([[1, 2, 3], [0, 2, 3], [0, 1, 3], [0, 1, 2]])


def write(scene: Scene, file: BinaryIO, progress: Progress) -> tuple[str, ...]:
    """Returns notes on what the format could not hold, beyond its rounding."""
    bits = _fraction_bits(scene)
    streams: list[Callable[[Scene], Bytes]] = [
        lambda s: _fixed_point(s.positions * (FLIP * 2**bits)),
        lambda s: _bytes(s.opacities * 255),
        lambda s: _bytes((s.sh_dc * COLOUR_SCALE + 0.5) * 255),
        lambda s: _bytes((s.log_scales + 10) * 16),
        lambda s: _smallest_three(s.wxyz[:, [1, 2, 3, 0]] * np.array([*FLIP, 1], np.float32)),
        _harmonics,
    ]

    def encoded(encode: Callable[[Scene], Bytes], part: slice) -> bytes:
        with np.errstate(all="ignore"):
            return encode(scene.take(part)).tobytes()

    with igzip.IGzipFile("", "wb", 3, file, mtime=0) as packed:
        flags = ANTIALIASED * scene.antialiased
        packed.write(HEADER.pack(MAGIC, 3, len(scene), scene.sh_degree, bits, flags, 0))
        for done, encode in enumerate(streams):
            for part, data in each_chunk(partial(encoded, encode), len(scene)):
                packed.write(data)
                progress("Writing", (done + part.stop / len(scene)) / len(streams))
    return _notes(scene)


def _fraction_bits(scene: Scene) -> int:
    """As many of a position's 24 bits as the farthest splat leaves; refuses a scene that they would ruin."""
    farthest = float(max(map_chunks(lambda part: abs(scene.positions[part]).max(), len(scene))))
    bits = min(20, int(np.floor(np.log2((2**23 - 1) / max(farthest, 1)))))
    typical = float(np.median(scene.log_scales[:: len(scene) // 10_000 + 1].max(axis=1)))
    if bits < 0 or (bits < 12 and -bits * np.log(2) > typical):
        raise BadScene(
            f"cannot hold this scene: with splats {farthest:.3g} units from the origin, SPZ's positions "
            "are coarser than a splat. Crop the far splats or move the origin, or write a .ply."
        )
    if not -10 < typical < 255 / 16 - 10:
        raise BadScene(
            "cannot hold this scene: most of its splats are outside SPZ's sizes of 0.00005 to 380 units. "
            "Scale the scene, or write a .ply."
        )
    return bits


def _notes(scene: Scene) -> tuple[str, ...]:
    def clipped(part: slice) -> int:
        s = scene.take(part)
        largest = reduce(np.maximum, s.log_scales.T)
        outside = (largest < -10.1) | (largest > 6)
        for values, most in ((s.sh_dc, 0.51 / COLOUR_SCALE), (s.sh_rest, 1.01)):
            outside[np.flatnonzero(abs(values) > most) // max(values[0].size, 1)] = True
        return int(outside.sum())

    notes = []
    if count := sum(map_chunks(clipped, len(scene))):
        notes.append(f"{count:,} of {len(scene):,} splats were clipped to SPZ's colours and sizes.")
    if scene.up is not None and np.dot(scene.up, UP) < 0.999 * np.linalg.norm(scene.up):
        notes.append("SPZ cannot record this scene's up. Turn it so that up is -y, or it will open tilted.")
    return tuple(notes)


def _bytes(values: Floats) -> Bytes:
    """Writes over `values`."""
    return np.clip(np.rint(values, out=values), 0, 255, out=values).astype(np.uint8)


def _harmonics(scene: Scene) -> Bytes:
    """By coefficient, then channel. A splat's numbers are one row throughout, which NumPy is quickest at."""
    kept = scene.sh_rest.shape[2]
    values = scene.sh_rest.reshape(len(scene), 3 * kept) * np.tile(SH_FLIP[:kept] * 128, 3)
    values += 128
    return _bytes(values).take(np.arange(3 * kept).reshape(3, kept).T.ravel(), axis=1)


def _fixed_point(values: Floats) -> Bytes:
    return np.rint(values).astype("<i4", order="C").view(np.uint8).reshape(-1, 4)[:, :3]


def _smallest_three(xyzw: Floats) -> Bytes:
    largest = abs(xyzw).argmax(axis=1)[:, None]
    sign = np.sign(np.take_along_axis(xyzw, largest, axis=1))
    unit = xyzw * (sign / np.linalg.norm(xyzw, axis=1, keepdims=True))
    others = np.take_along_axis(unit, _OTHERS[largest[:, 0]], axis=1)
    fields = np.minimum(np.rint(abs(others) * (511 * 2**0.5)), 511).astype(np.int64) | (others < 0) << 9
    words = largest[:, 0] << 30 | fields[:, 0] << 20 | fields[:, 1] << 10 | fields[:, 2]
    return words.astype("<u4").view(np.uint8)
