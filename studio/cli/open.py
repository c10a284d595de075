"""`splatscope [SCENE]`: the window."""

import os
import sys
from pathlib import Path

import click

from device.errors import UserError
from studio.cli import options


@click.command()
@click.argument("scene", type=options.PATH, required=False)
@options.cameras
@options.images
def command(scene: Path | None, cameras: Path | None, images: Path | None) -> None:
    """Open the window. The word `open` may be left out.

    With no SCENE it shows the sample project.
    """
    # Qt would abort the process here, and blame a missing plugin.
    if sys.platform == "linux" and not any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    ):
        raise UserError(
            "There is no display for the window. Run this in a desktop session or through `ssh -X`, "
            "or use one of the commands that `splatscope --help` lists."
        )
    try:
        from studio.ui.app import run
    except ImportError as error:
        raise UserError(
            f"The window cannot start: {error}. Install Qt and its system libraries; "
            "in a clone, `python3 scripts/prepare.py run` does."
        ) from error

    sys.exit(run(scene, cameras, images))
