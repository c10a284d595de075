"""`splatscope render`"""

from pathlib import Path

import click

from studio.cli import options, terminal
lazy from studio.measure.score_files import write_image
lazy from studio.scene.framing import opening_camera

_SIZE_WITH_NO_CAMERA = (1280, 720)


@click.command()
@options.source
@click.option("--view", metavar="NAME", help="A photo's name, with or without folder and extension.")
@options.size
@options.drawing
@options.output("The image to write: PNG, unless the extension names another format.")
def command(
    source: options.Source,
    view: str | None,
    size: tuple[int, int] | None,
    drawing: options.Drawing,
    output: Path,
) -> None:
    """Draw one camera's pinhole view.

    The size is the camera's own unless --size gives another. With no --view it draws the first camera,
    or frames the whole scene if there is none.
    """
    project = source.open()
    options.check_output(output, project.inputs)
    camera = project.camera(view) if view is not None else next(iter(project.cameras), None)
    with drawing.renderer(project) as renderer:
        if camera is None:
            camera = opening_camera(renderer.scene, *(size or _SIZE_WITH_NO_CAMERA))
        elif size:
            camera = camera.fitted_to(*size)
        frame = renderer.render(camera)
    write_image(frame.pixels, output)
    terminal.note(f"Wrote {output}: {camera.width}×{camera.height}, drawn on {frame.device}.")
