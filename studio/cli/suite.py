"""`splatscope suite`"""

from dataclasses import asdict
from pathlib import Path

import click

from studio.cli import measuring, options
lazy from studio.measure.lap import Method
lazy from studio.measure.report import Report
lazy from studio.measure.suite import Suite, run_suite


@click.command()
@click.argument("folder", type=options.PATH)
@click.option("--datasets", type=options.PATH, metavar="DIR", help="Holds a folder of photos for each scene.")
@options.drawing
@click.option(
    "--sustain",
    type=measuring.SECONDS,
    default=300,
    show_default=True,
    help="Seconds to draw each scene for.",
)
@click.option("--restart", is_flag=True, help="Measure again the scenes that the report already has.")
@measuring.method(fixed_clocks=False)
def command(
    folder: Path,
    datasets: Path | None,
    drawing: options.Drawing,
    sustain: float,
    restart: bool,
    method: Method,
    output: Path,
    as_json: bool,
) -> None:
    """Benchmark every trained scene in FOLDER against the targets.

    Run it again to resume. --device may list several devices, with commas, to run on all at once.
    """
    suite = Suite(folder, datasets, drawing.typed, drawing.limits, method, sustain)
    options.check_output(output, suite.scenes())
    report = Report("suite", asdict(method) | {"sustain_s": sustain}, output, resume=not restart)
    measuring.run_report(
        report,
        drawing,
        lambda device, earlier, progress: run_suite(device, suite, earlier, progress),
        as_json,
    )
