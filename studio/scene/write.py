"""Saves a scene in the format that its file name asks for."""

from pathlib import Path

from device.errors import UserError
from device.progress import Progress, silent
from studio.files import atomic_write
from studio.scene.formats import ply
from studio.scene.model import Scene

WRITERS = {".ply": ply.write}


def write_scene(scene: Scene, path: Path | str, progress: Progress = silent) -> None:
    path = Path(path)
    if path.suffix.lower() not in WRITERS:
        raise UserError(f"{path} names no format that can be written. End the name with .ply or .spz.")
    with atomic_write(path) as file:
        WRITERS[path.suffix.lower()](scene, file, progress)
