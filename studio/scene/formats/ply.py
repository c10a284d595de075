"""The .ply that trainers write: one `vertex` element, with a property for each number of a splat."""

import re
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from device.progress import Progress
from studio.scene.chunks import map_chunks, slices
from studio.scene.formats.decoding import DISCS, OPACITY_CUT, SH_CUT, dc_from_colour, logit
from studio.scene.formats.ply_file import PlyFile, Records
from studio.scene.limits import BadScene, check_count
from studio.scene.model import Floats, Scene, Vector
from studio.scene.sh import COEFFICIENTS
from studio.scene.validity import drop_undrawable

POSITION = ["x", "y", "z"]
DC = ["f_dc_0", "f_dc_1", "f_dc_2"]
SCALE = ["scale_0", "scale_1", "scale_2"]
ROTATION = ["rot_0", "rot_1", "rot_2", "rot_3"]
RGB = ["red", "green", "blue"]

# Brush's words for them.
_VERTICAL_AXES: dict[str, Vector] = {"x": (1.0, 0.0, 0.0), "y": (0.0, -1.0, 0.0), "z": (0.0, 0.0, -1.0)}


def read(ply: PlyFile, progress: Progress) -> Scene:
    names = _splat_properties(ply)
    rest, notes = rest_names(names)
    check_count(ply.elements["vertex"].count)
    records = ply.read(["vertex"], progress)["vertex"]

    def floats(wanted: list[str]) -> Floats:
        view = _view(records, wanted)
        if view is not None:
            return view
        table = np.empty((len(records), len(wanted)), np.float32)

        def convert(part: slice) -> None:
            ply.file.check()
            with np.errstate(over="ignore", invalid="ignore"):
                table[part] = columns(records[part], wanted)

        map_chunks(convert, len(records), progress, "Reading", rows=4096)
        return table

    if "scale_2" in names:
        log_scales = floats(SCALE)
    else:
        log_scales = np.full((len(records), 3), -np.inf, np.float32)
        log_scales[:, :2] = floats(SCALE[:2])
        notes += (DISCS,)
    if "opacity_linear" in names:
        opacities = floats(["opacity_linear"])[:, 0]
        logits = logit(opacities)
        notes += (OPACITY_CUT,) * bool((opacities > 1).any())
    else:
        logits = floats(["opacity"])[:, 0]
    scene = Scene(
        positions=floats(POSITION),
        log_scales=log_scales,
        wxyz=floats(ROTATION),
        opacity_logits=logits,
        sh_dc=floats(DC) if set(DC) <= set(names) else _dc_from_rgb(floats(RGB), records.dtype["red"]),
        sh_rest=floats(rest).reshape(len(records), 3, len(rest) // 3),
        notes=notes,
    )
    if ply.file.mapped and any(np.may_share_memory(array, records) for array in scene.arrays):
        scene = replace(scene, mapping=ply.file)
    whole = _view(records, list(names))
    return drop_undrawable(with_comments(scene, ply), progress, whole if set(DC) <= set(names) else None)


def _splat_properties(ply: PlyFile) -> tuple[str, ...]:
    """The names of the vertices' properties, once they are known to make splats."""
    remedy = "Open the scene that a splat trainer made from it, such as its point_cloud.ply."
    names = ply.elements["vertex"].names if "vertex" in ply.elements else ()
    if not names:
        raise BadScene("is a PLY file with no vertices, so it holds no splats. Open a trained splat scene.")
    if not {*SCALE, *ROTATION} & set(names):
        mesh = any(name in ply.elements and ply.elements[name].count for name in ("face", "tristrips"))
        kind = "a mesh" if mesh else "a point cloud"
        raise BadScene(f"is {kind}, not a splat scene: its vertices have no scale or rotation. {remedy}")
    colour = RGB if set(RGB) <= set(names) else DC
    opacity = "opacity_linear" if "opacity_linear" in names else "opacity"
    require(names, [*POSITION, *colour, opacity, *SCALE[:2], *ROTATION])
    return names


def require(names: tuple[str, ...], needed: list[str]) -> None:
    if missing := [name for name in needed if name not in names]:
        raise BadScene(f"lacks the splat properties {', '.join(missing)}. Export it as a standard 3DGS .ply.")


def rest_names(names: tuple[str, ...]) -> tuple[list[str], tuple[str, ...]]:
    """The `f_rest` properties up to degree 3, channel by channel, and a note if there were more."""
    count = sum(bool(re.fullmatch(r"f_rest_\d+", name)) for name in names)
    stride = count // 3
    whole_bands = count % 3 == 0 and round((stride + 1) ** 0.5) ** 2 == stride + 1
    if not whole_bands or not {f"f_rest_{i}" for i in range(count)} <= set(names):
        raise BadScene(
            f"has {count} f_rest properties, where spherical harmonics need 0, 9, 24 or 45, numbered from 0. "
            "Export it as a standard 3DGS .ply."
        )
    kept = min(stride, COEFFICIENTS[-1])
    wanted = [f"f_rest_{channel * stride + i}" for channel in range(3) for i in range(kept)]
    return wanted, (SH_CUT,) * (kept < stride)


def columns(records: Records, names: list[str]) -> NDArray[Any]:
    """The named properties as an (n, len(names)) table, in a type that holds them all."""
    fields = _fields(records, names)
    kind = fields[0][0]
    first = min(field[1] for field in fields)
    steps, gaps = np.divmod([field[1] - first for field in fields], kind.itemsize)
    if gaps.any() or any(field[0] != kind for field in fields):
        return np.stack([records[name] for name in names], axis=1)
    shape, strides = (len(records), steps.max() + 1), (records.itemsize, kind.itemsize)
    span = np.ndarray(shape, kind, records, first, strides)
    return span if np.array_equal(steps, range(len(names))) else span.take(steps, axis=1)


def _fields(records: Records, names: list[str]) -> list[Any]:
    """The type and the offset of each."""
    assert records.dtype.fields is not None
    return [records.dtype.fields[name] for name in names]


def _view(records: Records, names: list[str]) -> Floats | None:
    """The properties with no copy made, if they are adjacent native floats."""
    fields = _fields(records, names)
    first = fields[0][1] if fields else 0
    if any(field[:2] != (np.float32, first + 4 * i) for i, field in enumerate(fields)):
        return None
    return np.ndarray((len(records), len(names)), np.float32, records, first, (records.itemsize, 4))


def _dc_from_rgb(rgb: Floats, stored: np.dtype) -> Floats:
    """The header does not say what white is in a float or a wide integer, so the values must."""
    bright = np.quantile(np.nan_to_num(rgb[:: len(rgb) // 4096 + 1]), 0.95, method="lower")
    white = 1 if stored.kind == "f" and bright < 4 else 255 if bright < 1024 else 65535
    return dc_from_colour(rgb / np.float32(white))


def with_comments(scene: Scene, ply: PlyFile) -> Scene:
    """The scene, with what the header's comments say about drawing it."""
    for comment in ply.comments:
        if re.fullmatch(r"splatrendermode: ?mip|(postshot\.)?anti_?alias(ed|ing)[ :=]+(1|true)", comment):
            scene = replace(scene, antialiased=True)
        elif comment == "splatrendermode: 2dgs" and DISCS not in scene.notes:
            scene = replace(scene, notes=(*scene.notes, DISCS))
        elif comment.startswith("vertical axis:"):
            scene = replace(scene, up=_vertical_axis(comment.partition(":")[2].strip()))
    return scene


def _vertical_axis(text: str) -> Vector | None:
    try:
        x, y, z = _VERTICAL_AXES.get(text) or map(float, re.split(r"[\s,]+", text.strip("[]() ")))
    except ValueError:
        return None
    return (x, y, z) if 1e-6 < abs(x) + abs(y) + abs(z) < 1e6 else None


def write(scene: Scene, file: BinaryIO, progress: Progress) -> tuple[str, ...]:
    """In the original trainer's order, its unused normals included: some viewers count on both."""
    rest = [f"f_rest_{i}" for i in range(3 * COEFFICIENTS[scene.sh_degree])]
    names = [*POSITION, "nx", "ny", "nz", *DC, *rest, "opacity", *SCALE, *ROTATION]
    lines = ["ply", "format binary_little_endian 1.0"]
    if scene.antialiased:
        lines.append("comment SplatRenderMode: mip")
    if scene.up is not None:
        lines.append("comment Vertical axis: " + " ".join(str(float(value)) for value in scene.up))
    lines += [f"element vertex {len(scene)}", *(f"property float {name}" for name in names), "end_header\n"]
    file.write("\n".join(lines).encode())
    for part in slices(len(scene)):
        s = scene.take(part)
        flat_rest = s.sh_rest.reshape(len(s), len(rest))
        table = (s.positions, np.zeros_like(s.positions), s.sh_dc, flat_rest, s.opacity_logits[:, None])
        file.write(np.concatenate((*table, s.log_scales, s.wxyz), axis=1, dtype="<f4").data)
        progress("Writing", part.stop / len(scene))
    return ()
