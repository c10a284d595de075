"""A scene file with the cameras, photos and training settings that belong to it."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from device.errors import UserError
from studio.cameras.names import listed
from studio.cameras.read import CameraFile, read_camera_file
from studio.cameras.splits import with_splits
from studio.cameras.trainers import Training
from studio.cameras.write import WriteFormat, format_for, write_cameras
from studio.files import check_output
from studio.project import discover, worlds
from studio.project.model import Project
from studio.render.settings import Settings


def open_dataset(
    scene: Path, cameras: Path | None, images: Path | None, opened: Path | None = None
) -> Project:
    """Find whatever is not given. `opened` is the folder in which the scene was found."""
    if images and not images.is_dir():
        raise UserError(f"{images} is not a folder. Name the folder that holds the photos.")
    folders = discover.folders_of(scene) + ([opened] if opened else [])
    beside_cameras = [cameras if cameras.is_dir() else cameras.parent] if cameras else []
    training = discover.find_training(folders + beside_cameras)
    white = training and training.white_background
    project = Project(scene, images_path=images, settings=Settings(background="white" if white else "black"))
    source = cameras or discover.find_cameras(folders, training)
    if not source:
        return project
    try:
        dataset = read_camera_file(source, images or discover.find_images(folders + beside_cameras, training))
        dataset = _as_trained(dataset, scene, training)
    except UserError as error:
        if cameras:
            raise
        return replace(project, notes=(f"The cameras beside the scene were not opened. {error}",))
    folder = dataset.photos.folder
    notes, resolution = list(dataset.notes), None
    if training and folder:
        trained_on = Path(training.images or "images").name
        if folder.name != trained_on and re.search(r"images_\d", f"{folder.name} {trained_on}"):
            notes.append(
                f"{training.path} says that the model was trained on {trained_on}, but these photos are "
                f"{folder}. Scores compare with papers only on {trained_on}: name it with --images."
            )
        else:
            resolution = training.resolution
    if dataset.ambiguous:
        notes.append(next(iter(dataset.ambiguous.values())))
    if mirrored := [c.name for c in dataset.cameras if np.linalg.det(c.world_from_camera.rotation) < 0]:
        notes.append(f"{dataset.path} has mirrored poses: {listed(mirrored, 3)}. Align them.")
    return replace(
        project,
        file_cameras=dataset.cameras,
        cameras_path=dataset.path,
        images_path=folder,
        resolution=resolution,
        dataset=dataset,
        notes=tuple(notes),
    )


def _as_trained(dataset: CameraFile, scene: Path, training: Training | None) -> CameraFile:
    """With the trainer's split, in the trainer's world."""
    if training:
        dataset = replace(dataset, files=(*dataset.files, training.path))
    declared = training.with_splits(dataset.cameras) if training else dataset.cameras
    cameras = with_splits(declared, frames_may_be_skipped=dataset.format == "transforms")
    if dataparser := worlds.find_dataparser(scene):
        cameras = worlds.into_scene(cameras, dataparser, dataset.format in ("transforms", "colmap"))
        dataset = replace(dataset, files=(*dataset.files, dataparser))
    return replace(dataset, cameras=cameras)


def export_cameras(project: Project, path: Path | str, format: WriteFormat | None = None) -> None:
    """Write the cameras so that, opened with the project's scene file, they show what they show now."""
    path = Path(path)
    check_output(path, project.inputs)
    format = format or format_for(path)
    cameras = project.file_cameras
    if format != "inria" and (dataparser := worlds.find_dataparser(project.scene_path)):
        cameras = worlds.out_of_scene(cameras, dataparser)
    write_cameras(cameras, path, format)
