"""`splatscope [SCENE]`: the window."""

import sys
from pathlib import Path

import click

from studio.cli import options


@click.command()
@click.argument("scene", type=options.PATH, required=False)
@options.cameras
@options.images
def command(scene: Path | None, cameras: Path | None, images: Path | None) -> None:
    """Open the window. The word `open` may be left out.

    With no SCENE it shows the sample project.
    """
    from studio.ui.app import run

    sys.exit(run(scene, cameras, images))
