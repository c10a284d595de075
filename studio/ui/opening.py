"""The slow halves of opening things, which run off the UI thread."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from device.errors import UserError
from studio.cameras.matching import match_photos
from studio.cameras.names import is_photo_name
from studio.cameras.read import is_camera_file
from studio.files import relative_path
from studio.project.discover import find_scene
from studio.project.file import SUFFIX
from studio.project.model import Project
from studio.project.open import open_project


def sort_dropped(paths: Sequence[Path]) -> tuple[Path | None, Path | None, Path | None]:
    """Which of the paths is the scene, which the cameras, and which the folder of photos."""
    found: list[Path | None] = [None, None, None]
    for path in paths:
        kind = _kind_of(path)
        if found[kind]:
            raise UserError(f"{found[kind]} and {path} are of the same kind. Drop one of them.")
        found[kind] = path
    return found[0], found[1], found[2]


def _kind_of(path: Path) -> int:
    """What is neither cameras nor photos counts as a scene, and opening it says what is wrong."""
    with suppress(UserError):
        if path.is_dir() and find_scene(path, SUFFIX):
            return 0
    if is_camera_file(path):
        return 1
    return 2 if path.is_dir() and any(is_photo_name(file.name) for file in path.iterdir()) else 0


def with_camera_file(project: Project, cameras: Path, images: Path | None = None) -> Project:
    """Other cameras for the same scene. They keep the project's photos where those can be theirs."""
    fresh = open_project(project.scene_path, cameras, images)
    if images is None and project.images_path and project.images_path.is_dir():
        kept = open_project(project.scene_path, cameras, project.images_path)
        if _has_photos(kept) and (_distorted(kept) == _distorted(project) or not _has_photos(fresh)):
            fresh = kept
    return with_dataset_of(project, fresh)


def with_photo_folder(project: Project, images: Path) -> Project:
    """Other photos for the same cameras, which keep their poses."""
    if project.cameras_path is None:
        raise UserError("Photos need cameras. Open a camera file first, with File › Open cameras.")
    fresh = open_project(project.scene_path, project.cameras_path, images)
    assert fresh.dataset is not None
    # A camera may have been renamed, so its old photo's name is the hint.
    old = project.images_path or images
    hinted = [replace(c, photo=c.photo and Path(relative_path(c.photo, old))) for c in project.file_cameras]
    matched = match_photos(hinted, fresh.dataset.photos).cameras
    if not any(camera.photo for camera in matched):
        raise UserError(f"No photo in {images} has the name of a camera. Choose the folder that holds them.")
    return replace(with_dataset_of(project, fresh), file_cameras=matched)


def with_dataset_of(project: Project, other: Project) -> Project:
    names = ("file_cameras", "cameras_path", "images_path", "resolution", "dataset", "notes")
    return replace(project, **{name: getattr(other, name) for name in names})


def _has_photos(project: Project) -> bool:
    return any(camera.photo for camera in project.file_cameras)


def _distorted(project: Project) -> bool:
    return any(camera.distortion for camera in project.file_cameras)
