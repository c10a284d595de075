"""Results go to standard output; progress and warnings go to standard error."""

import json
import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click
lazy from tqdm import tqdm

from device.progress import Progress


def print_json(value: Any) -> None:
    """Print strict JSON, in which a figure that is not finite is null."""
    click.echo(json.dumps(_plain(value), indent=2))


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if hasattr(value, "items"):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def note(message: str) -> None:
    """Tell the user something that is not the command's result, without breaking a progress bar."""
    tqdm.write(message, file=sys.stderr)


def warn(message: str) -> None:
    note(f"Warning: {message}")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """One bar that follows whichever step reports last. It shows only on a terminal, and leaves no trace."""
    layout = "{desc} {percentage:3.0f}%|{bar:30}| {elapsed}"
    with tqdm(total=1.0, bar_format=layout, leave=False, disable=None, delay=0.3, miniters=0) as bar:

        def show(step: str, fraction: float) -> None:
            if not bar.disable:
                bar.set_description_str(step, refresh=False)
                bar.update(min(max(fraction, 0.0), 1.0) - bar.n)

        yield show
