"""transforms.json of nerfstudio, instant-ngp and Blender: camera-to-world, with y up and z back."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from device.errors import UserError
from studio.cameras.formats import fields
from studio.cameras.matching import PhotoFolder
from studio.cameras.model import Applied, Camera, Distortion, Split, applied_to
from studio.cameras.names import child, folded, parts_of
from studio.files import relative_path
lazy from studio.cameras.photos import photo_size

_TURN_YZ = np.diag([1.0, -1.0, -1.0])
_BLENDER_SIZE = (800, 800)
_OPENCV_KEYS = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")
_FISHEYE_KEYS = ("k1", "k2", "k3", "k4")
_PERSPECTIVE = ("opencv", "full_opencv", "pinhole", "simple_pinhole", "radial", "simple_radial")


@dataclass(frozen=True)
class Frame:
    where: str
    path: tuple[str, ...]
    values: Mapping[str, Any]
    """The frame's own keys over those at the top of its file."""
    split: Split | None


def frames_of(document: Any, path: Path) -> list[Frame]:
    with fields.blaming(path):
        top = fields.record(document, "it")
        entries = top.pop("frames", None)
        if not isinstance(entries, list):
            raise ValueError("it has no list of `frames`, so it is not a camera file")
        fields.checked_count(len(entries))
        top = {key: top[key] for key in top.keys() & _KNOWN}
        declared = _declared_splits(top)
    by_file: dict[str, Split] = {"train": "train", "test": "test", "val": "test"}
    whole = by_file.get(path.stem.lower().rpartition("_")[2]) if "_" in path.stem else None
    frames = []
    for index, entry in enumerate(entries):
        where = f"{path}, frame {index + 1}"
        with fields.blaming(where):
            values = top | fields.record(entry, "it")
            name = fields.text(values.get("file_path", f"{index:05}"), "file_path")
            if not parts_of(name):
                raise ValueError("`file_path` is not a name")
        split = declared.get(parts_of(folded(name)), "extra") if declared else whole
        root = ("/",) if name.startswith("/") else ()
        frames.append(Frame(where, root + parts_of(name), values, split))
    return frames


_KNOWN = {
    *("w", "h", "fl_x", "fl_y", "cx", "cy", "camera_angle_x", "camera_angle_y"),
    *("camera_model", "is_fisheye", "distortion_params", "applied_transform", "applied_scale"),
    *("train_filenames", "val_filenames", "test_filenames", *_OPENCV_KEYS),
}


def _declared_splits(top: Mapping[str, Any]) -> dict[tuple[str, ...], Split]:
    held_out = "test_filenames" if top.get("test_filenames") else "val_filenames"
    lists: tuple[tuple[str, Split], ...] = ((held_out, "test"), ("train_filenames", "train"))
    declared: dict[tuple[str, ...], Split] = {}
    for key, split in lists:  # a view in both lists was trained on
        if not isinstance(names := top.get(key, []), list):
            raise ValueError(f"`{key}` is not a list")
        declared |= {parts_of(folded(fields.text(name, key))): split for name in names}
    return declared


def _shared_folder(frames: Sequence[Frame]) -> tuple[str, ...]:
    folders = [frame.path[:-1] for frame in frames]
    first, last = min(folders, default=()), max(folders, default=())
    return first[: next((at for at, part in enumerate(first) if part != last[at]), len(first))]


def photo_folder(frames: Sequence[Frame], beside: Path) -> Path | None:
    """The folder that holds every frame's photo."""
    shared = _shared_folder(frames)
    folder = child(beside, *shared) if shared != ("/",) else None
    return folder if folder and folder.is_dir() else None


def to_cameras(frames: Sequence[Frame], photos: PhotoFolder) -> list[Camera]:
    """Named by their paths inside `photo_folder`. A frame that gives no size has its photo's."""
    shared = len(_shared_folder(frames))
    names = ["/".join(frame.path[shared:]) for frame in frames]
    sizes = {}
    for frame, name in zip(frames, names, strict=True):
        if not ("w" in frame.values and "h" in frame.values) and (found := photos.find(name)):
            try:
                sizes[name] = photo_size(found[0])
            except UserError:
                continue  # said when the photo is needed
    usual = next(iter(sizes.values()), _BLENDER_SIZE)
    cameras: list[Camera] = []
    for frame, name in zip(frames, names, strict=True):
        with fields.blaming(frame.where):
            applied = cameras[0].applied if cameras else fields.read_applied(frame.values)
            cameras.append(_camera(frame, name, sizes.get(name, usual), applied))
    return cameras


