"""`splatscope compare`"""

from pathlib import Path

import click

from studio.cli import measuring, options, terminal
lazy from studio.measure.experiment import Side, compare, parse_settings
lazy from studio.measure.noise import change_rows


@click.command()
@options.source
@options.drawing
@click.option("-a", default="current", metavar="SETTINGS", help="A name saved in the project, or changes.")
@click.option("-b", default="current", metavar="SETTINGS", help="Such as `scale=0.5,sh_degree=1`.")
@click.option("--shaders-a", type=options.PATH, metavar="DIR", help="Edited shader sources for side A.")
@click.option("--shaders-b", type=options.PATH, metavar="DIR", help="Edited shader sources for side B.")
@options.size
@click.option(
    "--rounds", type=click.IntRange(2, 1000), default=8, show_default=True, help="Turns of each side."
)
@options.as_json
def command(
    source: options.Source,
    drawing: options.Drawing,
    a: str,
    b: str,
    shaders_a: Path | None,
    shaders_b: Path | None,
    size: tuple[int, int] | None,
    rounds: int,
    as_json: bool,
) -> None:
    """Compare two settings, or two versions of the shaders, in ms and dB."""
    subject = measuring.open_subject(source, drawing)
    first = Side(a, parse_settings(a, subject.project), shaders_a)
    second = Side(b, parse_settings(b, subject.project), shaders_b)
    with drawing.open_device() as device, terminal.progress_bar() as progress:
        outcome = compare(device, subject, first, second, size, rounds, progress)
    if as_json:
        terminal.print_json(outcome.as_json())
    else:
        measuring.print_table(change_rows(outcome.changes))
        click.echo(f"{outcome.sentence()} Clocks: {outcome.clocks}.")
