"""Keeps large packed scenes in the user's cache folder, so that a file is packed only the first time."""

import hashlib
import mmap
import os
import threading
from contextlib import suppress
from math import prod
from pathlib import Path

import numpy as np

from device.progress import Progress, silent
from studio.files import atomic_write, user_cache
from studio.scene.model import Scene
from studio.scene.pack import Group, PackedScene, pack_scene

VERSION = 1
"""Raise it when a file would be read or packed differently. Entries of other versions are never found."""
LEAST_SPLATS = 500_000
MOST_BYTES = 4 << 30


def cache_folder() -> Path:
    return user_cache("packed")


def packed_scene(
    scene: Scene, sh_degree: int = 3, full_precision: bool = False, progress: Progress = silent
) -> PackedScene:
    """`pack_scene`, remembered by the file's path, size and time. An edited scene has no file."""
    if scene.source is None or len(scene) < LEAST_SPLATS or full_precision:
        return pack_scene(scene, sh_degree, full_precision, progress)
    # A copy that keeps the time stamp could pass for the old file, so some of the splats count too.
    sample = scene.take(slice(None, None, len(scene) // 256))
    key = repr((VERSION, scene.source, min(sh_degree, scene.sh_degree))).encode()
    name = hashlib.sha256(key + b"".join(array.tobytes() for array in sample.arrays)).hexdigest()
    path = cache_folder() / f"{name}.packed"
    with suppress(OSError, ValueError):
        return _load(path)
    packed = pack_scene(scene, sh_degree, full_precision, progress)
    if packed.nbytes < MOST_BYTES // 2:
        threading.Thread(target=_store, args=(path, packed), name="packed scene cache").start()
    return packed


def _load(path: Path) -> PackedScene:
    """Mapped, which is safe because an entry is only ever replaced or removed."""
    with path.open("rb") as file:
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def next_array() -> np.ndarray:
        np.lib.format.read_magic(mapped)
        shape, _, dtype = np.lib.format.read_array_header_1_0(mapped)
        array = np.frombuffer(mapped, dtype, prod(shape), mapped.tell())
        mapped.seek(array.nbytes, os.SEEK_CUR)
        return array.reshape(shape)

    degrees, places, core = (next_array() for _ in range(3))
    groups = tuple(Group(int(degree), *(next_array() for _ in range(3))) for degree in degrees)
    os.utime(path)
    return PackedScene(groups, places, core)


def _store(path: Path, packed: PackedScene) -> None:
    """Gives up quietly: a full or read-only disk only makes the next opening slower."""
    degrees = np.array([group.sh_degree for group in packed.groups])
    arrays: list[np.ndarray] = [degrees, packed.places, packed.core_sphere]
    arrays += [array for group in packed.groups for array in (group.geometry, group.sh, group.clusters)]
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        room = MOST_BYTES - sum(array.nbytes for array in arrays)
        for other in sorted(path.parent.iterdir(), key=lambda other: -other.stat().st_mtime):
            room -= other.stat().st_size
            if room < 0:
                with suppress(PermissionError):  # Windows keeps an entry that is mapped
                    other.unlink()
        with atomic_write(path) as file:
            for array in arrays:
                np.save(file, array)
