"""Scene files as other tools write them, built from each format's specification and none of our code."""

import gzip
import io
import json
import struct
import zipfile
from dataclasses import replace

import numpy as np
import zstandard
from PIL import Image
from plyfile import PlyData, PlyElement

C0 = 0.5 / np.sqrt(np.pi)
# The sign of each harmonic under (x, y, z) -> (x, -y, -z): odd in y and z together.
SPZ_SIGNS = np.array([-1, -1, 1, -1, 1, 1, -1, 1, -1, 1, -1, -1, 1, -1, 1])


def properties(scene):
    """A standard .ply's columns, by name."""
    groups = {
        "f_dc": scene.sh_dc,
        "f_rest": scene.sh_rest.reshape(len(scene), -1),
        "scale": scene.log_scales,
        "rot": scene.wxyz,
    }
    named = {key: {f"{key}_{i}": c.copy() for i, c in enumerate(table.T)} for key, table in groups.items()}
    first = dict(zip("xyz", scene.positions.T.copy(), strict=True)) | named["f_dc"] | named["f_rest"]
    return first | {"opacity": scene.opacity_logits.copy()} | named["scale"] | named["rot"]


def ply_of(elements, **options):
    """`elements` maps each element's name to its columns."""
    described = [
        PlyElement.describe(
            np.rec.fromarrays(list(columns.values()), names=list(columns)).view(np.ndarray), name
        )
        for name, columns in elements.items()
    ]
    file = io.BytesIO()
    PlyData(described, **options).write(file)
    return file.getvalue()


def ply(scene, **options):
    return ply_of({"vertex": properties(scene)}, **options)


def reduced(scene, counts, quantised=False, half=False):
    """The first `counts[0]` splats keep degree 0, the next degree 1, and so on."""

    def stored(values):
        return values.astype(np.float16).view(np.int16) if half else values.astype(np.float32)

    codebooks = {"features_dc": np.linspace(-4, 4, 256), "opacity": np.linspace(-6, 7, 256)}
    codebooks |= {f"features_rest_{i}": np.linspace(-0.5 - i / 50, 0.5 + i / 20, 256) for i in range(15)}
    codebooks |= {"scaling": np.linspace(-8, 1, 256), "rotation_re": np.linspace(-1.3, 1, 256)}
    codebooks |= {"rotation_im": np.linspace(-1, 1.2, 256)}
    elements = {}
    for degree, (count, end) in enumerate(zip(counts, np.cumsum(counts), strict=True)):
        kept = (degree + 1) ** 2 - 1
        cut = replace(scene, sh_rest=scene.sh_rest[:, :, :kept], wxyz=unit(scene.wxyz))
        columns = {name: values[end - count : end] for name, values in properties(cut).items()}
        for name, values in columns.items():
            kind, _, number = name.rpartition("_")
            book = {"f_dc": "features_dc", "scale": "scaling", "": "opacity", "rot": "rotation_im"}.get(kind)
            book = "rotation_re" if name == "rot_0" else book or f"features_rest_{int(number) % kept}"
            coded = quantised and name not in "xyz"
            columns[name] = (
                _steps(values, *codebooks[book][[0, -1]], 255).astype("u1") if coded else stored(values)
            )
        elements[f"vertex_{degree}"] = columns
    if quantised:
        elements["codebook_centers"] = {name: stored(values) for name, values in codebooks.items()}
    return ply_of(elements)


