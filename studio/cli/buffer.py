"""`splatscope buffer`"""

from pathlib import Path

import click

from studio.cli import measuring, options
lazy from studio.files import atomic_write
lazy from studio.measure.experiment import buffer_sizes, read_buffer
lazy from studio.measure.paths import views_to_time


@click.command()
@options.source
@options.drawing
@click.option("--name", help="The buffer to save. Without it, they are listed.")
@click.option("--view", metavar="NAME", help="The view to draw. Default: the first.")
@options.size
@options.output("Where to put the buffer's raw bytes.", required=False)
def command(
    source: options.Source,
    drawing: options.Drawing,
    name: str | None,
    view: str | None,
    size: tuple[int, int] | None,
    output: Path | None,
) -> None:
    """Draw one frame, and read a buffer back from the device."""
    if (name is None) != (output is None):
        raise click.UsageError("--name and -o go together.")
    project = source.open()
    if output:
        options.check_output(output, project.inputs)
    chosen = [project.camera(view)] if view else project.cameras[:1]
    with drawing.renderer(project) as renderer:
        camera = views_to_time(renderer.scene, chosen, size)[0]
        if name is None or output is None:
            measuring.print_table(
                [[key, f"{n:,} bytes"] for key, n in buffer_sizes(renderer, camera).items()]
            )
            return
        content = read_buffer(renderer, camera, name)
    with atomic_write(output) as file:
        file.write(content)
