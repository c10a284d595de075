"""Opens a path that may hold either a scene or cameras."""

from pathlib import Path

from device.errors import UserError
from studio.cameras.read import CameraFile, is_camera_file, read_camera_file
from studio.project.discover import find_scene
from studio.project.file import SUFFIX, is_project_file
from studio.project.model import Project
from studio.project.open import open_project
from studio.scene.read import looks_like_scene


def scene_or_cameras(path: Path) -> Project | CameraFile:
    """A scene file is opened alone, so that a damaged camera file beside it is in nobody's way."""
    if looks_like_scene(path):
        return Project(path)
    if is_camera_file(path) and not _holds_scene(path):
        return read_camera_file(path)
    is_project = path.is_dir() or (
        path.is_file() and (path.suffix.lower() == SUFFIX or is_project_file(path))
    )
    return open_project(path) if is_project else Project(path)


def _holds_scene(path: Path) -> bool:
    try:
        return path.is_dir() and bool(find_scene(path, SUFFIX))
    except UserError:
        return False
