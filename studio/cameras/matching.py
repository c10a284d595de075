"""Which photo belongs to which camera."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from device.errors import UserError
from studio.cameras.limits import MAX_FOLDER_ENTRIES
from studio.cameras.model import Camera
from studio.cameras.names import NameIndex, folded, is_photo_name, listed, parts_of

_DEPTH = 4
_NOT_A_PHOTO = re.compile("_depth_|_normal_")  # Blender datasets keep these passes beside their test photos


class PhotoFolder:
    """The photos in a folder and below it, listed once. With no folder it is empty."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self.names = sorted(_walk(folder)) if folder else []
        self._paths = [folder / name for name in self.names] if folder else []
        self._index = NameIndex(self.names)

    def find(self, name: str) -> list[Path]:
        return [self._paths[at] for at in self._index.find(name)]

    def unposed(self, cameras: Sequence[Camera]) -> tuple[Path, ...]:
        """The photos that no camera names, of those that lie beside one that a camera does."""
        used = {camera.photo for camera in cameras if camera.photo}
        spare = [photo for photo in self._paths if photo not in used]
        if not spare:
            return ()
        folders = {photo.parent for photo in used} or {Path(self.folder or "")}
        contested = {photo for camera in cameras if not camera.photo for photo in self.find(camera.name)}
        return tuple(
            photo
            for photo in spare
            if photo.parent in folders and photo not in contested and not _NOT_A_PHOTO.search(photo.name)
        )


def _walk(folder: Path) -> list[str]:
    names, seen, level = [], 0, [""]
    for _ in range(_DEPTH):
        below = []
        for prefix in level:
            if prefix and not os.access(folder / prefix, os.R_OK):
                continue
            with os.scandir(folder / prefix) as entries:
                for entry in entries:
                    if (seen := seen + 1) > MAX_FOLDER_ENTRIES:
                        raise UserError(
                            f"{folder} holds more than {MAX_FOLDER_ENTRIES:,} files. "
                            "Name the photos' own folder with --images."
                        )
                    if entry.name.startswith((".", "__MACOSX")):
                        continue
                    if entry.is_dir():
                        below.append(f"{prefix}{entry.name}/")
                    elif is_photo_name(entry.name) and entry.is_file():
                        names.append(prefix + entry.name)
        level = below
    return names


@dataclass(frozen=True)
class Matches:
    cameras: tuple[Camera, ...]
    """Each one's `photo` exists, or is None."""
    ambiguous: Mapping[str, str]
    """A message for each camera that has no photo because several fit."""


def match_photos(cameras: Sequence[Camera], photos: PhotoFolder) -> Matches:
    """Look each camera up by the name in its `photo`, or else by its own."""
    ambiguous = {}
    claims: dict[Path, list[Camera]] = defaultdict(list)
    matched: dict[str, Path] = {}
    for camera in cameras:
        if camera.photo and camera.photo.is_absolute() and camera.photo.is_file():
            matched[camera.name] = camera.photo
            continue
        found = photos.find(camera.photo.as_posix() if camera.photo else camera.name)
        if len(found) > 1:
            ambiguous[camera.name] = (
                f"The view {camera.name!r} fits several photos: {listed(map(str, found))}. "
                "Name a folder that holds only one of them with --images."
            )
        elif found and camera.photo:
            matched[camera.name] = found[0]
        elif found:
            claims[found[0]].append(camera)
    for photo, rivals in claims.items():
        if len(rivals) > 1:  # train/r_0 and test/r_0 both end with r_0.png of the folder test/
            owners = [camera for camera in rivals if _is_in(camera, photo)]
            if not owners:
                message = (
                    f"The photo {photo} fits several views: {listed(camera.name for camera in rivals)}. "
                    "Name the folder that holds their folders with --images."
                )
                ambiguous.update({camera.name: message for camera in rivals})
            rivals = owners
        matched.update({camera.name: photo for camera in rivals})
    return Matches(tuple(replace(camera, photo=matched.get(camera.name)) for camera in cameras), ambiguous)


def _is_in(camera: Camera, photo: Path) -> bool:
    folders = parts_of(folded(camera.name))[:-1]
    return not folders or folders[-1] == folded(photo.absolute().parent.name)
