"""A fitted scene as a project of its own."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from device.errors import UserError
from device.progress import Progress, silent
from studio.measure.fit.fitter import Fitted
from studio.measure.report import Report
from studio.project.discover import FIT_SUFFIX, opens_as
from studio.project.file import IN_FOLDER, SUFFIX, read_project, save_project
from studio.project.model import Project
from studio.scene.edits import SceneEdits
from studio.scene.write import write_scene

_EXTRA = "fit"


def output_files(output: Path, source: Project) -> tuple[Path, Path, Path]:
    """The project file, scene and report that `output`, a folder or a project file's name, stands for.

    Refuses to replace anything but an earlier fit, and an earlier fit if that is the source.
    """
    if output.suffix.lower() == SUFFIX:
        files = output, output.with_suffix(FIT_SUFFIX), output.with_suffix(".fit.html")
    elif output.exists() and not output.is_dir():
        raise UserError(
            f"{output} is a file. Name a folder for the project, or a file that ends in {SUFFIX}."
        )
    else:
        files = output / IN_FOLDER, output / "fitted.ply", output / "report.html"
    if not output.resolve().parent.is_dir():
        raise UserError(f"{output} cannot be written: there is no folder {output.parent}. Create it first.")
    present = [file for file in files if file.exists()]
    for file in present:
        if any(other.exists() and file.samefile(other) for other in source.inputs):
            raise UserError(f"{file} is what is being fitted. Choose another name for the output.")
    if present and not (files[0].exists() and _EXTRA in read_project(files[0]).extras):
        raise UserError(f"{present[0]} exists, and no fit wrote it. Choose another name for the output.")
    if files[0].name == IN_FOLDER and _is_own_folder(files[0].parent, source.scene_path):
        raise UserError(
            f"{output} is the scene's own folder, which would then open as the fit. Choose another."
        )
    return files


def _is_own_folder(folder: Path, scene: Path) -> bool:
    """The one that it lies in, or a trainer's output or a dataset that leads to it."""
    found = opens_as(folder)
    return folder.resolve() == scene.parent.resolve() or bool(found and found.resolve() == scene.resolve())


def export_fit(
    source: Project, fit: Fitted, serial: str, output: Path, progress: Progress = silent
) -> tuple[Project, dict[str, Any]]:
    """Write the project and its report. The source's edits are in the scene now, so the cameras follow."""
    project_path, scene_path, report_path = output_files(output, source)
    report = Report("fit", fit.run["method"], report_path)
    project_path.parent.mkdir(exist_ok=True)
    write_scene(fit.scene, scene_path, progress)
    moved = replace(source.edits, up=None, crop=None) != SceneEdits()
    fitted = replace(
        source,
        scene_path=scene_path.absolute(),
        file_cameras=source.cameras,
        cameras_path=None if moved else source.cameras_path,
        dataset=None if moved else source.dataset,
        edits=SceneEdits(up=source.edits.up),
        settings=fit.candidate.settings,
        extras={_EXTRA: {key: fit.run[key] for key in ("device", "budget", "summary")}},
        notes=(),
    )
    project = save_project(fitted, project_path)
    report.add(serial, fit.run)
    return project, report.finish()
