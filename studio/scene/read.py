"""Opens a scene file of any kind, recognised by its content."""

import re
from pathlib import Path

from device.errors import UserError
from device.progress import Progress, silent
from studio.scene.formats import compressed_ply, ply, ply_file, reduced, splat
from studio.scene.limits import REDOWNLOAD, BadScene
from studio.scene.model import Scene
from studio.scene.source import SceneFile, unchanged
lazy from studio.scene.formats import sog, spz

SUFFIXES = (".ply", ".spz", ".sog", ".splat")

_HEAD_BYTES = 32 << 10
_OPEN_INSTEAD = "Open a .ply, .spz, .sog or .splat file."
_IMPOSTORS = {
    rb"$": f"is empty. {REDOWNLOAD}",
    rb"version https://git-lfs": "is a Git LFS pointer, not the scene. Fetch it with `git lfs pull`.",
    rb"(\.\./)*\.git/annex/|/annex/objects/": "is a git-annex pointer. Fetch the scene with `git annex get`.",
    rb"(?i)\s*<(!doctype|html|\?xml)": "is a web page, not the scene itself. Download the raw file again.",
    rb"\x89PNG|\xff\xd8\xff|RIFF....WEBP": f"is an image, not a splat scene. {_OPEN_INSTEAD}",
    rb"\s*(\[\s*[{\]]|\{\s*\")": f"is JSON, not a splat scene; cameras go with --cameras. {_OPEN_INSTEAD}",
    rb"glTF": "is glTF, which Splatscope does not read. Export the splats as .ply.",
    rb"(\xff\xfep\0l\0y|\xfe\xff\0p\0l\0y)": "is a PLY file saved as UTF-16 text. Save it as UTF-8 or ASCII.",
    rb"\0{32}": f"is damaged: it begins with zeros, as an unfinished download does. {REDOWNLOAD}",
}


def read_scene(path: Path | str, progress: Progress = silent) -> Scene:
    """The scene in a file, or in the folder of an unzipped SOG. Its arrays are read-only.

    Raises `UserError`, with the cause and the remedy, for anything that is not a whole scene.
    """
    path = Path(path)
    try:
        file = SceneFile(_file_of(path))
        with unchanged():
            file.check()
            kind = _kind(file.data[:_HEAD_BYTES], path)
            scene = _read(kind, file, progress)
    except BadScene as error:
        raise UserError(f"{path} {error}") from None
    except FileNotFoundError:
        raise UserError(f"{path} does not exist. Check its name and its folder.") from None
    except OSError as error:
        raise UserError(
            f"{path} cannot be read: {error.strerror or error}. Check that you can open it."
        ) from None
    except MemoryError:
        raise UserError(
            f"{path} declares more splats than there is free memory for. "
            "If the file is whole, close other programs or prune the scene."
        ) from None
    for array in scene.arrays:
        array.flags.writeable = False
    if kind != "sog folder":  # whose images could change with no trace in its meta.json
        object.__setattr__(scene, "source", file.source)
    return scene


def looks_like_scene(path: Path) -> bool:
    """Whether the file begins as a scene does. A point cloud's PLY, or any gzip or zip file, also does."""
    try:
        with _file_of(path).open("rb") as file:
            return bool(_kind(file.read(_HEAD_BYTES), path))
    except OSError, BadScene:
        return False


def _file_of(path: Path) -> Path:
    if path.is_dir() and (path / "meta.json").is_file():
        return path / "meta.json"
    if path.exists() and not path.is_file():  # opening a pipe would wait for ever
        raise BadScene(f"is {'a folder' if path.is_dir() else 'not a regular file'}. {_OPEN_INSTEAD}")
    return path


def _kind(head: bytes, path: Path) -> str:
    if ply_file.MAGIC.match(head):
        return "ply"
    if head.startswith((b"NGSP", b"\x1f\x8b\x08")):
        return "spz"
    if head.startswith(b"PK\x03\x04"):
        return "sog"
    text = head.removeprefix(b"\xef\xbb\xbf")
    if text.lstrip().startswith(b"{") and b'"means"' in text:
        return "sog folder"
    impostor = next(
        (what for pattern, what in _IMPOSTORS.items() if re.match(pattern, text, re.DOTALL)), None
    )
    # A first coordinate can spell anything, so only evidence in the records outranks those signatures.
    if splat.resembles(head, named_so=path.suffix.lower() == ".splat" and not impostor):
        return "splat"
    raise BadScene(impostor or f"is not a splat scene in any format that Splatscope reads. {_OPEN_INSTEAD}")


def _read(kind: str, file: SceneFile, progress: Progress) -> Scene:
    # These two bring image and compression libraries that a .ply should not wait for.
    if kind == "spz":
        return spz.read(file, progress)
    if kind.startswith("sog"):
        return sog.read(file, progress)
    if kind == "splat":
        return splat.read(file, progress)
    container = ply_file.PlyFile(file)
    vertex = container.elements.get("vertex")
    if vertex and "packed_position" in vertex.names:
        return compressed_ply.read(container, progress)
    if not vertex and any(name in container.elements for name in reduced.GROUPS):
        return reduced.read(container, progress)
    return ply.read(container, progress)
