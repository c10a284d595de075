"""`splatscope fit`"""

from pathlib import Path

import click

from studio.cli import measuring, options, terminal
lazy from studio.measure.fit.export import export_fit, output_files
lazy from studio.measure.fit.fitter import QUICK, Effort, Fitter
lazy from studio.measure.fit.search import Budget


@click.command()
@options.source
@options.drawing
@click.option(
    "--fps", type=options.Between(0.001, 1e6), default=30, show_default=True, help="The frame rate to hold."
)
@click.option("--memory", type=options.Between(0.001, 1e9), metavar="MB", help="The most GPU memory to use.")
@click.option("--size", type=options.Size(), default="1080x2376", show_default=True, help="The screen's.")
@click.option("--quick", is_flag=True, help="Use few views: rougher, and several times faster.")
@options.output("A folder for the fitted project, or its .splatscope file.")
@options.as_json
def command(
    source: options.Source,
    drawing: options.Drawing,
    fps: float,
    memory: float | None,
    size: tuple[int, int],
    quick: bool,
    output: Path,
    as_json: bool,
) -> None:
    """Find the best-looking scene and settings that hold a frame rate on the device."""
    subject = measuring.open_subject(source, drawing)
    output_files(output, subject.project)
    budget = Budget(1000 / fps, memory * 1e6 if memory else None)
    with drawing.open_device() as device, terminal.progress_bar() as progress:
        fitter = Fitter(
            device, subject, size, QUICK if quick else Effort(), progress, "pipeline" in drawing.typed
        )
        best = fitter.search(device, budget, progress)
        if best is None:
            raise fitter.unreachable(device.name, budget)
        fitted = fitter.finish(device, best, budget, progress)
        project, report = export_fit(subject.project, fitted, drawing.device, output, progress)
    measuring.print_report(report, as_json)
    terminal.note(f"{fitted.run['summary']}\nWrote {project.path}")
