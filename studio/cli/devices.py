"""`splatscope devices`"""

import click

from studio.cli import options, terminal
lazy from device.android.adb import Server
lazy from device.android.listing import NO_PHONE

server = click.option(
    "--server", metavar="HOST:PORT", help="Another adb server, such as a colleague's through an SSH tunnel."
)


@click.command()
@server
@click.option("--pair", nargs=2, metavar="HOST:PORT CODE", help="Pair a phone for wireless debugging first.")
@click.option("--connect", metavar="HOST:PORT", help="Connect to a paired phone over Wi-Fi first.")
@options.as_json
def command(server: str | None, pair: tuple[str, str] | None, connect: str | None, as_json: bool) -> None:
    """List the phones, and what each needs before it can be used."""
    adb = Server(server)
    if pair:
        terminal.note(adb.pair(*pair))
    if connect:
        terminal.note(adb.connect(connect))
    phones = adb.phones()
    if as_json:
        terminal.print_json([{**vars(it), "ready": it.ready, "remedy": it.remedy} for it in phones])
    else:
        for it in phones:
            click.echo(f"{it.serial}\t{it.name}\t{'ready' if it.ready else f'{it.state}: {it.remedy}'}")
    if not phones:
        terminal.note(NO_PHONE)
