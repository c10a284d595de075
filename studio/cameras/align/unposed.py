"""A first camera for a photo that has none: its name, lens and split, with no pose yet."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from device.errors import UserError
from studio.cameras.model import Camera, Pose
from studio.cameras.names import NameIndex, find_camera, is_photo_name, listed, parts_of
from studio.cameras.photos import photo_size
from studio.cameras.splits import split_of_added


def camera_for(photo: Path, cameras: Sequence[Camera], taken: Container[str]) -> tuple[Camera, bool]:
    """The camera, and whether its lens is known: it is if all cameras of the photo's shape share one."""
    width, height = photo_size(photo)
    beside = next((c for c in cameras if c.photo and c.photo.parent == photo.parent), None)
    name = photo.stem if beside and not is_photo_name(beside.name) else photo.name
    name = "/".join((*parts_of(beside.name)[:-1], name)) if beside else name
    while name in taken:
        name += " (placed)"
    alike = [c for c in cameras if abs(c.width * height / (c.height * width) - 1) < 0.01]
    origin = Pose(np.eye(3), np.zeros(3))
    focal = 0.85 * max(width, height)
    lens = alike[0] if alike else Camera(name, origin, focal, focal, width / 2, height / 2, width, height)
    focals = [camera.fx / camera.width for camera in alike]
    split = split_of_added(name, cameras)
    camera = replace(lens, name=name, world_from_camera=origin, photo=photo, split=split, fitted=True)
    return camera, bool(focals) and max(focals) < 1.001 * min(focals)


def choose(
    cameras: Sequence[Camera], unposed: Sequence[Path], names: Iterable[str]
) -> tuple[list[str], tuple[Path, ...]]:
    """Sort the names that a user gave into those of cameras, and photos that have none."""
    posed, photos = NameIndex(c.name for c in cameras), NameIndex(path.as_posix() for path in unposed)
    views, chosen = [], []
    for name in names:
        found = [] if posed.find(name) else [unposed[at] for at in photos.find(name)]
        if len(found) > 1:
            raise UserError(
                f"The name {name!r} fits several photos: {listed(map(str, found))}. Give one in full."
            )
        chosen += found
        views += [] if found else [find_camera(cameras, name).name]
    return views, tuple(dict.fromkeys(chosen))
