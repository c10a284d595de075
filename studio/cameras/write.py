"""Writing cameras in any format that we read them in, but LLFF's."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from device.errors import UserError
from studio.cameras.formats import inria, transforms
from studio.cameras.model import Camera

WriteFormat = Literal["inria", "transforms", "colmap", "colmap-text"]


def format_for(path: Path) -> WriteFormat:
    """A folder, or a name with no extension, is a COLMAP model; `transforms*.json` is nerfstudio's."""
    if path.is_dir() or not path.suffix:
        return "colmap"
    return "transforms" if path.name.lower().startswith("transforms") else "inria"


def write_cameras(cameras: Sequence[Camera], path: Path | str, format: WriteFormat | None = None) -> None:
    """Lenses, splits and the marks of fitted poses are kept in every format."""
    path = Path(path)
    format = format or format_for(path)
    if not cameras:
        raise UserError(f"There are no cameras to write to {path}. Open or add some first.")
    if format == "inria":
        inria.write(cameras, path)
    elif format == "transforms":
        transforms.write(cameras, path)
    else:
        from studio.cameras.formats import colmap_write

        colmap_write.write(cameras, path, binary=format == "colmap")
