"""The files that scoring writes: images for the paper's metrics script, and CSV."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from PIL import Image

from device.errors import UserError
from studio.cameras.model import Camera
from studio.cameras.photos import Photo, Pixels
from studio.files import atomic_write

METHOD = "splatscope"


def spreadsheet_text(text: str) -> str:
    """With an apostrophe before what a spreadsheet would run as a formula."""
    runs = text.startswith(("\t", "\r", "\n")) or text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if runs else text


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    for row in rows:
        cells = [cell if isinstance(cell, int | float) else spreadsheet_text(str(cell)) for cell in row]
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerow(cells)
    return text.getvalue()


def write_csv(text: str, path: Path) -> None:
    """With a byte-order mark, without which Excel misreads names that are not ASCII."""
    with atomic_write(path) as file:
        file.write(text.encode("utf-8-sig", errors="replace"))


def write_image(pixels: Pixels, path: Path) -> None:
    """In the format that the extension names, or else PNG."""
    format = Image.registered_extensions().get(path.suffix.lower(), "PNG")
    if format not in ("JPEG", "WEBP", "TIFF", "BMP", "PPM"):
        format = "PNG"
    with atomic_write(path) as file:  # each format passes over the others' options
        quality = {"quality": 95} if format == "JPEG" else {}
        Image.fromarray(pixels).save(file, format, compress_level=2, lossless=True, **quality)


class PairFolder:
    """`SPLIT/splatscope/renders/00000.png` and `gt/00000.png`, which `metrics.py -m FOLDER` reads.

    That script scores whatever it finds, so a folder with other views in it is refused.
    """

    def __init__(self, folder: Path, cameras: Sequence[Camera]) -> None:
        self._places: dict[str, tuple[Path, str]] = {}
        counts: dict[Path, int] = {}
        for camera in cameras:
            # Views of an unknown split are scored only where the user names them as the test views.
            method = folder / ("test" if camera.split in (None, "unknown") else str(camera.split)) / METHOD
            self._places[camera.name] = method, f"{counts.setdefault(method, 0):05}.png"
            counts[method] += 1
        for method, count in counts.items():
            ours = {f"{index:05}.png" for index in range(count)}
            if any(file.name not in ours for file in method.glob("*/*.png")):
                raise UserError(f"{method} holds other views, from an earlier run. Choose another folder.")
            for kind in ("renders", "gt"):
                (method / kind).mkdir(parents=True, exist_ok=True)

    def save(self, photo: Photo, render: Pixels) -> None:
        """Pixels with no source are black in both."""
        method, name = self._places[photo.camera.name]
        write_image(
            render if photo.mask is None else render * photo.mask[..., None], method / "renders" / name
        )
        write_image(photo.pixels, method / "gt" / name)
