"""Matching names to cameras and files, whatever their folder, extension, letter case or Unicode form."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from device.errors import UserError
from studio.cameras.model import Camera

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp", ".avif", ".ppm")


def folded(text: str) -> str:
    """macOS decomposes accents in file names, and Windows ignores their case."""
    return unicodedata.normalize("NFC", text.casefold())


def parts_of(name: str) -> tuple[str, ...]:
    return tuple(part for part in name.replace("\\", "/").split("/") if part not in ("", "."))


def is_photo_name(name: str) -> bool:
    return name.lower().endswith(PHOTO_SUFFIXES)


def without_suffix(name: str) -> str:
    """Only a photo's extension is removed: `frame.0001` stays whole."""
    return name.rpartition(".")[0] if is_photo_name(name) else name


def child(folder: Path, *names: str) -> Path | None:
    """The existing path `folder/names...`, in any letter case."""
    for name in names:
        try:
            if (folder / name).exists():
                folder = folder / name
            else:
                folder = next(entry for entry in folder.iterdir() if folded(entry.name) == folded(name))
        except OSError, ValueError, StopIteration:
            return None
    return folder


def printable(name: str) -> str:
    """With control characters and undecodable bytes escaped, so that a terminal shows them as text."""
    return name if name.isprintable() else ascii(name)


def listed(names: Iterable[str], most: int = 5) -> str:
    """Names for a message: "a, b and 3 more"."""
    names = list(names)
    return ", ".join(map(printable, names[:most])) + (
        f" and {len(names) - most:,} more" if len(names) > most else ""
    )


class NameIndex:
    """Finds a name among many in constant time. Two names match when one path ends with the other."""

    def __init__(self, names: Iterable[str]) -> None:
        self._parts = [parts_of(name) for name in names]
        self._ending_with: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for index, parts in enumerate(self._parts):
            key = self._key(parts)
            for start in range(len(key)):
                self._ending_with[key[start:]].append(index)

    @staticmethod
    def _key(parts: tuple[str, ...]) -> tuple[str, ...]:
        return parts_of(folded(without_suffix("/".join(parts))))

    def find(self, name: str) -> list[int]:
        """The positions of the best matches: one, none, or several that fit equally well."""
        parts = parts_of(name)
        key = self._key(parts)
        found = self._ending_with.get(key, [])
        for start in range(1, len(key)):
            tails = self._ending_with.get(key[start:], [])
            found = found or [index for index in tails if len(self._parts[index]) == len(key) - start]
        if len(found) < 2:
            return found

        def misfit(index: int) -> tuple[bool, bool, bool]:
            own = self._parts[index]
            other_extension = is_photo_name(name) and folded(own[-1]) != folded(parts[-1])
            other_case = without_suffix(own[-1]) != without_suffix(parts[-1])
            return len(own) > len(parts), other_extension, other_case

        best = min(map(misfit, found))
        return [index for index in found if misfit(index) == best]


def find_cameras(cameras: Sequence[Camera], names: Iterable[str]) -> tuple[Camera, ...]:
    """The camera of each name, which may have or lack its folder and extension."""
    exact = {camera.name: camera for camera in cameras}
    index = cache(lambda: NameIndex(camera.name for camera in cameras))  # an exact name needs none
    chosen = []
    for name in names:
        found = [exact[name]] if name in exact else [cameras[at] for at in index().find(name)]
        if not cameras:
            raise UserError(f"There is no view {name!r}: no cameras were found. Name them with --cameras.")
        if not found:
            raise UserError(f"There is no view named {name!r}. The views are {listed(sorted(exact))}.")
        if len(found) > 1:
            several = listed(camera.name for camera in found)
            raise UserError(f"The name {name!r} fits several views: {several}. Give one of them in full.")
        chosen.append(found[0])
    return tuple(chosen)


def find_camera(cameras: Sequence[Camera], name: str) -> Camera:
    return find_cameras(cameras, [name])[0]
