"""The suite: every trained scene in a folder, cold and sustained, against the targets."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import ceil
from pathlib import Path
from typing import Any

from device.errors import DeviceError, UserError
from device.interface import Device
from device.limits import Limits
from device.local.executor import LocalDevice
from device.progress import Progress, silent
from studio import VERSION
from studio.cameras.names import child
from studio.cameras.trainers import read_training
from studio.measure.conditions import Conditions, clocks
from studio.measure.lap import Method, lap_figures, run_lap, warm_up
from studio.measure.paths import along_views, orbit
from studio.measure.pictures import comparisons
from studio.measure.standard import Run, Subject, quality, within
from studio.project.file import SUFFIX
from studio.project.model import Project
from studio.project.open import open_project
from studio.scene.read import SUFFIXES

SUSTAIN_S = 300.0
FPS_TARGETS, BYTES_TARGETS, PSNR_TARGETS = (30, 90), (6e9, 1e9), (22, 25.6)
"""Each is the goal, then the stretch goal."""


@dataclass(frozen=True)
class Suite:
    """`folder` holds a trainer's output folder, a project or a scene file for each scene.

    `datasets` holds each scene's photos, in a folder of the same name.
    """

    folder: Path
    datasets: Path | None = None
    typed: Mapping[str, Any] = field(default_factory=dict)
    """Fields of `Settings` that replace each scene's own. The shading is colour unless it is given here."""
    limits: Limits | None = None
    method: Method = field(default_factory=Method)
    sustain_s: float = SUSTAIN_S

    def scenes(self) -> list[Path]:
        for folder in (self.folder, self.datasets):
            if folder and not folder.is_dir():
                raise UserError(f"{folder} is not a folder. Name one that holds a folder for each scene.")
        if (self.folder / "point_cloud").is_dir():
            return [self.folder.resolve()]
        found = [path for path in sorted(self.folder.iterdir()) if _holds_scene(path)]
        if not found:
            raise UserError(
                f"{self.folder} holds no trained scene. Name the folder above the trainers' output folders, "
                "each of which has point_cloud/iteration_N/point_cloud.ply."
            )
        return found

    def open(self, path: Path) -> Project:
        dataset = self.datasets / (path.name if path.is_dir() else path.stem) if self.datasets else None
        if dataset and not dataset.is_dir():
            dataset = None
        if dataset:  # the copy of the photos that the model was trained on, such as images_4
            training = read_training(path) if path.is_dir() else None
            dataset = child(dataset, Path((training and training.images) or "images").name) or dataset
        project = open_project(path, images=dataset)
        return replace(project, settings=replace(project.settings, **{"shading": "colour", **self.typed}))

    def fingerprint(self, project: Project) -> str:
        """Differs whenever a stored result would no longer hold."""
        files = [path.stat() for path in (project.scene_path, project.cameras_path) if path]
        photos = [camera.photo for camera in project.cameras if camera.split == "test"]
        how = (project.settings, self.limits, self.method, self.sustain_s)
        what = ([(stat.st_size, stat.st_mtime_ns) for stat in files], project.edits)
        where = [photo.resolve() if photo else None for photo in photos]
        return hashlib.sha256(repr((VERSION, how, what, where)).encode()).hexdigest()


def verdict(value: float | None, targets: tuple[float, float]) -> str | None:
    """ "stretch", "met" or "missed". The stretch goal says whether more or less is better."""
    if value is None:
        return None
    goal, stretch = targets
    sign = 1 if stretch > goal else -1
    return "stretch" if sign * value >= sign * stretch else "met" if sign * value >= sign * goal else "missed"


def run_suite(
    device: Device, suite: Suite, earlier: Sequence[Run] = (), progress: Progress = silent
) -> Iterator[Run]:
    """Each scene's result, or its `error`. A result in `earlier` that still holds is not measured again."""
    conditions = Conditions(device, suite.method.cool_down_s)
    done = {
        (run.get("scene"), run.get("fingerprint")): run for run in earlier if run["device"] == device.name
    }
    for path in suite.scenes():
        try:
            project = suite.open(path)
            fingerprint = suite.fingerprint(project)
            if (path.name, fingerprint) in done:
                yield done[path.name, fingerprint] | {"resumed": True}
                continue
            inner = within(progress, path.name)
            subject = Subject(project, project.load_scene(inner), project.settings, suite.limits)
            run = _measure(device, subject, suite, conditions, inner)
            yield run | {"scene": path.name, "fingerprint": fingerprint, "resumed": False}
        except (UserError, OSError) as error:
            yield {"device": device.name, "scene": path.name, "error": str(error)}
            if isinstance(error, DeviceError):
                device.memory()  # a scene that is too large ends here; a device that is gone ends the suite


def _measure(
    device: Device, subject: Subject, suite: Suite, conditions: Conditions, progress: Progress
) -> Run:
    """Cold is the first lap after the cool-down, and sustained is the last of those that follow at once."""
    method, views = suite.method, subject.test_views()
    keys = views or subject.project.cameras
    path = along_views(keys, method.size) if keys else orbit(subject.scene, (), method.size)
    renderer = subject.renderer(device, progress)
    count, laps = max(2, ceil(suite.sustain_s / method.seconds)), []
    with clocks(device, method.fixed_clocks) as label:
        rest = conditions.cool_down(progress)
        warm_up(renderer, path, method.warm_up_s, progress)
        for i in range(count):
            lap = run_lap(
                renderer, path, method.seconds, conditions, within(progress, f"lap {i + 1} of {count}")
            )
            laps.append(lap_figures(lap))
    # This computer's process also holds Python and the scene's file, which a phone's does not.
    process_bytes = 0 if isinstance(device, LocalDevice) else max(lap["process_bytes"] or 0 for lap in laps)
    peak_bytes = max(lap["gpu_bytes"] for lap in laps) + process_bytes
    scores = quality(subject, renderer, views, progress)
    return subject.facts(device) | {
        "clocks": label,
        "cold": laps[0] | dict(rest),
        "sustained": laps[-1],
        "fps_by_lap": [lap["fps"] for lap in laps],
        "peak_bytes": peak_bytes,
        **scores,
        "verdict": {
            "cold_fps": verdict(laps[0]["fps"], FPS_TARGETS),
            "sustained_fps": verdict(laps[-1]["fps"], FPS_TARGETS),
            "memory": verdict(peak_bytes, BYTES_TARGETS),
            "psnr": verdict(scores["psnr"], PSNR_TARGETS),
        },
        "notes": list(subject.project.notes),
        "pictures": comparisons(subject.project, renderer, views, most=1),
    }


def _holds_scene(path: Path) -> bool:
    def is_scene(file: Path) -> bool:
        return file.suffix.lower() in (*SUFFIXES, SUFFIX) and not file.name.startswith(".")

    if path.is_dir():
        return (path / "point_cloud").is_dir() or any(is_scene(file) for file in path.iterdir())
    return is_scene(path)
