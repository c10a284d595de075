"""How long work reports its progress and is cancelled."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with the step's name and its fraction done, 0 to 1. It cancels by raising `Cancelled`."""


def silent(step: str, fraction: float) -> None:
    """The `Progress` that shows nothing."""
