"""`splatscope tour`"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import click

from device.errors import UserError
from studio.cli import measuring, options
lazy from device.interface import Device
lazy from device.progress import Progress
lazy from studio.measure.lap import Method
lazy from studio.measure.recording_files import read_recording, save_recording
lazy from studio.measure.report import Report
lazy from studio.measure.standard import Run, tour


@click.command()
@options.source
@options.drawing
@click.option(
    "--path", metavar="views|orbit|FILE", help="The camera's way; FILE is a recording. Default: views."
)
@click.option("--recording", type=options.PATH, help="Also keep every frame in this .splatrec file.")
@measuring.method(fixed_clocks=False)
def command(
    source: options.Source,
    drawing: options.Drawing,
    path: str | None,
    recording: Path | None,
    method: Method,
    output: Path,
    as_json: bool,
) -> None:
    """Benchmark a moving camera, and write a report.

    --device may list several devices, with commas, to run on all at once.
    """
    if recording and "," in drawing.device:
        raise UserError("A recording holds one device. Leave out --recording, or name one device.")
    report = Report("tour", asdict(method), output)
    route = path if path in (None, "views", "orbit") else read_recording(Path(str(path)))
    subject = measuring.open_subject(source, drawing)
    for file in filter(None, (output, recording)):
        options.check_output(file, [*subject.project.inputs, Path(path) if path else None])
    if recording and recording.resolve() in (report.path.resolve(), report.json_path.resolve()):
        raise UserError(f"The report would replace the recording {recording}. Choose another name.")

    def work(device: Device, earlier: Sequence[Run], progress: Progress) -> Iterator[Run]:
        run, frames = tour(device, subject, route, method, progress)
        if recording:
            save_recording(frames, recording)
        yield run

    measuring.run_report(report, drawing, work, as_json)
