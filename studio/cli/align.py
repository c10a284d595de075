"""`splatscope align`"""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from device.errors import UserError
from studio.cli import options, terminal
lazy from studio.cameras.align.run import align
lazy from studio.cameras.align.unposed import choose
lazy from studio.cameras.names import printable
lazy from studio.cameras.write import check_destination
lazy from studio.project.dataset import export_cameras
lazy from studio.project.file import SUFFIX, save_project


@click.command()
@options.source
@click.option(
    "--view",
    "views",
    metavar="NAME",
    multiple=True,
    help="Align only this view, or place only this photo. May be repeated.",
)
@click.option(
    "--format",
    type=click.Choice(["inria", "transforms", "colmap", "colmap-text"], case_sensitive=False),
    help="By default the output's name decides: a folder is COLMAP, transforms*.json is nerfstudio's.",
)
@options.drawing
@options.as_json
@options.output("The corrected cameras, which --cameras reads; or a .splatscope project.")
def command(
    source: options.Source,
    views: tuple[str, ...],
    format: Any,
    drawing: options.Drawing,
    as_json: bool,
    output: Path,
) -> None:
    """Make poses fit their photos, and say what was wrong.

    It corrects a wrong convention or world, refines single poses, and places photos that have none.
    The exit status is 1 if no view could be aligned.
    """
    project = source.open()
    options.check_output(output, project.inputs)
    as_project = output.suffix.lower() == SUFFIX
    if not as_project:
        check_destination(output, format)
    names, unposed = (
        choose(project.cameras, project.unposed_photos, views) if views else (None, project.unposed_photos)
    )
    for camera in project.views("all", names) if project.cameras else ():
        if message := project.why_no_photo(camera):
            raise UserError(message)
    with drawing.renderer(project) as renderer, terminal.progress_bar() as progress:
        result = align(renderer, project.cameras, names, unposed, progress)
    if result.cameras:
        aligned = replace(project.with_cameras(result.cameras), settings=drawing.settings(project.settings))
        if as_project:
            save_project(aligned, output)
        else:
            export_cameras(aligned, output, format)
    if as_json:
        terminal.print_json({"cause": result.cause, "views": [asdict(view) for view in result.views]})
    else:
        width = max(len(view.name) for view in result.views)
        for view in result.views:
            before, after = (
                "    -" if db is None else f"{db:5.2f}" for db in (view.psnr_before, view.psnr_after)
            )
            click.echo(
                f"{printable(view.name):{width}}  {view.status:9}  {before} -> {after} dB  {view.message}"
            )
        click.echo(f"{result.cause}\n{result.summary}")
    if len(result.failed) == len(result.views):
        raise SystemExit(1)
