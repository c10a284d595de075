"""`splatscope export-apk`"""

from pathlib import Path
from typing import get_args

import click

from device.errors import UserError
from device.limits import ONEPLUS_12R
from device.navigation import Mode, Navigation
from studio.cli import options, terminal
lazy from studio.export_apk import describe_app, export_apk
lazy from studio.navigation import opening_view


@click.command()
@options.source
@options.drawing
@click.option("--name", help="The app's name under its icon. Default: the output's name.")
@click.option(
    "--package", help="Its Android package, such as com.example.garden. Default: made from the name."
)
@click.option("--icon", type=options.PATH, help="A picture for its icon.")
@click.option("--view", metavar="NAME", help="The camera that it opens at.")
@click.option(
    "--mode", type=click.Choice(get_args(Mode)), default="orbit", show_default=True, help="What touch does."
)
@click.option("--speed", type=options.Between(0.1, 10), default=1.0, help="How far a tap or a hold moves.")
@click.option(
    "--fps", type=options.Between(10, 240), help="Lower the resolution as needed to hold this rate."
)
@click.option("--sensor", is_flag=True, help="Turning the phone turns the view.")
@click.option("--show-fps", is_flag=True, help="Show the frame rate, and keep drawing a still view.")
@options.output("The .apk to write.")
def command(
    source: options.Source,
    drawing: options.Drawing,
    name: str | None,
    package: str | None,
    icon: Path | None,
    view: str | None,
    mode: Mode,
    speed: float,
    fps: float | None,
    sensor: bool,
    show_fps: bool,
    output: Path,
) -> None:
    """Make a standalone Android app that shows a scene."""
    if output.suffix.lower() != ".apk":
        raise UserError(f"Android would not install {output}. Give the output a name that ends in .apk.")
    if drawing.device != "local":
        raise UserError(
            "export-apk uses no phone, so leave --device out. Install the app with `adb install`."
        )
    app = describe_app(output.stem if name is None else name, package, icon)
    project = source.open()
    options.check_output(output, [*project.inputs, icon])
    named = project.camera(view) if view else None
    scene = options.load_scene(project)
    chosen = Navigation(mode, speed, sensor=sensor, target_fps=fps or 0.0, overlay=show_fps)
    camera, navigation = opening_view(scene, project.cameras, named, chosen)
    settings, limits = drawing.settings(project.settings), drawing.limits or ONEPLUS_12R
    with terminal.progress_bar() as progress:
        export_apk(output, app, scene, camera, navigation, settings, limits, progress)
    click.echo(f"{output}: {app.label} ({app.package}), {output.stat().st_size / 1e6:.1f} MB")
