"""Damaged and hostile scene files, for the tests and for scripts/fuzz_scenes.py."""

import gzip
import io
import json
import random
import re
import struct
import warnings
import zipfile
from functools import cache

import numpy as np
import zstandard

from device.errors import UserError
from studio.scene.framing import opening_camera
from studio.scene.read import read_scene
from tests import scene_files as build
from tests.scenes import random_scene

_WORDS = (
    b"0 -1 1e99 nan 255 256 4294967295 99999999999999999999 list uchar short double vertex x \xff".split()
)
_VALUES = [None, True, -1, 0, 3, 2**40, 1e308, float("nan"), "", "a\0", [], [[]], {}, [1, 2], {"max": []}]
_FLOATS = [np.float32(value).tobytes() for value in (np.nan, np.inf, -np.inf, 0, 3e38, -3e38, 1e-44)]


@cache
def samples():
    scene = random_scene(12, 1)
    listed = build.ply(scene.take(slice(1))).replace(b"end_h", b"property list uchar int seen\nend_h") + b"\0"
    return {
        "ply": build.ply(scene, comments=["Vertical axis: 0 1 0"]),
        "text ply": build.ply(scene, text=True),
        "ply with a list": listed,
        "reduced": build.reduced(random_scene(8), [2] * 4, half=True),
        "quantised reduced": build.reduced(random_scene(8), [2] * 4, quantised=True),
        "compressed ply": build.compressed_ply(scene),
        "splat": build.splat(scene),
        **{
            f"spz {v}": build.spz(scene, v, extensions=struct.pack("<III", 0xADBE0003, 4, 7))
            for v in (2, 3, 4)
        },
        **{f"sog {v}": build.sog(scene, v) for v in (1, 2, 3)},
    }


def fuzz(kind, seed, folder):
    """Says "read" or "refused". Anything else raises: a warning, or a scene that breaks its promises."""
    path = folder / ("fuzzed.splat" if kind == "splat" else "fuzzed")
    path.write_bytes(_mutated_inside(samples()[kind], random.Random(f"{kind} {seed}")))
    with warnings.catch_warnings(action="error"):
        try:
            scene = read_scene(path)
        except UserError as error:
            assert str(error).startswith(str(path)) and str(error).endswith(".") and len(str(error)) < 600
            return "refused"
        assert len(scene) and {len(array) for array in scene.arrays} == {len(scene)}
        assert all(
            np.isfinite(array).all() for array in (scene.positions, scene.wxyz, scene.sh_dc, scene.sh_rest)
        )
        assert (scene.log_scales < np.inf).all() and scene.wxyz.any(axis=1).all()
        assert not np.isnan(scene.opacity_logits).any()
        assert np.isfinite(opening_camera(scene, 64, 48).world_from_camera.translation).all()
    return "read"


def _mutated_inside(content, rng):
    """Mostly inside the container, since its checksum would otherwise catch everything."""
    if content[:2] == b"\x1f\x8b" and rng.random() < 0.7:
        return gzip.compress(_mutated(gzip.decompress(content), rng))
    if content[:2] == b"PK" and rng.random() < 0.7:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        if rng.random() < 0.5:
            files["meta.json"] = json.dumps(_mutated_json(json.loads(files["meta.json"]), rng))
        else:
            files[rng.choice(list(files))] = _mutated(rng.choice(list(files.values())), rng)
        return build.zipped(files, rng.choice([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED]))
    return _mutated(content, rng)


def _mutated_json(value, rng):
    if not isinstance(value, dict | list) or not value or rng.random() < 0.15:
        return rng.choice(_VALUES)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.15:
        del value[key]
    else:
        value[key] = _mutated_json(value[key], rng)
    return value


def _mutated(content, rng):
    data = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at = rng.randrange(min(len(data), rng.choice([40, 600, 1 << 20, 1 << 20])) + 1)
        match rng.randrange(7):
            case 0:
                data[at : at + 1] = rng.randbytes(1)
            case 1:
                data[at : at + 4] = rng.choice(_FLOATS)
            case 2:
                at = max(0, len(data) - 4 * rng.randrange(1, 100))
                data[at : at + 4] = rng.choice(_FLOATS)
            case 3:
                del data[at : at + rng.choice([1, 32, 1 << 20])]
            case 4 if word := re.compile(rb"[\w.]+").search(data, at):
                data[word.start() : word.end()] = rng.choice(_WORDS)
            case 5 if line := re.compile(rb"\n[^\n]*").search(data, at):
                data[line.start() : line.end()] = line[0] * rng.choice([0, 2])
            case _:
                data[at:at] = rng.randbytes(rng.choice([1, 32]))
    return bytes(data)


def hostile_files():
    """Lying headers and compression bombs, by name, each with words of the refusal that it must get."""
    scene = random_scene(12)
    zeros = gzip.compress(bytes(16 << 20)) * 200  # 3.3 GB in 3 MB
    frames = zstandard.compress(bytes(16 << 20)) * 200
    real = build.spz(random_scene(100_000), zipped=False)
    files = build.sog_files(scene)
    vast = bytearray(build.webp(np.zeros((8, 8, 4), "u1")))
    vast[21:25] = (int.from_bytes(vast[21:25], "little") & ~0xFFFFFFF | 9999 << 14 | 9999).to_bytes(
        4, "little"
    )
    all_vast = {name: bytes(vast) for name in files} | {"meta.json": files["meta.json"]}
    limit = "limit is 100,000,000"

    def header(count, version=3):
        return b"NGSP" + struct.pack("<IIBBBB", version, count, 3, 12, 0, 6 * (version == 4))

    def v4(count):
        contents = b"".join(struct.pack("<QQ", len(frames), count * width) for width in (9, 1, 3, 3, 4, 45))
        return header(count, 4) + struct.pack("<I12x", 32) + contents + frames * 6

    def counted(content, count):
        return re.sub(rb"(vertex|vertex_0|sh|chunk) \d+", rb"\1 %d" % count, content)

    def sog(count, images=files):
        return build.zipped(
            images | {"meta.json": json.dumps(json.loads(files["meta.json"]) | {"count": count})}
        )

    return {
        "ply past the limit": (counted(build.ply(scene), 10**12), limit),
        "lying ply": (counted(build.ply(scene), 99_000_000), "cut short"),
        "lying text ply": (counted(build.ply(scene, text=True), 99_000_000), "cut short"),
        "lying compressed ply": (counted(build.compressed_ply(scene), 99_000_000), "cut short"),
        "lying reduced": (counted(build.reduced(scene, [3] * 4), 99_000_000), "cut short"),
        "endless ply header": (b"ply\n" + b"comment\n" * 4_000_000, "does not end"),
        "spz past the limit": (gzip.compress(header(4_000_000_000)), limit),
        "lying spz": (gzip.compress(header(99_000_000) + real[16:], 1), "200 times"),
        "less lying spz": (gzip.compress(header(1_000_000) + real[16:], 1), "cut short"),
        "gzip bomb": (gzip.compress(header(50_000_000)) + zeros, "200 times"),
        "gzip bomb after a scene": (build.spz(scene) + zeros, "holds more than"),
        "zstd bomb": (v4(50_000_000), "200 times"),
        "zstd bomb in a small scene": (v4(12), "holds more than"),
        "sog past the limit": (sog(10**9), limit),
        "image bomb": (sog(12, all_vast), "10000×10000|no whole WebP"),
        "image bomb with its count": (sog(10**8, all_vast), "200 times"),
        "zip bomb": (build.zipped(files | {"sh0.webp": bytes(64 << 20)}, zipfile.ZIP_DEFLATED), "far larger"),
    }
