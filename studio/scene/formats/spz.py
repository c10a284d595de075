"""Reads Niantic's SPZ, versions 2 to 4: each attribute is a stream of bytes, under gzip or Zstandard.

SPZ has y up and z back, and a .ply has y down and z forward, so both are negated as they are decoded.
"""

import struct
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, BinaryIO, cast

import numpy as np
import zstandard
from isal import igzip, igzip_lib

from device.progress import Progress
from studio.cameras.model import Similarity
from studio.scene.chunks import ROWS, THREADS, slices
from studio.scene.formats import decoding
from studio.scene.formats.decoding import BYTE, Bytes, look_up
from studio.scene.limits import (
    MAX_HEADER_BYTES,
    BadScene,
    check_count,
    check_unpacked,
    cut_short,
    damaged,
    unknown_version,
)
from studio.scene.model import Scene
from studio.scene.sh import COEFFICIENTS, turn_matrix
from studio.scene.source import SceneFile
from studio.scene.transform import transformed

MAGIC, GZIP = b"NGSP", b"\x1f\x8b"
HEADER = struct.Struct("<4sIIBBBB")
ANTIALIASED, _HAS_EXTENSIONS = 1, 2
COLOUR_SCALE = 0.15
UP = (0.0, -1.0, 0.0)
FLIP = np.array([1, -1, -1], np.float32)
SH_FLIP = turn_matrix(np.diag(FLIP)).diagonal().round().astype(np.float32)

_SH_ROWS = 128  # splats to a row when signs are applied, since NumPy is slow over short rows
_COORDINATE_SYSTEM = 0xADBE0003
_XYZW_ORDER = decoding.WXYZ_ORDER[:, [3, 0, 1, 2]]
_UNPACK_ERRORS: tuple[Any, ...] = (igzip.BadGzipFile, igzip_lib.IsalError, zstandard.ZstdError)


@dataclass(frozen=True)
class _Header:
    version: int
    count: int
    degree: int
    fraction_bits: int
    flags: int
    streams: int

    @staticmethod
    def parse(head: bytes) -> _Header:
        if not MAGIC.startswith(head[:4]):
            raise BadScene("is a gzip archive that holds no SPZ scene. Unpack it, and open what is inside.")
        if len(head) < HEADER.size:
            raise cut_short("it ends inside its header")
        header = _Header(*HEADER.unpack(head)[1:])
        if not 2 <= header.version <= 4:
            raise unknown_version("SPZ", header.version, "2 to 4")
        check_count(header.count)
        if header.degree > 4 or header.fraction_bits > 30:
            raise damaged(f"it declares SH degree {header.degree} and {header.fraction_bits} fractional bits")
        return header

    @property
    def widths(self) -> list[int]:
        """Bytes for each splat in the streams: position, opacity, colour, scale, rotation and any SH."""
        sh = [3 * self.degree * (self.degree + 2)] if self.degree else []
        return [9, 1, 3, 3, 3 if self.version == 2 else 4, *sh]


def read(file: SceneFile, progress: Progress) -> Scene:
    try:
        zipped = file.data[:2] == GZIP
        stream = cast(BinaryIO, igzip.open(file.reader())) if zipped else file.reader()
        header = _Header.parse(stream.read(HEADER.size))
        check_unpacked(Scene.bytes_for(header.count, COEFFICIENTS[min(header.degree, 3)]), len(file.data))
        if header.version == 4 and not zipped:
            extensions, streams = _zstandard_streams(file, header)
            scene = _decode(file, header, streams, progress)
            more = any(each.read(1) for each in streams)
        else:
            scene = _decode(file, header, [stream] * len(header.widths), progress)
            extensions = stream.read(MAX_HEADER_BYTES)  # reaching the end also verifies gzip's checksum
            more = bool(stream.read(1) or (extensions and not header.flags & _HAS_EXTENSIONS))
        if more:
            raise damaged(f"it holds more than the {header.count:,} splats that its header declares")
    except EOFError:
        raise cut_short("its compressed data ends early") from None
    except _UNPACK_ERRORS as error:
        raise damaged(f"it does not unpack ({error})") from None
    return _in_declared_axes(scene, extensions if header.flags & _HAS_EXTENSIONS else b"", progress)


def _zstandard_streams(file: SceneFile, header: _Header) -> tuple[bytes, list[BinaryIO]]:
    contents = int.from_bytes(file.data[16:20], "little")
    at = contents + 16 * header.streams
    if len(file.data) < max(at, 32):
        raise cut_short("it ends before its table of contents does")
    if header.streams != len(header.widths) or not 32 <= contents <= MAX_HEADER_BYTES:
        raise damaged("its table of contents does not match its header")
    streams = []
    sizes = struct.iter_unpack("<QQ", file.data[contents:at])
    for (packed, unpacked), width in zip(sizes, header.widths, strict=True):
        if unpacked != width * header.count:
            raise damaged(f"its streams do not hold the {header.count:,} splats that its header declares")
        if at + packed > len(file.data):
            raise cut_short(f"a stream runs to byte {at + packed:,}, and the file ends at {len(file.data):,}")
        part = memoryview(file.data)[at : at + packed]
        streams.append(zstandard.ZstdDecompressor().stream_reader(part, read_across_frames=True))
        at += packed
    return file.data[32:contents], cast(list[BinaryIO], streams)


