from collections import Counter
from pathlib import Path
from typing import Any

import click

from studio.cli import options, terminal
lazy from studio.cameras.read import CameraFile
lazy from studio.project.contents import scene_or_cameras
lazy from studio.project.model import Project
lazy from studio.scene.statistics import summarise


@click.command()
@click.argument("file", type=options.PATH)
@options.as_json
def command(file: Path, as_json: bool) -> None:
    """Describe a scene or a camera file.

    FILE may also be a trainer's output folder, or a project, which is described as edited.
    """
    content = scene_or_cameras(file)
    for note in content.notes:
        terminal.warn(note)
    figures = _of_cameras(content) if isinstance(content, CameraFile) else _of_scene(content)
    if as_json:
        terminal.print_json(figures)
    else:
        for name, value in figures.items():
            click.echo(f"{name.replace('_', ' '):<18}{_text(value)}")


def _of_scene(project: Project) -> dict[str, Any]:
    scene = options.load_scene(project)
    with terminal.progress_bar() as progress:
        summary = summarise(scene, progress)
    return {
        "splats": summary.splats,
        "sh_degree": scene.sh_degree,
        "splats_by_degree": summary.by_degree,
        "dropped": scene.dropped,
        "antialiased": scene.antialiased,
        "up": scene.up,
        "median_position": summary.median_position.tolist(),
        "min_position": summary.bounds.low.tolist(),
        "max_position": summary.bounds.high.tolist(),
        "mean_opacity": summary.mean_opacity,
        "median_scale": summary.median_scale,
        **({"cameras": len(project.file_cameras)} if project.file_cameras else {}),
    }


def _of_cameras(file: CameraFile) -> dict[str, Any]:
    sizes = Counter(f"{camera.width}x{camera.height}" for camera in file.cameras)
    return {
        "cameras": len(file.cameras),
        "format": file.format,
        "sizes": [size for size, _ in sizes.most_common(10)],
        "distorted": sum(camera.distortion is not None for camera in file.cameras),
        "photos": sum(camera.photo is not None for camera in file.cameras),
    }


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "  ".join(map(_text, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:.6g}"
    return "not stated" if value is None else str(value)
