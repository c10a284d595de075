"""Checked values out of a camera file. A `ValueError` here says what is wrong; `blaming` adds where."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, get_args

import numpy as np

from device.errors import UserError
from studio.cameras.limits import MAX_CAMERAS, MAX_JSON_BYTES, MAX_SIDE
from studio.cameras.model import Applied, Camera, Distortion, Doubles, Pose, Split
from studio.files import atomic_write, check_version

VERSION = 1
"""Of the keys that we add to other people's formats, under `splatscope`."""

_LARGEST = 1e15
_COEFFICIENTS = {"opencv": 8, "fisheye": 4}


@contextmanager
def blaming(where: object, remedy: str = "Mend it, or export the cameras again.") -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise UserError(f"{where}: {str(error).rstrip('.')}. {remedy}") from error


def read_json(path: Path) -> Any:
    """In any Unicode encoding. Refuses what would unpack to far more than the most cameras need."""
    if path.stat().st_size > MAX_JSON_BYTES:
        raise UserError(f"{path} is larger than {MAX_JSON_BYTES >> 20} MB. Split it into smaller files.")
    data = path.read_bytes()
    per_camera = {b'"img_name"': 1, b'"transform_matrix"': 1, b"[": 8, b"{": 3, b",": 50}
    if any(data.count(mark) > most * MAX_CAMERAS for mark, most in per_camera.items()):
        raise UserError(f"{path} is past the limit of {MAX_CAMERAS:,} cameras. Split it into smaller files.")
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise UserError(
            f"{path} is not valid JSON: {error}. If it was cut short, copy or export it again."
        ) from error


def write_json(path: Path, value: Any) -> None:
    with atomic_write(path) as file:
        file.write(_laid_out(value).encode() + b"\n")


def _laid_out(value: Any) -> str:
    """One line for each key at the top and for each camera, which reads and compares well."""
    if isinstance(value, dict):
        lines = (f"{json.dumps(key)}: {_rows(item)}" for key, item in value.items())
        return "{\n" + ",\n".join(lines) + "\n}"
    return _rows(value)


def _rows(value: Any) -> str:
    if isinstance(value, list) and value:
        return "[\n " + ",\n ".join(json.dumps(row, allow_nan=False) for row in value) + "\n]"
    return json.dumps(value, allow_nan=False)


def record(value: Any, what: str) -> dict[str, Any]:
    """A JSON object, with its keys in lower case and its nulls left out."""
    if not isinstance(value, dict):
        raise ValueError(f"{what} is not a JSON object")
    return {key.strip().lower(): item for key, item in value.items() if item is not None}


def needed(entry: Mapping[str, Any], key: str) -> Any:
    if key not in entry:
        raise ValueError(f"`{key}` is missing")
    return entry[key]


def text(value: Any, what: str) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int) or "\0" in str(value) or value == "":
        raise ValueError(f"`{what}` is not a name")
    return str(value)


def number(value: Any, what: str) -> float:
    try:
        result = math.nan if isinstance(value, bool) else float(value)
    except TypeError, ValueError, OverflowError:
        result = math.nan
    if not abs(result) < _LARGEST:
        raise ValueError(f"`{what}` is {str(value)[:40]!r}, where a finite number is needed")
    return result


def numbers(value: Any, what: str, *shapes: tuple[int, ...]) -> Doubles:
    """An array of one of the shapes, from nested lists or a flat one."""
    try:
        array = np.array(value, dtype=np.float64)
    except TypeError, ValueError, OverflowError:
        array = np.empty(0)
    for shape in shapes:
        if array.shape in (shape, (math.prod(shape),)) and np.abs(array).max() < _LARGEST:
            return array.reshape(shape)
    raise ValueError(f"`{what}` is not {'×'.join(map(str, shapes[0]))} finite numbers")


def checked_count(count: int) -> int:
    if count > MAX_CAMERAS:
        raise ValueError(f"it is past the limit of {MAX_CAMERAS:,} cameras")
    return count


def side(value: Any, what: str) -> int:
    pixels = round(number(value, what))
    if not 1 <= pixels <= MAX_SIDE:
        raise ValueError(f"`{what}` is {pixels:,} pixels, and must be from 1 to {MAX_SIDE:,}")
    return pixels


def focal(value: Any, what: str) -> float:
    length = number(value, what)
    if length < 1e-3:
        raise ValueError(f"the focal length `{what}` is {length:g}, and must be positive")
    return length


def scale(value: Any, what: str) -> float:
    if (factor := number(value, what)) < 1e-12:
        raise ValueError(f"`{what}` is not positive")
    return factor


def pose(rotation: Doubles, translation: Doubles) -> Pose:
    """Rounding and a uniform scale are taken out of the rotation. A mirror stays, for `align` to find."""
    if np.abs(rotation @ rotation.T - np.eye(3)).max() > 1e-9:
        left, scales, right = np.linalg.svd(rotation)
        if not scales[2] > 0.95 * scales[0]:
            raise ValueError("its rotation matrix is stretched or sheared")
        rotation = left @ right
    return Pose(rotation, translation)


def rigid(value: Any, what: str) -> Pose:
    matrix = numbers(value, what, (3, 4), (4, 4))
    return pose(matrix[:3, :3], matrix[:3, 3])


def distortion(model: str, coefficients: Sequence[Any]) -> Distortion | None:
    values = [number(value, "distortion") for value in coefficients]
    count = _COEFFICIENTS.get(model, len(values))
    if len(values) > count:
        raise ValueError(f"the {model} lens has {count} coefficients, not {len(values)}")
    if model == "opencv" and not any(values):
        return None
    return Distortion(model, (*values, *[0.0] * (count - len(values))))


def marks_of(camera: Camera) -> dict[str, Any]:
    """What we know of a camera that no format has a place for."""
    marks: dict[str, Any] = {"version": VERSION, "split": camera.split, "fitted": camera.fitted}
    return {key: value for key, value in marks.items() if value} | applied_keys(camera.applied)


def read_marks(value: Any, where: object) -> dict[str, Any]:
    """The fields of a `Camera` that `marks_of` keeps."""
    marks = record(value, "`splatscope`")
    check_version(where, number(marks.get("version", VERSION), "version"), VERSION)
    split: Any = marks.get("split")
    split = split.lower() if isinstance(split, str) else split
    if split not in (None, *get_args(Split)):
        raise ValueError(f"`split` is {str(split)[:40]!r}, not one of {', '.join(get_args(Split))}")
    return {"split": split, "fitted": bool(marks.get("fitted")), "applied": read_applied(marks)}


def applied_keys(applied: Applied | None) -> dict[str, Any]:
    """Under nerfstudio's names."""
    if applied is None:
        return {}
    matrix = np.column_stack([applied.rigid.rotation, applied.rigid.translation])
    return {"applied_transform": matrix.tolist(), "applied_scale": applied.scale}


def read_applied(values: Mapping[str, Any]) -> Applied | None:
    if "applied_transform" not in values and "applied_scale" not in values:
        return None
    return Applied(
        rigid(values.get("applied_transform", np.eye(4)), "applied_transform"),
        scale(values.get("applied_scale", 1), "applied_scale"),
    )
