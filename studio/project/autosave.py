"""Unsaved edits, kept in the user's own folder until they are saved or given up.

Each process has a file of its own for each scene. One whose process is gone was left by a crash.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import platformdirs
import psutil

from device.errors import UserError
from studio.cameras.formats import fields
from studio.project.file import SUFFIX, from_document, to_document
from studio.project.model import Project

_OWNER = "autosave_of"


def _folder() -> Path:
    return platformdirs.user_state_path("splatscope", appauthor=False).resolve() / "autosave"


def _scene_key(project: Project) -> str:
    return hashlib.sha256(os.fsencode(project.scene_path.resolve())).hexdigest()[:16]


def _process_key(pid: int) -> str:
    """With the start time, since a process id is used again."""
    return f"{pid}-{round(psutil.Process(pid).create_time())}"


def _own_file(project: Project) -> Path:
    return _folder() / f"{_scene_key(project)}-{_process_key(os.getpid())}{SUFFIX}"


def _is_abandoned(file: Path) -> bool:
    try:
        _, pid, started = file.stem.split("-")
        process = psutil.Process(int(pid))
        return abs(process.create_time() - int(started)) > 2 or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess, ValueError:
        return True
    except psutil.AccessDenied:
        return True  # another user's process has the id now


def _left_behind(pattern: str) -> Iterator[tuple[Path, Project]]:
    """The newest first. One that cannot be opened now, as when its disk is unplugged, stays for later."""
    files = [file for file in _folder().glob(pattern + SUFFIX) if _is_abandoned(file)]
    for file in sorted(files, key=lambda file: file.stat().st_mtime_ns, reverse=True):
        with suppress(UserError, OSError):
            document = fields.read_json(file)
            project = from_document(document, file)
            owner = document.get(_OWNER)
            yield file, replace(project, path=Path(owner) if isinstance(owner, str) else None)


def _left_behind_by(project: Project) -> Iterator[tuple[Path, Project]]:
    """Those of the same project file, or of the same scene and cameras where there is none."""

    def identity(one: Project) -> tuple[bool, Path | None]:
        path = one.path or one.cameras_path
        return one.path is None, path.resolve() if path else None

    return (
        pair for pair in _left_behind(f"{_scene_key(project)}-*") if identity(pair[1]) == identity(project)
    )


def autosave(project: Project) -> None:
    """Keep the project as it is now. Neither its own file nor the dataset's folder is touched."""
    _folder().mkdir(parents=True, exist_ok=True)
    owner = str(project.path) if project.path else None
    fields.write_json(_own_file(project), to_document(project, _folder()) | {_OWNER: owner})


def recover(project: Project) -> Project | None:
    """This project as a process that died last had it, if that differs."""
    _, found = next(_left_behind_by(project), (None, None))
    return found if found and to_document(found, _folder()) != to_document(project, _folder()) else None


def abandoned() -> list[Project]:
    """Every project that a process which died left unsaved, the newest first."""
    return [project for _, project in _left_behind("*")]


def discard(project: Project) -> None:
    """Forget this project's unsaved edits: ours, and any that `recover` would give."""
    _own_file(project).unlink(missing_ok=True)
    for file, _ in _left_behind_by(project):
        file.unlink(missing_ok=True)
