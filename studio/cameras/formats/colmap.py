"""Reading a COLMAP model, text or binary: world-to-camera poses with `wxyz` quaternions.

Newer models add rigs and frames, but `images` still holds every image's whole pose. Points are skipped over,
never read, so the time does not depend on them.
"""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
lazy from scipy.spatial.transform import Rotation

from studio.cameras.formats import colmap_lenses, fields
from studio.cameras.limits import MAX_CAMERAS
from studio.cameras.model import Camera, Doubles, Pose
from studio.cameras.names import NameIndex, child

MARKS = "splatscope.json"
"""Beside a model that we wrote: each image's split, and whether its pose was fitted."""

COUNT = struct.Struct("<Q")
LENS = struct.Struct("<IiQQ")  # id, model, width, height
IMAGE = struct.Struct("<I7dI")  # id, wxyz, translation, lens
_POINT_BYTES = 24
_LONGEST_LINE = 4096


def files_of(folder: Path) -> tuple[Path, Path] | None:
    """The model's cameras and images. Binary comes first, as it does for COLMAP."""
    for suffix in ("bin", "txt"):
        lenses, images = child(folder, f"cameras.{suffix}"), child(folder, f"images.{suffix}")
        if lenses and images:
            return lenses, images
    return None


def read(lenses_path: Path, images_path: Path) -> list[Camera]:
    binary = lenses_path.suffix.lower() == ".bin"
    with fields.blaming(lenses_path):
        lenses = dict(_binary_lenses(lenses_path) if binary else _text_lenses(lenses_path))
    with fields.blaming(images_path):
        rows = list(_binary_images(images_path) if binary else _text_images(images_path))
    poses = np.empty((len(rows), 7))
    for pose, (name, values, lens) in zip(poses, rows, strict=True):
        with fields.blaming(f"{images_path}, image {name[:80]!r}"):
            fields.text(name, "name")
            if lens not in lenses:
                raise ValueError(f"its camera, {lens}, is not in {lenses_path.name}")
            pose[:] = fields.numbers(values, "pose", (7,))
            if not pose[:4] @ pose[:4] > 1e-12:
                raise ValueError("its quaternion is zero")
    cameras = [
        replace(lenses[lens], name=name, world_from_camera=Pose(rotation, pose[4:]).inverse())
        for (name, _, lens), rotation, pose in zip(rows, _rotations(poses[:, :4]), poses, strict=True)
    ]
    return _with_marks(cameras, images_path.parent)


def _rotations(wxyz: Doubles) -> Doubles:
    return Rotation.from_quat(wxyz[:, [1, 2, 3, 0]]).as_matrix() if len(wxyz) else np.empty((0, 3, 3))


def _with_marks(cameras: list[Camera], folder: Path) -> list[Camera]:
    if path := child(folder, MARKS):
        marks = fields.read_json(path)
        with fields.blaming(path, "Mend or delete it."):
            fields.record(marks, "it")
            return [replace(c, **fields.read_marks(marks.get(c.name, {}), path)) for c in cameras]
    if path := child(folder, "test.txt"):  # how the 3DGS trainer is told a split
        index = NameIndex(camera.name for camera in cameras)
        with fields.blaming(path):
            test = {at for _, line in _lines(path) for at in index.find(line)}
        return [replace(c, split="test" if at in test else "train") for at, c in enumerate(cameras)]
    return cameras


def _unpack(file: BinaryIO, layout: struct.Struct) -> tuple[Any, ...]:
    data = file.read(layout.size)
    if len(data) < layout.size:
        raise ValueError("the file is cut short")
    return layout.unpack(data)


def _binary_lenses(path: Path) -> Iterator[tuple[int, Camera]]:
    with path.open("rb") as file:
        for _ in range(fields.checked_count(*_unpack(file, COUNT))):
            key, model_id, width, height = _unpack(file, LENS)
            model = colmap_lenses.model_of(model_id)
            parameters = _unpack(file, struct.Struct(f"<{model.parameters}d"))
            yield key, colmap_lenses.to_camera(model, width, height, parameters)


def _binary_images(path: Path) -> Iterator[tuple[str, Sequence[Any], int]]:
    size = path.stat().st_size
    with path.open("rb") as file:
        for _ in range(fields.checked_count(*_unpack(file, COUNT))):
            _, *pose, lens = _unpack(file, IMAGE)
            start = file.tell()
            name = file.read(_LONGEST_LINE).partition(b"\0")[0]
            file.seek(start + len(name) + 1)
            end = _unpack(file, COUNT)[0] * _POINT_BYTES + file.tell()
            if end > size:
                raise ValueError("the file is cut short")
            file.seek(end)
            yield name.decode(errors="surrogateescape"), pose, lens


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """The start of each line that is not a comment, numbered from 1."""
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), ""), 1):
            rest = line
            while rest and not rest.endswith("\n"):
                rest = file.readline(1 << 20)
            if line.strip() and not line.lstrip().startswith("#"):
                yield number, line.strip()


def _text_lenses(path: Path) -> Iterator[tuple[int, Camera]]:
    lines = list(islice(_lines(path), MAX_CAMERAS + 1))
    fields.checked_count(len(lines))
    for number, line in lines:
        with fields.blaming(f"{path}, line {number}"):
            if len(words := line.split()) < 5:
                raise ValueError("it is not `CAMERA_ID MODEL WIDTH HEIGHT PARAMS...`")
            key, model, width, height, *parameters = words
            lens = colmap_lenses.to_camera(colmap_lenses.model_of(model), width, height, parameters)
            yield int(fields.number(key, "CAMERA_ID")), lens


def _text_images(path: Path) -> Iterator[tuple[str, Sequence[Any], int]]:
    """Each image's line is followed by one of points, which editors drop when it is empty."""
    lines, points_may_follow = [], False
    for number, line in _lines(path):
        if points_may_follow := not (points_may_follow and _is_points(line)):
            lines.append((number, line))
            fields.checked_count(len(lines))
    for number, line in lines:
        with fields.blaming(f"{path}, line {number}"):
            if len(words := line.split(maxsplit=9)) < 10:
                raise ValueError("it is not `IMAGE_ID QW QX QY QZ TX TY TZ CAMERA_ID NAME`")
            yield words[9], words[1:8], int(fields.number(words[8], "CAMERA_ID"))


def _is_points(line: str) -> bool:
    words = line.split(maxsplit=12)[:12]
    return len(words) % 3 == 0 and not "".join(words).strip("0123456789.+-eE")
