"""The one way in: every command and the window open things here."""

from dataclasses import replace
from pathlib import Path

from device.errors import UserError
from studio.cameras.names import child
from studio.cameras.read import is_camera_file
from studio.project.dataset import open_dataset
from studio.project.discover import find_scene
from studio.project.file import IN_FOLDER, SUFFIX, is_project_file, read_project
from studio.project.model import Project
from studio.scene.read import looks_like_scene


def open_project(
    scene: Path | str, cameras: Path | str | None = None, images: Path | str | None = None
) -> Project:
    """Open a scene file, a project file, a trainer's output or a dataset folder.

    Cameras and photos that are not named are looked for. Neither splats nor photos are read yet.
    """
    try:
        return _open(Path(scene).absolute(), *(Path(p).absolute() if p else None for p in (cameras, images)))
    except OSError as error:
        where = error.filename or scene
        raise UserError(f"{where} cannot be read: {error.strerror}. Check the path.") from error


def _open(path: Path, cameras: Path | None, images: Path | None) -> Project:
    if not path.exists():
        raise UserError(f"{path} does not exist. Check the path.")
    folder = path if path.is_dir() else None
    if folder:
        path = child(folder, IN_FOLDER) or find_scene(folder, SUFFIX)
    if path.suffix.lower() == SUFFIX or is_project_file(path):
        project = read_project(path, images)
        if not cameras:
            return project
        other = open_dataset(project.scene_path, cameras, images or project.images_path)
        return replace(
            project,
            file_cameras=other.file_cameras,
            cameras_path=other.cameras_path,
            images_path=other.images_path,
            dataset=other.dataset,
            notes=other.notes,
        )
    if not looks_like_scene(path) and is_camera_file(path):
        raise UserError(f"{path} holds cameras, not a scene. Open a scene, and name this with --cameras.")
    return open_dataset(path, cameras, images, folder)
