"""`splatscope deploy`"""

import time
from contextlib import suppress
from pathlib import Path
from statistics import fmean, median
from typing import Any, get_args

import click

from device.errors import UserError
from device.navigation import Mode, Navigation
from device.progress import Progress
from studio.cli import options, terminal
from studio.cli.devices import server
lazy from device.android.adb import Server
lazy from studio.deploy import Deployment, remove_from_phone
lazy from studio.deploy_update import LiveFrame
lazy from studio.files import SHADERS
lazy from studio.navigation import opening_view

_FIRST_LOOK_S = 1.0


@click.command()
@click.argument("scene", type=options.PATH, required=False)
@options.cameras
@options.images
@options.drawing
@server
@click.option("--view", metavar="NAME", help="The camera that it opens at.")
@click.option("--mode", type=click.Choice(get_args(Mode)), default="fly", help="What touch does.")
@click.option(
    "--fps", type=options.Between(10, 240), help="Lower the resolution as needed to hold this rate."
)
@click.option("--headless", is_flag=True, help="Do not install the app: draw off screen.")
@click.option("--take-over", is_flag=True, help="Take the phone from whoever is using it.")
@click.option(
    "--watch", is_flag=True, help="Stay until Ctrl+C: print timings, and send shaders as they are saved."
)
@click.option("--shaders", type=options.PATH, metavar="DIR", help="A folder of edited shaders.")
@click.option("--remove", is_flag=True, help="Remove everything that Splatscope put on the phone.")
@options.as_json
def command(
    scene: Path | None,
    cameras: Path | None,
    images: Path | None,
    drawing: options.Drawing,
    server: str | None,
    view: str | None,
    mode: Mode,
    fps: float | None,
    headless: bool,
    take_over: bool,
    watch: bool,
    shaders: Path | None,
    remove: bool,
    as_json: bool,
) -> None:
    """Put a scene on a phone's screen. With one phone connected, --device can be left out."""
    if remove == (scene is not None):
        raise UserError("Give either a SCENE to deploy, or --remove.")
    project = options.Source(scene, cameras, images).open() if scene else None
    adb = Server(server).phone(None if drawing.device == "local" else drawing.device)
    if project is None:
        remove_from_phone(adb, take_over)
        terminal.note(f"Nothing of Splatscope's is left on {adb.name}.")
        return
    named = project.camera(view) if view else None
    splats = options.load_scene(project)
    camera, navigation = opening_view(splats, project.cameras, named, Navigation(mode, target_fps=fps or 0.0))
    with terminal.progress_bar() as bar:
        progress = _announcing(bar)
        deployment = Deployment(adb, take_over, not headless, progress, drawing.limits, shaders or SHADERS)
    with deployment:
        deployment.stream(mirror_side=0)
        with terminal.progress_bar() as bar:
            settings, pinned = drawing.settings(project.settings), drawing.typed.keys() & {"pipeline", "sort"}
            deployment.show(splats, camera, settings, navigation, _announcing(bar), pinned)
        _print(_figures(deployment, _frames(deployment)), as_json)
        with suppress(KeyboardInterrupt):
            while watch:
                _print(_figures(deployment, _frames(deployment)), as_json)


def _announcing(bar: Progress) -> Progress:
    """Leaves a line for each step, which the bar would not."""
    seen: set[str] = set()

    def progress(step: str, fraction: float) -> None:
        if step not in seen:
            seen.add(step)
            terminal.note(f"{step}...")
        bar(step, fraction)

    return progress


def _frames(deployment: Deployment) -> list[LiveFrame]:
    """A second's worth, after the one that pays for allocating and recording."""
    frames: list[LiveFrame] = []
    until = time.monotonic() + _FIRST_LOOK_S
    while len(frames) < 2 or time.monotonic() < until:
        update = deployment.poll()
        frames += update.frames
        for note in update.notes:
            terminal.note(note)
    return frames[1:]


def _figures(deployment: Deployment, frames: list[LiveFrame]) -> dict[str, Any]:
    last, settings = frames[-1], deployment.settings
    return {
        "device": deployment.phone.name,
        "on_screen": deployment.phone.on_screen,
        "size": [last.camera.width, last.camera.height],
        "scale": last.scale,
        **{name: getattr(settings, name) for name in ("pipeline", "sort", "variant")},
        "frame_ms": median(frame.timing.frame_ms for frame in frames),
        "screen_fps": last.screen_fps or None,
        "stages": {
            name: fmean(it.timing.stages.get(name, 0) for it in frames) for name in last.timing.stages
        },
        "gpu_bytes": deployment.phone.memory().gpu_bytes,
        "bytes_sent": deployment.phone.bytes_sent,
    }


def _print(figures: dict[str, Any], as_json: bool) -> None:
    if as_json:
        return terminal.print_json(figures)
    rate = f"{figures['screen_fps']:.0f} FPS on screen" if figures["screen_fps"] else "off screen"
    click.echo(
        "{device}: {size[0]}x{size[1]} with {pipeline}/{sort}/{variant}, {frame_ms:.1f} ms a frame, ".format(
            **figures
        )
        + f"{rate}, {figures['gpu_bytes'] / 1e6:.0f} MB on the GPU, {figures['bytes_sent'] / 1e6:.1f} MB sent"
    )
