"""The project file: JSON, with a version, and with paths relative to itself."""

import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any

from device.errors import UserError
from studio.cameras.formats import fields, inria
from studio.cameras.matching import PhotoFolder, match_photos
from studio.cameras.model import Camera
from studio.files import check_version, relative_path
from studio.project.dataset import open_dataset
from studio.project.model import Project
from studio.project.settings_json import settings_from_json
from studio.scene.edits import SceneEdits

SUFFIX = ".splatscope"
IN_FOLDER = "project" + SUFFIX
"""A folder that holds this file opens as that project."""
VERSION = 1
_KEY = "splatscope_project"


def is_project_file(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return f'"{_KEY}"'.encode() in file.read(4096).replace(b"\0", b"")


def save_project(project: Project, path: Path | str) -> Project:
    """Write the project, and return it with its new `path`. Only a project file is ever replaced."""
    path = Path(path).absolute()
    if path.is_dir():
        path /= IN_FOLDER
    if path.exists() and path.suffix.lower() != SUFFIX and not is_project_file(path):
        raise UserError(f"{path} exists and is not a project file. Choose another name.")
    try:
        fields.write_json(path, to_document(project, path.resolve().parent))
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}. Choose another place.") from error
    return replace(project, path=path)


def to_document(project: Project, folder: Path) -> dict[str, Any]:
    """The cameras are stored whole, so that a project keeps its poses and its split whatever moves."""

    def relative(path: Path | None) -> str | None:
        return relative_path(path, folder) if path else None

    @cache
    def from_images(photo_folder: Path) -> Path:
        return Path(relative_path(photo_folder.resolve(), project.images_path or folder))

    entries = [inria.to_entry(camera, index) for index, camera in enumerate(project.file_cameras)]
    for entry, camera in zip(entries, project.file_cameras, strict=True):
        if camera.photo:
            entry["splatscope"]["photo"] = (from_images(camera.photo.parent) / camera.photo.name).as_posix()
    return {
        _KEY: VERSION,
        "scene": relative(project.scene_path),
        "camera_file": relative(project.cameras_path),
        "images": relative(project.images_path),
        "resolution": project.resolution,
        "settings": asdict(project.settings),
        "named_settings": {name: asdict(settings) for name, settings in project.named_settings.items()},
        "edits": project.edits.to_json(),
        "extras": dict(project.extras),
        "cameras": entries,
    }


def read_project(path: Path, images: Path | None = None) -> Project:
    """`images` takes the place of the project's own folder of photos."""
    return replace(from_document(fields.read_json(path), path, images), path=path)


def from_document(document: Any, path: Path, images: Path | None = None) -> Project:
    folder = path.resolve().parent

    def place(key: str) -> Path | None:
        return _joined(folder, fields.text(values[key], key)) if key in values else None

    def part(key: str, kind: type) -> Any:
        if not isinstance(value := values.get(key, kind()), kind):
            raise ValueError(f"`{key}` has the wrong type")
        return value

    with fields.blaming(path, "Restore it from a copy, or open its scene instead."):
        values = fields.record(document, "it")
        check_version(path, fields.number(fields.needed(values, _KEY), _KEY), VERSION)
        project = Project(
            scene_path=_joined(folder, fields.text(fields.needed(values, "scene"), "scene")),
            cameras_path=place("camera_file"),
            images_path=images or place("images"),
            resolution=part("resolution", int) or None,
            settings=settings_from_json(part("settings", dict)),
            named_settings={k: settings_from_json(v) for k, v in part("named_settings", dict).items()},
            edits=SceneEdits.from_json(part("edits", dict)),
            extras=part("extras", dict),
        )
        cameras = inria.from_entries(part("cameras", list), path)
        if len({camera.name for camera in cameras}) < len(cameras):
            raise ValueError("two of its cameras have the same name")
    if not project.scene_path.is_file():
        raise UserError(
            f"{path} needs the scene {project.scene_path}, which is missing. Move the project and its "
            "scene together, or mend `scene` in the project file."
        )
    if images and not images.is_dir():
        raise UserError(f"{images} is not a folder. Name the folder that holds the photos.")
    return _with_dataset(project, cameras, place("images") or folder, moved=images is not None)


def _joined(folder: Path, relative: str | Path) -> Path:
    return Path(os.path.normpath(folder / relative))


def _with_dataset(project: Project, cameras: Sequence[Camera], photo_base: Path, moved: bool) -> Project:
    """A project opens without its photos or its camera file, and says so."""
    notes, images, dataset = [], project.images_path, None
    if images and not images.is_dir():
        notes.append(f"The photos' folder, {images}, is missing. Name its new place with --images.")
        images = None
    if project.cameras_path:
        try:
            dataset = open_dataset(project.scene_path, project.cameras_path, images).dataset
        except UserError as error:
            notes.append(f"The project has its own poses, but they cannot be reset to the dataset's. {error}")
    photos = dataset.photos if dataset and images else PhotoFolder(images)
    hinted = []
    for camera in cameras:
        if camera.photo and not moved and (stored := _joined(photo_base, camera.photo)).is_file():
            camera = replace(camera, photo=stored)
        hinted.append(camera)
    found = match_photos(hinted, photos).cameras
    return replace(project, file_cameras=found, dataset=dataset, notes=tuple(notes))