def _camera(frame: Frame, name: str, size: tuple[int, int], applied: Applied | None) -> Camera:
    values = frame.values
    matrix = fields.numbers(fields.needed(values, "transform_matrix"), "transform_matrix", (4, 4), (3, 4))
    if len(matrix) == 4 and np.abs(matrix[3, :3]).max() > 1e-6:
        raise ValueError("the last row of `transform_matrix` is not 0 0 0 1: it may be stored by columns")
    width, height = fields.side(values.get("w", size[0]), "w"), fields.side(values.get("h", size[1]), "h")
    fx, fy = _focal(values, "x", width), _focal(values, "y", height)
    if not (either := fx or fy):
        raise ValueError("it has neither `fl_x` nor `camera_angle_x`")
    marks = fields.read_marks(values.get("splatscope", {}), frame.where)
    return Camera(
        name=name,
        world_from_camera=fields.pose(matrix[:3, :3] @ _TURN_YZ, matrix[:3, 3]),
        fx=fx or either,
        fy=fy or either,
        cx=fields.number(values.get("cx", width / 2), "cx"),
        cy=fields.number(values.get("cy", height / 2), "cy"),
        width=width,
        height=height,
        distortion=_distortion(values),
        split=marks["split"] or frame.split,
        fitted=marks["fitted"],
        applied=applied,
    )


def _focal(values: Mapping[str, Any], axis: str, side: int) -> float | None:
    if (key := f"fl_{axis}") in values:
        return fields.focal(values[key], key)
    if (key := f"camera_angle_{axis}") not in values:
        return None
    if not 1e-6 < (angle := fields.number(values[key], key)) < math.pi:
        raise ValueError(f"`{key}` is {angle:g}, and must be in radians, between 0 and π")
    return side / 2 / math.tan(angle / 2)


def _distortion(values: Mapping[str, Any]) -> Distortion | None:
    model = fields.text(values.get("camera_model", "opencv"), "camera_model").lower()
    if "distortion_params" in values:
        listed = fields.numbers(values["distortion_params"], "distortion_params", (6,))
        values = {**values, **dict(zip((*_FISHEYE_KEYS, "p1", "p2"), listed, strict=True))}
    if model == "opencv_fisheye" or values.get("is_fisheye"):
        return fields.distortion("fisheye", [values.get(key, 0) for key in _FISHEYE_KEYS])
    if model not in _PERSPECTIVE:
        raise ValueError(f"the camera model {model.upper()[:40]} is not a perspective or OpenCV fisheye one")
    lens = fields.distortion("opencv", [values.get(key, 0) for key in _OPENCV_KEYS])
    if lens and lens.coefficients[5] and model != "full_opencv":
        return Distortion("four-term radial", lens.coefficients)  # nerfstudio's k4 is not OpenCV's
    return lens


def write(cameras: Sequence[Camera], path: Path) -> None:
    lenses = [_lens_keys(camera) for camera in cameras]
    if len({lens["camera_model"] for lens in lenses} - {"FULL_OPENCV"}) > 1:
        raise UserError(f"{path} cannot hold fisheye and other lenses together. Write COLMAP instead.")
    shared = all(lens == lenses[0] for lens in lenses)
    beside = next((camera.photo for camera in cameras if camera.photo), None)
    document: dict[str, Any] = dict(lenses[0]) if shared else {"camera_model": lenses[0]["camera_model"]}
    document |= fields.applied_keys(applied_to(cameras))
    frames = []
    for camera, lens in zip(cameras, lenses, strict=True):
        matrix = np.eye(4)
        matrix[:3, :3] = camera.world_from_camera.rotation @ _TURN_YZ
        matrix[:3, 3] = camera.world_from_camera.translation
        photo = camera.photo or (beside and beside.parent / parts_of(camera.name)[-1])
        frame = {
            "file_path": relative_path(photo, path.parent) if photo else f"images/{camera.name}",
            "transform_matrix": matrix.tolist(),
            "splatscope": fields.marks_of(replace(camera, applied=None)),
        }
        frames.append(frame if shared else frame | lens)
    if any(camera.split == "test" for camera in cameras):
        for key, split in (("train", "train"), ("val", "test"), ("test", "test")):
            chosen = (frame for frame, camera in zip(frames, cameras, strict=True) if camera.split == split)
            document[f"{key}_filenames"] = [frame["file_path"] for frame in chosen]
    fields.write_json(path, document | {"frames": frames})


def _lens_keys(camera: Camera) -> dict[str, Any]:
    lens = camera.distortion or Distortion("opencv", (0.0,) * 8)
    if lens.model == "fisheye":
        model, terms = "OPENCV_FISHEYE", dict(zip(_FISHEYE_KEYS, lens.coefficients, strict=True))
    elif lens.model == "opencv":
        model = "FULL_OPENCV" if any(lens.coefficients[5:]) else "OPENCV"
        terms = {key: value for key, value in zip(_OPENCV_KEYS, lens.coefficients, strict=True) if value}
    else:
        raise UserError(f"transforms.json cannot hold the {lens.model} lens of {camera.name}. Write COLMAP.")
    return {
        "camera_model": model,
        "camera_angle_x": 2 * math.atan(camera.width / 2 / camera.fx),
        "fl_x": float(camera.fx),
        "fl_y": float(camera.fy),
        "cx": float(camera.cx),
        "cy": float(camera.cy),
        "w": int(camera.width),
        "h": int(camera.height),
        **terms,
    }
