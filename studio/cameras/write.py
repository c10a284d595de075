"""Writing cameras in any format that we read them in, but LLFF's."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from device.errors import UserError
from studio.cameras.formats import inria, transforms
from studio.cameras.model import Camera
from studio.scene.read import SUFFIXES as SCENE_SUFFIXES
lazy from studio.cameras.formats import colmap_write

WriteFormat = Literal["inria", "transforms", "colmap", "colmap-text"]


def format_for(path: Path) -> WriteFormat:
    """A folder, or a name with no extension, is a COLMAP model; `transforms*.json` is nerfstudio's."""
    if path.is_dir() or not path.suffix:
        return "colmap"
    return "transforms" if path.name.lower().startswith("transforms") else "inria"


def check_destination(path: Path, format: WriteFormat | None = None) -> None:
    """Refuse a place where cameras cannot go. Long work asks before it starts."""
    format = format or format_for(path)
    if path.suffix.lower() in SCENE_SUFFIXES:
        raise UserError(f"{path} names a scene, and no scene file holds cameras. End that name with .json.")
    if format.startswith("colmap"):
        colmap_write.check_folder(path, binary=format == "colmap")
    elif path.is_dir():
        raise UserError(f"{path} is a folder, and these cameras are one file. End its name with .json.")
    elif path.suffix.lower() in (".bin", ".txt", ".npy", ".splatscope"):
        raise UserError(
            f"{path} would hold JSON cameras under another format's name. End it with .json, "
            "or name a folder for a COLMAP model."
        )


def write_cameras(cameras: Sequence[Camera], path: Path | str, format: WriteFormat | None = None) -> None:
    """Lenses, splits and the marks of fitted poses are kept in every format."""
    path = Path(path)
    format = format or format_for(path)
    if not cameras:
        raise UserError(f"There are no cameras to write to {path}. Open or add some first.")
    check_destination(path, format)
    if format == "inria":
        inria.write(cameras, path)
    elif format == "transforms":
        transforms.write(cameras, path)
    else:
        colmap_write.write(cameras, path, binary=format == "colmap")