def compressed_ply(scene, colour_ranges=True):
    blocks = np.arange(0, len(scene), 256)
    chunk, vertex = {}, {}

    def ranged(values, names, most):
        low, high = np.minimum.reduceat(values, blocks), np.maximum.reduceat(values, blocks)
        for end, table in (("min", low), ("max", high)):
            chunk.update(
                {f"{end}_{n}": column for n, column in zip(names, table.T.astype("f4"), strict=True)}
            )
        own = np.arange(len(scene)) // 256
        return _steps(values, low[own], high[own], np.array(most))

    vertex["packed_position"] = ranged(scene.positions, "xyz", [2047, 1023, 2047]) @ [1 << 21, 1 << 11, 1]
    largest, others = _smallest_three(scene.wxyz)
    vertex["packed_rotation"] = largest << 30 | _steps(others, -(0.5**0.5), 0.5**0.5, 1023) @ [
        1 << 20,
        1 << 10,
        1,
    ]
    scales = ranged(scene.log_scales, ["scale_x", "scale_y", "scale_z"], [2047, 1023, 2047])
    vertex["packed_scale"] = scales @ [1 << 21, 1 << 11, 1]
    colours = 0.5 + C0 * scene.sh_dc
    colours = ranged(colours, "rgb", 255) if colour_ranges else _steps(colours, 0, 1, 255)
    vertex["packed_color"] = colours @ [1 << 24, 1 << 16, 1 << 8] | _steps(scene.opacities, 0, 1, 255)
    elements = {"chunk": chunk, "vertex": {name: words.astype("u4") for name, words in vertex.items()}}
    if scene.sh_degree:
        codes = ((scene.sh_rest.reshape(len(scene), -1) / 8 + 0.5) * 256).clip(0, 255).astype("u1")
        elements["sh"] = {f"f_rest_{i}": column for i, column in enumerate(codes.T)}
    return ply_of(elements, byte_order="<")


def splat(scene):
    records = np.zeros(len(scene), [("floats", "<f4", 6), ("rgba", "u1", 4), ("rotation", "u1", 4)])
    records["floats"] = np.c_[scene.positions, np.exp(scene.log_scales)]
    records["rgba"] = _steps(np.c_[0.5 + C0 * scene.sh_dc, scene.opacities], 0, 1, 255)
    records["rotation"] = _steps(unit(scene.wxyz), -1, 127 / 128, 255)
    return records.tobytes()


def spz(scene, version=3, zipped=True, extensions=b"", fourth_band=False, flip=True):
    """Without `flip`, the numbers are stored in the scene's own axes."""
    signs = np.array([1, -1, -1]) if flip else np.ones(3)
    xyzw = unit(scene.wxyz)[:, [1, 2, 3, 0]] * [*signs, 1]
    if version == 2:
        rotations = _steps(xyzw[:, :3] * np.sign(xyzw[:, 3:]), -1, 1, 255).astype("u1")
    else:
        largest, others = _smallest_three(xyzw)
        fields = _steps(abs(others), 0, 0.5**0.5, 511) | (others < 0) << 9
        rotations = (largest << 30 | fields @ [1 << 20, 1 << 10, 1]).astype("<u4")
    rest = scene.sh_rest * (SPZ_SIGNS[: scene.sh_rest.shape[2]].astype("f4") if flip else 1)
    rest = np.pad(rest, ((0, 0), (0, 0), (0, 9 * fourth_band)), constant_values=0.5)
    streams = [
        np.rint(scene.positions * signs * 4096).astype("<i4").view("u1").reshape(-1, 4)[:, :3],
        _steps(scene.opacities, 0, 1, 255).astype("u1"),
        _steps(scene.sh_dc, -0.5 / 0.15, 0.5 / 0.15, 255).astype("u1"),
        _steps(scene.log_scales, -10, 255 / 16 - 10, 255).astype("u1"),
        rotations,
        np.rint(rest.transpose(0, 2, 1) * 128 + 128).clip(0, 255).astype("u1"),
    ]
    streams = [stream.tobytes() for stream in streams if stream.size]
    flags = scene.antialiased | bool(extensions) << 1
    header = b"NGSP" + struct.pack("<IIBBB", version, len(scene), scene.sh_degree + fourth_band, 12, flags)
    if version != 4:
        whole = b"".join([header, b"\0", *streams, extensions])
        return gzip.compress(whole, 6, mtime=0) if zipped else whole
    packed = [zstandard.compress(stream) for stream in streams]
    contents = [struct.pack("<QQ", len(p), len(s)) for p, s in zip(packed, streams, strict=True)]
    rest_of_header = struct.pack("<BI12x", len(streams), 32 + len(extensions))
    return b"".join([header, rest_of_header, extensions, *contents, *packed])


