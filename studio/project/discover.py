"""Finding the scene, and what belongs with it, in a trainer's output or a dataset folder."""

import re
from pathlib import Path

from device.errors import UserError
from studio.cameras.names import child, listed
from studio.cameras.read import find_camera_file
from studio.cameras.trainers import Training, read_training
from studio.scene.read import SUFFIXES

FIT_SUFFIX = ".fit.ply"
"""A fitted scene lies beside its project file, and is opened through that."""

_POINT_CLOUDS = ("input.ply", "points3d.ply", "sparse_pc.ply", "init.ply", "fused.ply")  # trainers' inputs
_USUAL_NAMES = ("point_cloud.ply", "splat.ply", "scene.ply")
_SCENE_FOLDER = re.compile(r"point_cloud|iteration_\d+|ply|exports?|splat", re.IGNORECASE)
_RUN_FOLDERS = ("output", "outputs", "results")


def _entries(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))


def _latest(paths: list[Path]) -> list[Path]:
    """Of names that differ only in a training step, as iteration_7000 and iteration_30000, the last."""
    steps = [re.fullmatch(r"(\D*)(\d{3,9})(\D*)", path.name) for path in paths]
    shapes = {step and (step[1], step[3]) for step in steps}
    words = ("iteration", "point_cloud", "export", "splat", "step")
    if len(shapes) != 1 or not steps[0] or not any(word in steps[0][1].lower() for word in words):
        return paths
    return [max((int(step[2]), path) for step, path in zip(steps, paths, strict=True) if step)[1]]


def _is_scene(path: Path) -> bool:
    name = path.name.lower()
    passed_over = name in _POINT_CLOUDS or name.endswith(FIT_SUFFIX)
    return path.suffix.lower() in SUFFIXES and not passed_over and path.is_file()


def _scenes_in(folder: Path, depth: int = 4) -> list[Path]:
    """What a trainer put in point_cloud/ comes before any copy that was saved beside that folder."""
    trained = child(folder, "point_cloud") if depth else None
    if trained and trained.is_dir() and (scenes := _scenes_in(trained, depth - 1)):
        return scenes
    entries = _entries(folder)
    files = [entry for entry in entries if _is_scene(entry)]
    if files or not depth:
        return [file for file in files if file.name.lower() in _USUAL_NAMES] or _latest(files)
    in_runs = folder.name.lower() in _RUN_FOLDERS
    below = [
        entry
        for entry in entries
        if entry.is_dir()
        and (in_runs or entry.name.lower() in _RUN_FOLDERS or _SCENE_FOLDER.fullmatch(entry.name))
    ]
    found = {entry: scenes for entry in below if (scenes := _scenes_in(entry, depth - 1))}
    return [scene for entry in _latest(list(found)) for scene in found[entry]]


def find_scene(folder: Path, project_suffix: str) -> Path:
    """The folder's one scene file, at its last training step, or else its one project file."""
    found = _scenes_in(folder) or [e for e in _entries(folder) if e.suffix.lower() == project_suffix]
    if len(found) == 1:
        return found[0]
    if found:
        names = listed(path.relative_to(folder).as_posix() for path in found)
        raise UserError(f"{folder} holds several scenes: {names}. Open one of them.")
    if find_camera_file(folder):
        raise UserError(
            f"{folder} holds cameras but no trained scene. Open the scene's file, "
            "and name this folder with --cameras."
        )
    raise UserError(f"{folder} holds no scene ({', '.join(SUFFIXES)}). Open the scene's file itself.")


def opens_as(folder: Path) -> Path | None:
    """The folder's one scene file, if it has one."""
    found = _scenes_in(folder) if folder.is_dir() else []
    return found[0] if len(found) == 1 else None


def folders_of(scene: Path) -> list[Path]:
    """The scene's folder, and those above it as far as the trainer's output folder."""
    folders = [scene.parent]
    while len(folders) < 4 and _SCENE_FOLDER.fullmatch(folders[-1].name):
        folders.append(folders[-1].parent)
    return folders


def find_training(folders: list[Path]) -> Training | None:
    return next(filter(None, map(read_training, folders)), None)


def find_cameras(folders: list[Path], training: Training | None) -> Path | None:
    """A camera file, or a folder that holds one."""
    dataset = training and training.dataset_path()
    for place in (*folders, dataset):
        if place and (place.is_file() or find_camera_file(place)):
            return place
    return None


def find_images(folders: list[Path], training: Training | None) -> Path | None:
    """The photos that the model was trained on, where the trainer says which."""
    dataset = training and training.dataset_path()
    if not training or not training.images:
        return None
    for place in (dataset, *folders):
        if place and (images := child(place, training.images)) and images.is_dir():
            return images
    return dataset if dataset and child(dataset, "transforms_train.json") else None
