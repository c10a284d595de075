"""Finds the commands, opens the window when none is named, and turns bad input into exit status 2."""

import difflib
import io
import pkgutil
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

import studio.cli
from device.errors import EXPECTED, describe

_WINDOW = "open"


class _BadInput(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for name in _module_names() if self.get_command(ctx, name)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _module_names():
            return None
        return getattr(import_module(f"studio.cli.{cmd_name.replace('-', '_')}"), "command", None)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        own_options = {name for option in self.get_params(ctx) for name in option.opts}
        if not args or not (args[0] in own_options or self.get_command(ctx, args[0])):
            if args and not Path(args[0]).suffix and not Path(args[0]).exists():
                self._refuse_misspelt_command(ctx, args[0])
            args = [_WINDOW, *args]
        return super().parse_args(ctx, args)

    def _refuse_misspelt_command(self, ctx: click.Context, word: str) -> None:
        if close := difflib.get_close_matches(word, self.list_commands(ctx), n=1, cutoff=0.7):
            ctx.fail(f"There is no command or file named {word!r}. Did you mean {close[0]!r}?")

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # `splatscope ... | head`, which click ends quietly
        except EXPECTED as error:
            raise _BadInput(describe(error)) from error


def _module_names() -> list[str]:
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules(studio.cli.__path__)]


@click.group(
    cls=_Commands,
    subcommand_metavar="[SCENE] [--cameras C] [--images DIR] | COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(studio.VERSION, prog_name="splatscope", message="%(prog)s %(version)s")
def main() -> None:
    """A workstation for putting 3D Gaussian Splatting on phones.

    With no command it opens the window, on SCENE or on the sample project.
    SCENE is a scene file, a project file or a trainer's output folder.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe on Windows has a legacy encoding, which cannot hold every file's name.
        sys.stdout.reconfigure(errors="backslashreplace")