def sog_files(scene, version=2, **extra):
    """By name. The SH palette is the splats' own; past 65,536 of them, each takes an entry at random."""
    count, width = len(scene), int(np.ceil(len(scene) ** 0.5))
    files = {}
    meta = {} if version == 1 else {"version": version, "count": count}

    def put(key, names, tables, width=width, **entries):
        for name, table in zip(names, tables, strict=True):
            pixels = np.full((-(-len(table) // width) * width, 4), 255, "u1")
            pixels[: len(table), : table.shape[1]] = table
            files[f"{name}.webp"] = webp(pixels.reshape(-1, width, 4))
        entry = meta.setdefault(key, {"files": []})
        entry.update(entries, files=entry["files"] + [f"{name}.webp" for name in names])

    def coded(values, per_column=True):
        axis = 0 if version == 1 and per_column else None
        low, high = values.min(axis), values.max(axis)
        ends = {"mins": low.tolist(), "maxs": high.tolist()}
        return _steps(values, low, high, 255), ends if version == 1 else {
            "codebook": np.linspace(low, high, 256).tolist()
        }

    logs = np.sign(scene.positions) * np.log1p(abs(scene.positions))
    steps = _steps(logs, logs.min(0), logs.max(0), 65535)
    ends = {"mins": logs.min(0).tolist(), "maxs": logs.max(0).tolist()}
    put("means", ["means_l", "means_u"], [steps & 255, steps >> 8], shape=[count, 3], **ends)
    codes, entries = coded(scene.log_scales)
    put("scales", ["scales"], [codes], **entries)
    if version == 3:
        q = unit(scene.wxyz) * np.sign(scene.wxyz[:, :1])
        put("quats", ["quats"], [np.rint(unit(q[:, 1:]) * np.arccos(q[:, :1]) * (254 / np.pi) + 128)])
    else:
        largest, others = _smallest_three(scene.wxyz)
        put("quats", ["quats"], [np.c_[_steps(others, -(0.5**0.5), 0.5**0.5, 255), 252 + largest]])
    codes, entries = coded(np.c_[scene.sh_dc, scene.opacity_logits] if version == 1 else scene.sh_dc)
    alphas = np.rint(204 * np.sqrt(scene.opacities) if version == 3 else 255 * scene.opacities)
    put("sh0", ["sh0"], [codes if version == 1 else np.c_[codes, alphas]], **entries)
    if scene.sh_degree:
        codes, entries = coded(scene.sh_rest[:65536].transpose(0, 2, 1).reshape(-1, 3), per_column=False)
        entries |= {"count": min(count, 65536), "bands": scene.sh_degree}
        put("shN", ["shN_centroids"], [codes], 64 * scene.sh_rest.shape[2], **entries)
        labels = np.arange(count) if count <= 65536 else np.random.default_rng(0).integers(65536, size=count)
        put("shN", ["shN_labels"], [np.c_[labels & 255, labels >> 8, 0 * labels]])
    return {"meta.json": json.dumps(meta | extra).encode(), **files}


def sog(scene, version=2, **extra):
    return zipped(sog_files(scene, version, **extra))


def zipped(files, method=zipfile.ZIP_STORED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return file.getvalue()


def webp(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "WEBP", lossless=True, exact=True, method=1, quality=20)
    return file.getvalue()


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _steps(values, low, high, most):
    return np.rint(((values - low) / np.maximum(high - low, 1e-20)).clip(0, 1) * most).astype(np.int64)


def _smallest_three(quaternions):
    quaternions = unit(quaternions)
    is_largest = np.arange(4) == abs(quaternions).argmax(axis=1)[:, None]
    signed = quaternions * np.sign(quaternions[is_largest])[:, None]
    return is_largest.argmax(axis=1), signed[~is_largest].reshape(-1, 3)
