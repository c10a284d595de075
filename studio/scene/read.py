"""Opens a scene file of any kind, recognised by its content."""

from pathlib import Path

from device.errors import UserError
from device.progress import Progress, silent
from studio.scene.formats import ply, ply_file
from studio.scene.limits import BadScene
from studio.scene.model import Scene
from studio.scene.source import SceneFile

SUFFIXES = (".ply", ".spz", ".sog", ".splat")


def read_scene(path: Path | str, progress: Progress = silent) -> Scene:
    """Raises `UserError`, with the cause and the remedy, for anything that is not a whole scene."""
    path = Path(path)
    try:
        file = SceneFile(path)
        if not ply_file.MAGIC.match(file.data[:64]):
            raise BadScene("is not a splat scene. Open a .ply, .spz, .sog or .splat file.")
        scene = ply.read(ply_file.PlyFile(file), progress)
    except BadScene as error:
        raise UserError(f"{path} {error}") from None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    object.__setattr__(scene, "source", file.source)
    return scene


def looks_like_scene(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES
