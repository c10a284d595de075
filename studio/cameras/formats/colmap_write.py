"""Writing a COLMAP model with no points, text or binary."""

import struct
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from device.errors import UserError
from studio.cameras.formats import colmap_lenses, fields
from studio.cameras.formats.colmap import COUNT, IMAGE, LENS, MARKS
from studio.cameras.model import Camera
from studio.cameras.names import child, parts_of
from studio.files import atomic_write


def write(cameras: Sequence[Camera], folder: Path, binary: bool) -> None:
    """Into a folder that has passed `check_folder`."""
    suffix = "bin" if binary else "txt"
    lenses = [colmap_lenses.from_camera(camera) for camera in cameras]
    ids = {lens: key for key, lens in enumerate(dict.fromkeys(lenses), 1)}
    names = [_name(camera) for camera in cameras]
    images = [
        (key, _pose(camera), ids[lens], name)
        for key, (camera, lens, name) in enumerate(zip(cameras, lenses, names, strict=True), 1)
    ]
    if binary:
        lens_rows = [COUNT.pack(len(ids))]
        for (model, width, height, parameters), key in ids.items():
            lens_rows.append(LENS.pack(key, colmap_lenses.MODELS.index(model), width, height))
            lens_rows.append(struct.pack(f"<{len(parameters)}d", *parameters))
        image_rows = [COUNT.pack(len(images))]
        for key, pose, lens_id, name in images:
            image_rows.append(IMAGE.pack(key, *pose, lens_id) + _bytes(name) + b"\0" + COUNT.pack(0))
        point_rows = [COUNT.pack(0)]
    else:
        lens_rows = [_line("# CAMERA_ID MODEL WIDTH HEIGHT PARAMS...")]
        lens_rows += [_line(key, model.name, w, h, *rest) for (model, w, h, rest), key in ids.items()]
        image_rows = [_line("# IMAGE_ID QW QX QY QZ TX TY TZ CAMERA_ID NAME, then a line of points")]
        image_rows += [_line(key, *pose, lens_id, name) + b"\n" for key, pose, lens_id, name in images]
        point_rows = [_line("# No points")]
    folder.mkdir(exist_ok=True)
    fields.write_json(folder / MARKS, dict(zip(names, map(fields.marks_of, cameras), strict=True)))
    for stem, rows in (("cameras", lens_rows), ("images", image_rows), ("points3D", point_rows)):
        with atomic_write(folder / f"{stem}.{suffix}") as file:
            file.writelines(rows)


def check_folder(folder: Path, binary: bool) -> None:
    """Only a model of our own is replaced: any other has points, which would be lost."""
    if folder.is_file():
        raise UserError(f"{folder} is a file, and a COLMAP model is a folder. Choose another name.")
    kept = {"bin", "txt"} - ({"bin" if binary else "txt"} if child(folder, MARKS) else set())
    stems = ("cameras", "images", "points3D")
    if any(child(folder, f"{stem}.{other}") for stem in stems for other in kept):
        raise UserError(f"{folder} already holds a COLMAP model. Choose an empty folder.")


def _name(camera: Camera) -> str:
    """COLMAP names an image by its file."""
    if "\n" in camera.name or "\r" in camera.name:
        raise UserError(f"COLMAP cannot hold the name {camera.name!r}. Rename the camera.")
    return "/".join((*parts_of(camera.name)[:-1], camera.photo.name)) if camera.photo else camera.name


def _pose(camera: Camera) -> list[float]:
    camera_from_world = camera.world_from_camera.inverse()
    if np.linalg.det(camera_from_world.rotation) < 0:
        raise UserError(f"The pose of {camera.name} is mirrored, which COLMAP cannot hold. Align it first.")
    x, y, z, w = Rotation.from_matrix(camera_from_world.rotation).as_quat(canonical=True).tolist()
    return [w, x, y, z, *camera_from_world.translation.tolist()]


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _line(*words: object) -> bytes:
    return _bytes(" ".join(map(str, words)) + "\n")
