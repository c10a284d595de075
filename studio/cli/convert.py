from pathlib import Path
lazy from dataclasses import replace

import click

from device.errors import UserError
from studio.cli import options, terminal
lazy from studio.cameras.read import CameraFile
lazy from studio.cameras.write import write_cameras
lazy from studio.project.contents import scene_or_cameras
lazy from studio.scene.sh import COEFFICIENTS
lazy from studio.scene.write import check_name, write_scene


@click.command()
@click.argument("source", metavar="IN", type=options.PATH)
@click.argument("output", metavar="OUT", type=options.PATH)
@click.option("--sh-degree", type=click.IntRange(0, 3), help="The highest SH band to keep.")
@click.option("--overwrite", is_flag=True, help="Replace OUT if it exists.")
def command(source: Path, output: Path, sh_degree: int | None, overwrite: bool) -> None:
    """Write a scene as .ply or .spz, or cameras in another format.

    IN may also be a trainer's output folder, or a project, whose scene or cameras are written as edited.
    Cameras are nerfstudio's if OUT is transforms*.json, COLMAP's if it has no suffix, and else Inria's.
    """
    content = scene_or_cameras(source)
    for note in content.notes:
        terminal.warn(note)
    options.check_output(
        output, (source, *(content.files if isinstance(content, CameraFile) else content.inputs))
    )
    # `convert scene.spz scene.ply` would otherwise put a lossy copy in the place of the original.
    if not overwrite and (any(output.iterdir()) if output.is_dir() else output.exists()):
        raise UserError(f"{output} exists. Choose another name, or add --overwrite.")
    if isinstance(content, CameraFile) or (content.cameras and output.suffix.lower() in (".json", "")):
        write_cameras(content.cameras, output)
        terminal.note(f"Wrote {len(content.cameras):,} cameras to {output}.")
        return
    check_name(output)
    scene = options.load_scene(content)
    if sh_degree is not None:
        scene = replace(scene, sh_rest=scene.sh_rest[:, :, : COEFFICIENTS[sh_degree]])
    with terminal.progress_bar() as progress:
        notes = write_scene(scene, output, progress)
    for note in notes:
        terminal.warn(note)
    terminal.note(f"Wrote {len(scene):,} splats to {output}.")
