"""The file behind a scene: its bytes, and whether it is still the file that was read."""

import io
import mmap
import os
import weakref
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from device.errors import UserError

MAP_FROM_BYTES = 32 << 20
"""A smaller file is copied in milliseconds, which leaves its writer free to do anything to it."""


@dataclass(frozen=True)
class Source:
    """Tells one version of one file from every other."""

    path: Path  # resolved
    size: int
    mtime_ns: int


class SceneFile:
    """A file's bytes: mapped when it is large.

    A trainer that saves again truncates its file in place, and touching a mapped page past the new end
    kills the process. So `check` comes before each use. A file that is deleted, or replaced by a rename as
    our own writers do, stays whole for as long as it is mapped.
    """

    def __init__(self, path: Path) -> None:
        self.data: bytes | mmap.mmap
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            self.source = Source(path.resolve(), status.st_size, status.st_mtime_ns)
            self.mapped = status.st_size >= MAP_FROM_BYTES
            if self.mapped:
                self.data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                self._descriptor = os.dup(file.fileno())
                weakref.finalize(self, os.close, self._descriptor)
            else:
                self.data = file.read(status.st_size)

    def reader(self) -> BinaryIO:
        """The bytes as a stream from their start. Plain reads, which a rewritten file cannot crash."""
        if not self.mapped:
            return io.BytesIO(self.data)
        os.lseek(self._descriptor, 0, os.SEEK_SET)
        return open(self._descriptor, "rb", closefd=False)

    def check(self) -> None:
        if not self.mapped:
            return
        status = os.fstat(self._descriptor)
        if (status.st_size, status.st_mtime_ns) != (self.source.size, self.source.mtime_ns):
            raise UserError(
                f"{self.source.path} has been rewritten since it was opened. "
                "Open it again once the program that is writing it has finished."
            )
