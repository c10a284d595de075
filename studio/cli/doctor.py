"""`splatscope doctor`"""

from dataclasses import asdict
from pathlib import Path

import click

from device.errors import UserError
from studio.cli import options, terminal
lazy from studio.doctor.checks import examine
lazy from studio.files import atomic_write


@click.command()
@click.option(
    "--device", metavar="SERIAL", help="The phone to check, or `local` for none. Default: every one."
)
@options.as_json
@options.output("Also write the report to this .txt file.", required=False)
def command(device: str | None, as_json: bool, output: Path | None) -> None:
    """Check this computer and the phone, for a bug report.

    Every shader variant draws a known frame on each. The report has no names, serial numbers, addresses
    or paths of yours. The exit status is 1 if a check failed.
    """
    if output:
        options.check_output(output, ())
        if output.suffix.lower() != ".txt":
            raise UserError(f"The report is plain text, so {output} needs a name that ends in .txt.")
    with terminal.progress_bar() as progress:
        report = examine(serial=device, progress=progress)
    if as_json:
        terminal.print_json({"healthy": report.healthy, "findings": list(map(asdict, report.findings))})
    else:
        click.echo(report.text(), nl=False)
    if output:
        with atomic_write(output) as file:
            file.write(report.text().encode())
    if not report.healthy:
        raise SystemExit(1)
