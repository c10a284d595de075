"""A SOG scene's meta.json and images, from a zip archive or from a folder."""

import io
import json
import posixpath
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any, NoReturn

import cv2
import numpy as np
from PIL import PngImagePlugin, WebPImagePlugin
from PIL.Image import DecompressionBombError

from studio.scene.formats.decoding import Bytes
from studio.scene.limits import MAX_HEADER_BYTES, BadScene, cut_short, damaged
from studio.scene.source import SceneFile

_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)


class SogFiles:
    def __init__(self, file: SceneFile) -> None:
        self._file = file
        self._archive: zipfile.ZipFile | None = None
        if file.data[:2] == b"PK":
            self._open_archive()
            text = self._read("meta.json", MAX_HEADER_BYTES)
        else:
            text = file.data[:MAX_HEADER_BYTES]
        try:
            self.meta: dict[str, Any] = json.loads(text)
        except ValueError, RecursionError:
            raise damaged("its meta.json is not valid JSON") from None

    def _open_archive(self) -> None:
        try:
            self._archive = zipfile.ZipFile(self._file.reader())
        except _ZIP_ERRORS:
            raise cut_short("it is a zip archive, and the list of files at its end is missing") from None
        # Zipping the folder, and not its files, puts them one level down.
        metas = [name for name in self._archive.namelist() if posixpath.basename(name) == "meta.json"]
        if len(metas) != 1 and "meta.json" not in metas:
            raise BadScene("is a zip archive, and not one SOG scene. Unpack it, and open the scene inside.")
        self._prefix = min(metas, key=len).removesuffix("meta.json")

    def _read(self, name: str, limit: int) -> bytes:
        if not name.isprintable() or PurePosixPath(name).name != name or PureWindowsPath(name).name != name:
            raise damaged(f"it names the file {name[:60]!r}, which is not beside its meta.json")
        try:
            if self._archive is None:
                path = self._file.source.path.with_name(name)
                if not path.is_file():
                    raise KeyError(name)
                return path.read_bytes() if path.stat().st_size <= limit else _too_large(name)
            self._file.check()
            member = self._archive.getinfo(self._prefix + name)
            # The other methods unpack without a bound.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise damaged(f"its {name} is neither stored nor deflated")
            with self._archive.open(member) as opened:
                return opened.read(member.file_size + 1) if member.file_size <= limit else _too_large(name)
        except KeyError:
            raise BadScene(
                f"needs the file {name[:60]}, which is missing. Copy all of the scene's files."
            ) from None
        except _ZIP_ERRORS as error:
            raise damaged(f"its {name[:60]} does not unpack ({str(error)[:80]})") from None

    def packed_bytes(self, names: list[str]) -> int:
        """How large the scene is on disk."""
        if self._archive is not None:
            return len(self._file.data)
        paths = {self._file.source.path.parent / PurePosixPath(name).name for name in names}
        return sum(path.stat().st_size for path in paths if path.is_file())

    def image(self, name: str, pixels: int, most: int = 0) -> Image:
        """An image that should hold about so many pixels; refused undecoded if it has far more."""
        most = most or 2 * pixels + (1 << 20)
        data = self._read(name, 5 * most)
        kind = PngImagePlugin.PngImageFile if data[:4] == b"\x89PNG" else WebPImagePlugin.WebPImageFile
        try:
            width, height = kind(io.BytesIO(data)).size
        except DecompressionBombError:
            _too_large(name)
        except OSError, SyntaxError, ValueError:
            raise damaged(f"its {name[:60]} is no whole WebP or PNG image") from None
        if not pixels <= width * height <= most:
            raise damaged(f"its {name[:60]} is {width}×{height}, where meta.json needs {pixels:,} pixels")
        return Image(name, data, width, height)


@dataclass(frozen=True)
class Image:
    name: str
    data: bytes
    width: int
    height: int

    def decode(self) -> Bytes:
        """(pixels, 4) RGBA. OpenCV, unlike Pillow, lets other threads run meanwhile."""
        stored = cv2.imdecode(np.frombuffer(self.data, np.uint8), cv2.IMREAD_UNCHANGED)
        if stored is None or stored.dtype != np.uint8 or stored.shape[:2] != (self.height, self.width):
            raise damaged(f"its {self.name[:60]} does not decode as an 8-bit image")
        channels = stored.size // (self.width * self.height)
        code = {1: cv2.COLOR_GRAY2RGBA, 3: cv2.COLOR_BGR2RGBA, 4: cv2.COLOR_BGRA2RGBA}[channels]
        return cv2.cvtColor(stored, code).astype(np.uint8, copy=False).reshape(-1, 4)


def _too_large(name: str) -> NoReturn:
    raise damaged(f"its {name[:60]} is far larger than its splats need")
