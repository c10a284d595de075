"""The JSON files that measurements are kept in."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from device.errors import UserError
from studio.files import check_version


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turns the failure to understand a file into a message. `kind` is such as "a recording"."""
    try:
        yield
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror or error}. Check its name.") from error
    except (ValueError, TypeError, LookupError, AttributeError, EOFError, RecursionError) as error:
        raise UserError(f"{path} is not {kind}, or is damaged ({error!r}). Save it again.") from error


def parse_versioned(text: bytes, path: Path, version: int) -> dict[str, Any]:
    stored: dict[str, Any] = json.loads(text)
    check_version(path, stored["version"], version)
    return stored
