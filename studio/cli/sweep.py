"""`splatscope sweep`"""

from dataclasses import asdict
from pathlib import Path

import click

from studio.cli import measuring, options
lazy from studio.measure.lap import Method
lazy from studio.measure.report import Report
lazy from studio.measure.standard import SWEEPS, sweep


@click.command()
@options.source
@options.drawing
@click.option("--over", type=click.Choice(["splats", "sh"]), help="Run one of the two sweeps alone.")
@measuring.method(fixed_clocks=True)
def command(
    source: options.Source,
    drawing: options.Drawing,
    over: str | None,
    method: Method,
    output: Path,
    as_json: bool,
) -> None:
    """Sweep the splat count and the SH degree, as proposed for TR 26.958.

    --device may list several devices, with commas, to run on all at once.
    """
    options.check_output(output, [source.scene, source.cameras])
    report = Report("sweep", asdict(method), output)
    subject = measuring.open_subject(source, drawing)
    kinds = (over,) if over else SWEEPS
    measuring.run_report(
        report,
        drawing,
        lambda device, _, progress: [sweep(device, subject, kinds, method, progress)],
        as_json,
    )
