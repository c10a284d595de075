"""What the benchmark commands share."""

import functools
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import click

from device.errors import Cancelled, UserError
from studio.cli import options, terminal
lazy from studio.deploy import open_device
lazy from studio.measure.lap import Method
lazy from studio.measure.report import Report, Work
lazy from studio.measure.report_tables import caption, headline, remarks
lazy from studio.measure.standard import Subject

_DAY_S = 86400
SECONDS = options.Between(0, _DAY_S)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())


def method(fixed_clocks: bool) -> options.Decorator:
    """The options of a standard benchmark, passed as `method`, `output` and `as_json`."""
    lap = options.Between(0, _DAY_S, min_open=True)
    decorators = (
        click.option(
            "--size", type=options.Size(), default="1080x2376", show_default=True, help="In pixels."
        ),
        click.option("--seconds", type=lap, default=30, show_default=True, help="The length of one lap."),
        click.option("--warm-up", type=SECONDS, default=3, show_default=True, help="Seconds before timing."),
        click.option(
            "--cool-down",
            type=SECONDS,
            default=300,
            show_default=True,
            help="Most seconds to let a phone cool.",
        ),
        click.option(
            "--fixed-clocks/--free-clocks",
            default=fixed_clocks,
            show_default=True,
            help="Hold a phone's clocks at a lower, steady rate.",
        ),
        options.output("The report, NAME.html. NAME.json is written beside it."),
        options.as_json,
    )

    def decorate(callback: options.Callback) -> options.Callback:
        @functools.wraps(callback)
        def gather(**given: Any) -> Any:
            fields = [given.pop(name) for name in ("size", "seconds", "warm_up", "cool_down", "fixed_clocks")]
            return callback(method=Method(*fields), **given)

        decorated: options.Callback = gather
        for decorator in reversed(decorators):
            decorated = decorator(decorated)
        return decorated

    return decorate


def open_subject(source: options.Source, drawing: options.Drawing) -> Subject:
    project = source.open()
    project = replace(project, settings=drawing.for_measuring().settings(project.settings))
    return Subject(project, options.load_scene(project), project.settings, drawing.limits)


def run_report(report: Report, drawing: options.Drawing, work: Work, as_json: bool) -> None:
    """Run on every device of a --device such as `local,SERIAL` at once. Exits 1 if only some of it ran."""
    serials = list(dict.fromkeys(name.strip() for name in drawing.device.split(",")))
    stopping = threading.Event()
    with terminal.progress_bar() as show, ThreadPoolExecutor(len(serials)) as pool:

        def on_device(serial: str) -> None:
            def progress(step: str, fraction: float) -> None:
                if stopping.is_set():
                    raise Cancelled
                show(f"{serial}: {step}" if len(serials) > 1 else step, fraction)

            try:
                with open_device(serial, progress=progress) as device:
                    report.measure(serial, device, work, progress)
            except UserError as error:
                report.failed(serial, str(error))

        try:
            list(pool.map(on_device, serials))
        finally:
            stopping.set()  # on Ctrl+C, each thread restores its phone's clocks before it ends
    print_report(report.finish(), as_json)
    terminal.note(f"Wrote {report.path} and {report.json_path}")
    if report.errors:
        raise SystemExit(1)


def print_report(result: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        runs = [{key: value for key, value in run.items() if key != "pictures"} for run in result["runs"]]
        terminal.print_json({**result, "runs": runs})
    else:
        print_table(headline(result))
        click.echo(caption(result))
    for remark in remarks(result):
        terminal.note(remark)
