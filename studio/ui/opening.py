"""The slow halves of opening things, which run off the UI thread."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from device.errors import EXPECTED, UserError
from studio.cameras.matching import match_photos
from studio.cameras.model import Camera
from studio.cameras.names import is_photo_name
from studio.cameras.read import is_camera_file, read_camera_file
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
    same_photos = _has_photos(fresh) and fresh.images_path == project.images_path
    if images is None and same_photos and _distorted(fresh) != _distorted(project):
        note = (
            f"{cameras.name} and the last cameras differ in lens distortion, so the photos in "
            f"{fresh.images_path} may not be its own. If they are not, use File › Open photos."
        )
        fresh = _with_photos_of_its_lens(fresh, cameras) or replace(fresh, notes=(*fresh.notes, note))
    return with_dataset_of(project, fresh)


def _with_photos_of_its_lens(project: Project, cameras: Path) -> Project | None:
    """A dataset often has undistorted photos in a folder of their own, beside cameras that say so."""

    def lenses(of: Sequence[Camera]) -> set[object]:
        return {(c.fx, c.fy, c.cx, c.cy, c.width, c.height, c.distortion) for c in of}

    for folder in sorted(filter(Path.is_dir, project.scene_path.parent.iterdir())):
        with suppress(*EXPECTED):
            other = read_camera_file(folder)
            photos = other.photos.folder
            if photos != project.images_path and lenses(other.cameras) == lenses(project.file_cameras):
                found = open_project(project.scene_path, cameras, photos)
                if _has_photos(found):
                    note = f"The photos are now those in {photos}, which have these cameras' lens."
                    return replace(found, notes=(*found.notes, note))
    return None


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
