"""Splatscope's entry point and its Python API. Each name is imported when it is first used."""

from typing import Any

from studio import VERSION
from studio.api import HOMES, public

__version__ = VERSION
__all__ = list(HOMES)


def __getattr__(name: str) -> Any:
    if name not in HOMES:
        raise AttributeError(f"module 'splatscope' has no attribute {name!r}")
    return public(name)


def __dir__() -> list[str]:
    return __all__


if __name__ == "__main__":
    public("main")(prog_name="splatscope")
