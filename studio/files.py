"""Where the product's own files are, and how users' files are written and versioned."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

lazy import platformdirs

from device.errors import UserError

_PACKAGE = Path(__file__).parent
# A wheel carries these folders inside the package; a checkout has them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "shaders").is_dir() else _PACKAGE.parent
SHADERS = _ROOT / "shaders"
ASSETS = _ROOT / "assets"


def user_cache(name: str) -> Path:
    """The folder, which may not exist yet, for one kind of thing that can be worked out again."""
    return platformdirs.user_cache_path("splatscope", appauthor=False) / name


def check_version(where: object, found: float, newest: int) -> None:
    """Refuse what a later Splatscope stored in one of our own formats."""
    if found > newest:
        raise UserError(
            f"{where} has format version {str(found).removesuffix('.0')}, "
            f"and this Splatscope reads up to {newest}. Update Splatscope."
        )


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Write beside `path`, and take its place only when the whole file is on disk."""
    path = path.resolve()
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        if error.filename == str(partial):
            error.filename = str(path)  # the name that the user knows
        raise
    finally:
        partial.unlink(missing_ok=True)


def relative_path(path: Path, folder: Path) -> str:
    """With forward slashes. Absolute where there is no way there, as between Windows drives."""
    path = path.parent.resolve() / path.name
    try:
        return Path(os.path.relpath(path, folder.resolve())).as_posix()
    except ValueError:
        return path.as_posix()


def check_output(path: Path, inputs: Iterable[Path | None]) -> None:
    """Refuse an output that is one of the inputs, under any name, or that has no folder to go in."""
    if path.exists() and any(other and other.exists() and path.samefile(other) for other in inputs):
        raise UserError(f"{path} is one of the inputs. Choose another name for the output.")
    if not path.resolve().parent.is_dir():
        raise UserError(f"{path} cannot be written: there is no folder {path.parent}. Create it first.")
