"""Saves a scene in the format that its file name asks for."""

from pathlib import Path

from device.errors import UserError
from device.progress import Progress, silent
from studio.files import atomic_write
from studio.scene.formats import ply, spz_write
from studio.scene.limits import BadScene
from studio.scene.model import Scene
from studio.scene.source import unchanged

WRITERS = {".ply": ply.write, ".spz": spz_write.write}


def write_scene(scene: Scene, path: Path | str, progress: Progress = silent) -> tuple[str, ...]:
    """Writes a .ply or an .spz, and returns notes on anything that the format could not hold.

    The file appears whole or not at all, so a scene that is mapped from `path` is not disturbed.
    """
    path = Path(path)
    check_name(path)
    try:
        if not len(scene):
            raise BadScene("was not written: the scene has no splats.")
        with atomic_write(path) as file, unchanged():
            return WRITERS[path.suffix.lower()](scene, file, progress)
    except BadScene as error:
        raise UserError(f"{path} {error}") from None
    except OSError as error:
        raise UserError(
            f"{path} cannot be written: {error.strerror}. Choose another name or folder, or free some space."
        ) from None


def check_name(path: Path) -> None:
    """Other tools take a `.compressed.ply` to be PlayCanvas's format, so that name would mislead them."""
    if path.suffix.lower() not in WRITERS or path.name.lower().endswith(".compressed.ply"):
        raise UserError(f"{path} names a format that Splatscope does not write. Use a plain .ply or .spz.")
