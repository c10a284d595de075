"""The file behind a scene: its bytes, and whether it is still the file that was read."""

import ctypes
import io
import mmap
import os
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np

from device.errors import UserError
lazy from studio.scene.truncation import guard

MAP_FROM_BYTES = 32 << 20
"""A smaller file is copied in milliseconds, which leaves its writer free to do anything to it."""
_PAGE_OUT_BYTES = 32 << 20


@dataclass(frozen=True)
class Source:
    """Tells one version of one file from every other."""

    path: Path  # resolved
    size: int
    mtime_ns: int


class SceneFile:
    """A file's bytes: mapped when it is large.

    A trainer that saves again rewrites its file in place, and the mapping changes with it. So `check` comes
    before each use, and `unchanged` repeats it after. A file that is deleted, or replaced by a rename as
    our own writers do, stays whole for as long as it is mapped.
    """

    def __init__(self, path: Path) -> None:
        self.data: bytes | mmap.mmap
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            self.source = Source(path.resolve(), status.st_size, status.st_mtime_ns)
            self.mapped = status.st_size >= MAP_FROM_BYTES
            if self.mapped:
                self._map(file.fileno())
            else:
                self.data = file.read(status.st_size)
                if _changed(file.fileno(), self.source):
                    raise self._rewritten()

    def _map(self, descriptor: int) -> None:
        try:
            self.data = mmap.mmap(descriptor, self.source.size, access=mmap.ACCESS_READ)
        except ValueError:  # it is shorter already
            raise self._rewritten() from None
        self._descriptor = os.dup(descriptor)
        weakref.finalize(self.data, os.close, self._descriptor)  # an array may outlive its scene
        if sys.platform != "win32":  # which lets nobody truncate a mapped file
            guard(self.data, partial(_changed, self._descriptor, self.source))

    def reader(self) -> BinaryIO:
        """The bytes as a stream from their start."""
        if not self.mapped:
            return io.BytesIO(self.data)
        os.lseek(self._descriptor, 0, os.SEEK_SET)
        return open(self._descriptor, "rb", closefd=False)

    def page_out(self) -> None:
        """In steps, and any later use brings them back. Unmapping gigabytes at once stalls every thread."""
        if self.mapped and sys.platform != "win32":
            madvise = ctypes.CDLL(None).madvise  # The mapping's own method holds the GIL.
            whole = np.frombuffer(self.data, np.uint8)
            for step in np.split(whole, range(_PAGE_OUT_BYTES, len(whole), _PAGE_OUT_BYTES)):
                madvise(step.ctypes, ctypes.c_size_t(len(step)), mmap.MADV_DONTNEED)

    def check(self) -> None:
        if not self.mapped:
            return
        if (used := _used.get(None)) is not None:
            used.add(self)
        if _changed(self._descriptor, self.source):
            raise self._rewritten()

    def _rewritten(self) -> UserError:
        return UserError(
            f"{self.source.path} has been rewritten since it was opened. "
            "Open it again once the program that is writing it has finished."
        )


_used: ContextVar[set[SceneFile]] = ContextVar("used")


@contextmanager
def unchanged() -> Iterator[None]:
    """Check again each file that this thread used inside, so that nothing made of mixed bytes gets out.

    That error also takes the place of any that those bytes caused.
    """
    used: set[SceneFile] = set()
    token = _used.set(used)
    try:
        yield
    finally:
        _used.reset(token)
        for file in used:
            file.check()


def _changed(descriptor: int, source: Source) -> bool:
    status = os.fstat(descriptor)
    return (status.st_size, status.st_mtime_ns) != (source.size, source.mtime_ns)
