"""The arguments and options that several commands share.

@click.command()
@options.source
@options.drawing
def command(source: options.Source, drawing: options.Drawing) -> None:
    with drawing.renderer(source.open()) as renderer:
        ...
"""

import functools
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, get_args

import click

from device.limits import ONEPLUS_12R, PROFILES, Limits
from studio.cli.terminal import progress_bar, warn
from studio.files import check_output as check_output
from studio.render.settings import Background, Pipeline, Settings, Shading, Sort, Variant
lazy from device.interface import Device
lazy from studio.deploy import open_device
lazy from studio.project.model import Project
lazy from studio.project.open import open_project
lazy from studio.render.renderer import Renderer
lazy from studio.scene.model import Scene

Callback = Callable[..., Any]
Decorator = Callable[[Callback], Callback]

PATH = click.Path(path_type=Path)
"""Not checked here: the readers say more about a missing file than click can."""


class Size(click.ParamType):
    name = "WxH"

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return self.name

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[int, int]:
        match = re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", value)
        if not match:
            self.fail(
                f"{value!r} is not a size. Give width and height in pixels, as in 1080x2376.", param, ctx
            )
        width, height = int(match[1]), int(match[2])
        if not all(1 <= side <= ONEPLUS_12R.image_size for side in (width, height)):
            self.fail(f"each side must be from 1 to {ONEPLUS_12R.image_size} pixels.", param, ctx)
        return width, height


class Between(click.FloatRange):
    """A `FloatRange` that refuses NaN, which passes click's own comparisons."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number: float = super().convert(value, param, ctx)
        if number != number:
            self.fail(f"{value!r} is not a number.", param, ctx)
        return number


@dataclass(frozen=True)
class Source:
    """SCENE, --cameras and --images, as typed."""

    scene: Path
    cameras: Path | None
    images: Path | None

    def open(self) -> Project:
        """Find the project's files and read its cameras, and print what the user should know."""
        project = open_project(self.scene, self.cameras, self.images)
        for message in project.notes:
            warn(message)
        return project


def load_scene(project: Project) -> Scene:
    """Read the splats, and print what the user should know about them."""
    with progress_bar() as progress:
        scene = project.load_scene(progress)
    for message in scene.notes:
        warn(message)
    return scene


@dataclass(frozen=True)
class Drawing:
    """--device, --limits, and the settings that were typed."""

    device: str
    limits: Limits | None
    typed: Mapping[str, Any]

    def settings(self, base: Settings) -> Settings:
        """A project's own settings, with the typed ones in their place."""
        return replace(base, **self.typed)

    def for_measuring(self) -> Drawing:
        """In colour unless --shading was typed: a project may have been saved with a heat map showing."""
        return replace(self, typed={"shading": "colour", **self.typed})

    def open_device(self) -> Device:
        with progress_bar() as progress:
            return open_device(self.device, progress=progress)

    @contextmanager
    def renderer(self, project: Project) -> Iterator[Renderer]:
        """The project's scene, loaded on the device, which is closed afterwards."""
        scene = load_scene(project)
        with self.open_device() as opened:
            with progress_bar() as progress:
                loaded = Renderer(opened, scene, self.settings(project.settings), self.limits, progress)
            yield loaded


cameras = click.option(
    "--cameras", type=PATH, metavar="C", help="A cameras.json, COLMAP model, transforms.json or LLFF file."
)
images = click.option("--images", type=PATH, metavar="DIR", help="The folder of photos.")
size = click.option("--size", type=Size(), help="Output size in pixels. The whole view fits inside it.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
device = click.option(
    "--device", default="local", show_default=True, metavar="SERIAL", help="`local`, or an adb serial."
)
limits = click.option(
    "--limits",
    type=click.Choice(list(PROFILES), case_sensitive=False),
    callback=lambda _ctx, _param, name: PROFILES.get(name),
    help="Build this phone's plan, on any device.",
)

_SETTINGS = (
    click.option("--scale", type=Between(0.25, 1), help="Render size over output size."),
    click.option("--sh-degree", type=click.IntRange(0, 3), help="The highest SH band to use."),
    click.option("--pipeline", type=click.Choice(get_args(Pipeline)), help="Tiled compute, or sorted quads."),
    click.option("--sort", type=click.Choice(get_args(Sort)), help="Where depths are sorted."),
    click.option("--antialiased/--no-antialiased", default=None, help="Override what the scene's file says."),
    click.option("--background", type=click.Choice(get_args(Background)), help="What lies behind the scene."),
    click.option("--alpha-cutoff", type=Between(0, 1, True, True), help="Skip a splat below this alpha."),
    click.option("--full-precision/--packed", default=None, help="Keep attributes as 32-bit floats."),
    click.option("--variant", type=click.Choice(get_args(Variant)), help="Force a shader variant."),
    click.option("--shading", type=click.Choice(get_args(Shading)), help="What a pixel shows."),
)


def views(help: str) -> Decorator:
    """--views, passed as a list of names or None."""

    def parse(_ctx: click.Context, _param: click.Parameter, text: str | None) -> list[str] | None:
        if text is None:
            return None
        if names := [name.strip() for name in text.split(",") if name.strip()]:
            return names
        raise click.BadParameter("it names no view. Give names with commas between them, as in 0001,0012.")

    return click.option("--views", metavar="A,B", callback=parse, help=help)


def split(default: str, help: str) -> Decorator:
    choice = click.Choice(["test", "train", "all"], case_sensitive=False)
    return click.option("--split", type=choice, default=default, show_default=True, help=help)


def output(help: str, required: bool = True) -> Decorator:
    """-o, passed as `output`. Check it with `check_output` before the work starts."""
    return click.option("-o", "--output", type=PATH, required=required, help=help)


def source(callback: Callback) -> Callback:
    """SCENE, --cameras and --images, passed as `source: Source`."""

    @functools.wraps(callback)
    def gather(scene: Path, cameras: Path | None, images: Path | None, **others: Any) -> Any:
        return callback(source=Source(scene, cameras, images), **others)

    return click.argument("scene", type=PATH)(cameras(images(gather)))


def drawing(callback: Callback) -> Callback:
    """--device, --limits and every drawing setting, passed as `drawing: Drawing`."""

    @functools.wraps(callback)
    def gather(device: str, limits: Limits | None, **others: Any) -> Any:
        given = {field.name: others.pop(field.name, None) for field in fields(Settings)}
        typed = {name: value for name, value in given.items() if value is not None}
        return callback(drawing=Drawing(device, limits, typed), **others)

    decorated: Callback = gather
    for option in reversed((device, limits, *_SETTINGS)):
        decorated = option(decorated)
    return decorated