def _decode(file: SceneFile, header: _Header, streams: list[BinaryIO], progress: Progress) -> Scene:
    """This thread unpacks, since only one can, while the others decode what it has unpacked."""
    count, kept = header.count, COEFFICIENTS[min(header.degree, 3)]
    notes = (decoding.SH_CUT,) * (header.degree > 3)
    scene = Scene.blank(count, 0, antialiased=bool(header.flags & ANTIALIASED), up=UP, notes=notes)
    # Left in the file's order, coefficient by coefficient, behind a transposed view.
    scene = replace(scene, sh_rest=np.empty((count, kept, 3), np.float32).transpose(0, 2, 1))
    done, jobs = 0, []
    with ThreadPoolExecutor(THREADS) as pool:
        for stream, width, decode in zip(streams, header.widths, _decoders(header, scene), strict=False):
            for part in slices(count):
                file.check()
                size = (part.stop - part.start) * width
                codes = np.frombuffer(stream.read(size), np.uint8)
                if len(codes) < size:
                    raise cut_short(f"it ends before the {count:,} splats that its header declares")
                jobs.append(pool.submit(decode, codes.reshape(-1, width), part))
                done += size
                progress("Decoding", done / (count * sum(header.widths)))
    for job in jobs:
        job.result()
    return scene


def _decoders(header: _Header, scene: Scene) -> Iterator[Callable[[Bytes, slice], None]]:
    units = np.tile(FLIP / 2 ** (header.fraction_bits + 8), min(header.count, ROWS))

    def positions(codes: Bytes, part: slice) -> None:
        # Each 24-bit number is loaded with the next one's first byte, which the shift drops.
        words = np.ndarray(codes.size // 3, "<i4", codes.tobytes() + b"\0", strides=3).copy()
        words <<= 8
        np.multiply(words, units[: len(words)], out=scene.positions[part].reshape(-1), dtype=np.float32)

    def first_three(codes: Bytes, part: slice) -> None:
        planes = (np.ascontiguousarray(codes.T) / np.float32(127.5) - 1) * FLIP[:, None]
        decoding.complete_quaternions(planes, scene.wxyz[part, 0])
        for axis in range(3):
            scene.wxyz[part, axis + 1] = planes[axis]

    signed = np.concatenate([np.arange(512), -np.arange(512)], dtype=np.float32) / np.float32(511 * 2**0.5)
    signs = np.tile(np.array([1, *FLIP], np.float32), min(header.count, ROWS))

    def smallest_three(codes: Bytes, part: slice) -> None:
        words = codes.view("<u4")[:, 0]
        planes = np.empty((4, len(words)), np.float32)
        for plane, shift in zip(planes, (20, 10, 0), strict=False):
            signed.take((words >> shift) & 1023, out=plane, mode="wrap")
        decoding.unpack_quaternions(planes, words >> 30, scene.wxyz[part], _XYZW_ORDER)
        scene.wxyz[part].reshape(-1)[:] *= signs[: 4 * len(words)]

    kept = scene.sh_rest.shape[2]
    sh_units = np.tile(np.repeat(SH_FLIP[:kept] / 128, 3), _SH_ROWS)

    def harmonics(codes: Bytes, part: slice) -> None:
        centred = (codes[:, : 3 * kept] ^ 128).view(np.int8).reshape(-1)
        out = scene.sh_rest[part].transpose(0, 2, 1).reshape(-1)
        whole = len(out) - len(out) % len(sh_units)
        np.multiply(
            centred[:whole].reshape(-1, len(sh_units)), sh_units, out=out[:whole].reshape(-1, len(sh_units))
        )
        out[whole:] = centred[whole:] * sh_units[: len(out) - whole]

    yield positions
    yield lambda codes, part: look_up(decoding.LOGITS, codes, scene.opacity_logits[part])
    yield lambda codes, part: look_up((BYTE / 255 - 0.5) / COLOUR_SCALE, codes, scene.sh_dc[part])
    yield lambda codes, part: look_up(BYTE / 16 - 10, codes, scene.log_scales[part])
    yield first_three if header.version == 2 else smallest_three
    yield harmonics


def _in_declared_axes(scene: Scene, extensions: bytes, progress: Progress) -> Scene:
    """Heeds the one extension that changes what the numbers mean."""
    at, system = 0, 0
    while at + 8 <= len(extensions):
        kind, size = struct.unpack_from("<II", extensions, at)
        if kind == _COORDINATE_SYSTEM:
            system = int.from_bytes(extensions[at + 8 : at + 12], "little")
        at += 8 + size
    if system > 16:
        raise BadScene(
            f"uses SPZ coordinate system {system}, which is unknown. Export it with y up and z back."
        )
    if system in (0, 4):
        return scene
    # Systems 1 to 16 count through left/right, down/up, back/front; from 9 on, y and z trade places.
    code, (right, down, forward) = system - 1, np.eye(3)
    x = right if code & 1 else -right
    if code < 8:
        y, z = -down if code & 2 else down, forward if code & 4 else -forward
    else:
        y, z = -forward if code & 4 else forward, -down if code & 2 else down
    return transformed(scene, Similarity(1.0, np.stack([x, y, z], axis=1) * FLIP, np.zeros(3)), progress)
