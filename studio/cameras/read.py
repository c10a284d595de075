"""Finding a camera file, recognising its format by its content, and reading it with its photos' paths."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from device.errors import UserError
from studio.cameras.formats import colmap, fields, inria, llff, transforms
from studio.cameras.matching import PhotoFolder, match_photos
from studio.cameras.model import Camera
from studio.cameras.names import child, listed
from studio.cameras.trainers import read_training

Format = Literal["inria", "colmap", "transforms", "llff"]

_NUMPY = b"\x93NUMPY"
_COLMAP_STEMS = ("cameras", "images", "points3d", "rigs", "frames")
_PLACES = (  # in a folder, most trusted first
    "cameras.json",
    "",
    "sparse/0",
    "sparse",
    "0",
    "colmap",
    "transforms.json",
    "transforms_train.json",
    "transforms_test.json",
    "colmap/sparse/0",
    "poses_bounds.npy",
)


@dataclass(frozen=True)
class CameraFile:
    path: Path
    format: Format
    files: tuple[Path, ...]
    """All that was read."""
    cameras: tuple[Camera, ...]
    """With unique names. A split is set only where the file declares one."""
    photos: PhotoFolder
    ambiguous: Mapping[str, str]
    """Why a camera has no photo, where several fit it."""
    notes: tuple[str, ...]


def read_cameras(path: Path | str, images: Path | str | None = None) -> tuple[Camera, ...]:
    """The cameras of a cameras.json, COLMAP model, transforms.json or LLFF file, or of a folder with one.

    Each has the path of its photo in `images`, or by default in the folder where its format keeps them.
    """
    return read_camera_file(Path(path), Path(images) if images else None).cameras


def find_camera_file(folder: Path) -> Path | None:
    """The camera file or COLMAP model of a dataset or a trainer's output."""
    for place in _PLACES:
        found = child(folder, *filter(None, place.split("/")))
        if found and (colmap.files_of(found) if found.is_dir() else "." in place):
            return found
    return None


def is_camera_file(path: Path) -> bool:
    """Whether this looks like something for `read_cameras`. It may still be damaged."""
    if path.is_dir():
        return find_camera_file(path) is not None
    if not path.is_file():
        return False
    start = _start(path)
    keys = (b'"frames"', b'"fl_x"', b'"camera_angle_x"', b'"img_name"', b'"rotation"')
    is_json = _is_json(start) and b'"splatscope_project"' not in start
    return _is_colmap_part(path) or start.startswith(_NUMPY) or (is_json and any(k in start for k in keys))


def _start(path: Path) -> bytes:
    """Without the zeros of UTF-16, and in lower case unless it is NumPy's."""
    with path.open("rb") as file:
        start = file.read(1 << 16)
    return start if start.startswith(_NUMPY) else start.replace(b"\0", b"").lower()


def _is_json(start: bytes) -> bool:
    return start.lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")[:1] in (b"[", b"{")


def _is_colmap_part(path: Path) -> bool:
    return path.stem.lower() in _COLMAP_STEMS and path.suffix.lower() in (".bin", ".txt")


def read_camera_file(path: Path, images: Path | None = None) -> CameraFile:
    if not path.exists():
        raise UserError(f"{path} does not exist. Check the path of the cameras.")
    if images and not images.is_dir():
        raise UserError(f"{images} is not a folder. Name the folder that holds the photos.")
    found = find_camera_file(path) if path.is_dir() else path
    if not found:
        raise UserError(
            f"{path} holds no cameras.json, COLMAP model (cameras and images, .bin or .txt), "
            "transforms.json or poses_bounds.npy. Name the camera file itself."
        )
    format: Format
    files, notes = [found], list[str]()
    if found.is_dir() or _is_colmap_part(found):
        format, files = "colmap", _colmap_files(found)
        above = files[0].absolute().parents[:4]
        photos = PhotoFolder(
            images or _images_in(*above[: 4 if "colmap" in [f.name for f in above[2:3]] else 3])
        )
        cameras = colmap.read(*files)
    elif (start := _start(found)).startswith(_NUMPY):
        format, photos = "llff", PhotoFolder(images or _images_in(found.parent))
        cameras, notes = llff.read(found, photos)
    elif not _is_json(start):
        raise UserError(_not_cameras(found, start))
    elif isinstance(document := fields.read_json(found), list):
        format, photos = "inria", PhotoFolder(images or _images_in(found.parent))
        if cameras := inria.from_entries(document, found):
            training = read_training(found.parent)
            cameras = inria.with_trainer_order(cameras, training.held_out if training else None)
    else:
        format, frames = "transforms", transforms.frames_of(document, found)
        test = child(found.parent, "transforms_test.json")
        if path.is_dir() and test and found.name.lower() == "transforms_train.json":
            found, files = path, [found, test]
            frames += transforms.frames_of(fields.read_json(test), test)
        beside = files[0].parent
        photos = PhotoFolder(images or transforms.photo_folder(frames, beside) or _images_in(beside))
        cameras = transforms.to_cameras(frames, photos)
    if not cameras:
        raise UserError(f"{found} has no cameras in it. Export them again.")
    cameras, repeated = _with_unique_names(cameras)
    if repeated:
        notes.append(f"{found} repeats the names {listed(repeated)}. The later ones are numbered.")
    matches = match_photos(cameras, photos)
    return CameraFile(found, format, tuple(files), matches.cameras, photos, matches.ambiguous, tuple(notes))


def _colmap_files(path: Path) -> list[Path]:
    if path.is_dir():
        files: Sequence[Path | None] = colmap.files_of(path) or ()
    else:
        files = [child(path.parent, stem + path.suffix) for stem in ("cameras", "images")]
    if not all(files):
        raise UserError(
            f"{path} is part of a COLMAP model, which needs cameras{path.suffix} and images{path.suffix} "
            "in one folder. Copy the whole model."
        )
    return [file for file in files if file]


def _images_in(*folders: Path) -> Path | None:
    return next((found for f in folders if (found := child(f, "images")) and found.is_dir()), None)


def _not_cameras(path: Path, start: bytes) -> str:
    if not start.strip():
        return f"{path} is empty. Copy or export the cameras again."
    if start.startswith(b"version https://git-lfs"):
        return f"{path} is a Git LFS pointer, not the file itself. Run `git lfs pull` where it came from."
    if path.suffix.lower() == ".json":
        return f"{path} is not valid JSON: it does not start with [ or {{. Remove what comes before."
    return (
        f"{path} is not a camera file. Give a cameras.json, a COLMAP model, a transforms.json "
        "or a poses_bounds.npy."
    )


def _with_unique_names(cameras: list[Camera]) -> tuple[list[Camera], list[str]]:
    taken = {camera.name for camera in cameras}
    seen: Counter[str] = Counter()
    unique = []
    for camera in cameras:
        seen[camera.name] += 1
        if seen[camera.name] > 1:
            while (name := f"{camera.name} ({seen[camera.name]})") in taken:
                seen[camera.name] += 1
            camera = replace(camera, name=name)
        unique.append(camera)
    return unique, [name for name, count in seen.items() if count > 1]
