"""A camera's photo, as the 3DGS paper's protocol compares it with a render."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
lazy import cv2

from device.errors import UserError
from studio.cameras.limits import MAX_PHOTO_PIXELS
from studio.cameras.model import Camera, Distortion
from studio.render.settings import Background

Pixels = NDArray[np.uint8]
Mask = NDArray[np.bool_]

_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "AVIF", "PPM")
_TRAINER_WIDTH = 1600
_STRIP_PIXELS = 1 << 18

warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # we have a limit of our own


@dataclass(frozen=True, eq=False)
class Photo:
    pixels: Pixels
    """(h, w, 3), undistorted, and black where there is no source."""
    mask: Mask | None
    """(h, w), true where a pixel has a source. None when all have."""
    camera: Camera
    """Scaled to `pixels`: the one to render."""
    path: Path
    file_size: tuple[int, int]


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    too_large = f"{path} has more than {MAX_PHOTO_PIXELS // 10**6} megapixels. Use a smaller copy of it."
    try:
        Image.init()
        with Image.open(path, formats=[name for name in _FORMATS if name in Image.OPEN]) as image:
            if image.width * image.height > MAX_PHOTO_PIXELS:
                raise UserError(too_large)
            yield image
    except Image.DecompressionBombError as error:
        raise UserError(too_large) from error
    except FileNotFoundError as error:
        raise UserError(f"The photo {path} is missing. Put it back, or name its new folder.") from error
    except (OSError, ValueError, SyntaxError, EOFError, MemoryError) as error:
        raise UserError(
            f"The photo {path} cannot be read ({error}). Copy it again, or save it as JPEG or PNG."
        ) from error


def photo_size(path: Path) -> tuple[int, int]:
    """Width and height of the raw pixel grid, from the header alone."""
    with _opened(path) as image:
        return image.size


def trained_size(size: tuple[int, int], resolution: int | None) -> tuple[int, int]:
    """What the 3DGS trainer's `-r` makes of a photo: a divisor, a width, or -1 for at most 1600 wide."""
    width, height = size
    if resolution in (1, 2, 4, 8):
        return max(1, round(width / resolution)), max(1, round(height / resolution))
    if resolution is None or (resolution <= 0 and width <= _TRAINER_WIDTH):
        return size
    divisor = width / min(resolution if resolution > 0 else _TRAINER_WIDTH, width)
    return max(1, int(width / divisor)), max(1, int(height / divisor))


def size_within(size: tuple[int, int], max_side: int | None) -> tuple[int, int]:
    zoom = min(1, max_side / max(size)) if max_side else 1
    return max(1, round(size[0] * zoom)), max(1, round(size[1] * zoom))


def _decode(image: Image.Image, size: tuple[int, int], background: Background, quick: bool) -> Pixels:
    box = None
    if quick and (drafted := image.draft("RGB", size)):  # a JPEG decodes straight to 1/2, 1/4 or 1/8
        box = drafted[1]
    if image.mode.startswith("I"):
        image = Image.fromarray((np.asarray(image) / 257).round().clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, background), image.convert("RGBA"))
    if image.mode != "RGB":
        image = image.convert("RGB")
    if image.size != size:
        image = image.resize(size, Image.Resampling.BICUBIC, box, reducing_gap=3 if quick else None)
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    rows = max(1, _STRIP_PIXELS // image.width)
    for top in range(0, image.height, rows):  # all at once would copy it twice, and hold the GIL meanwhile
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        pixels[top : top + rows] = np.asarray(strip)
    return pixels


def thumbnail(path: Path, max_side: int = 160) -> Pixels:
    with _opened(path) as image:
        return _decode(image, size_within(image.size, max_side), "black", quick=True)


def load_photo(
    camera: Camera,
    background: Background = "black",
    max_side: int | None = None,
    resolution: int | None = None,
) -> Photo:
    """The raw pixel grid, whatever EXIF says, with alpha composited and the lens's distortion undone.

    `resolution` resizes as the trainer did. `max_side` makes a quick smaller copy, which is not for scores.
    """
    if camera.photo is None:
        raise UserError(f"The view {camera.name!r} has no photo. Name the photos' folder with --images.")
    with _opened(camera.photo) as image:
        file_size = image.size
        _check_shape(camera, file_size)
        whole = trained_size(file_size, resolution)
        size = size_within(whole, max_side)
        pixels = _decode(image, size, background, quick=size != whole)
    scaled = camera.scaled_to(*size)
    mask = None
    if camera.distortion:
        pixels, mask = _undistorted(pixels, scaled, camera.distortion)
    return Photo(pixels, mask, scaled, camera.photo, file_size)


def _check_shape(camera: Camera, size: tuple[int, int]) -> None:
    own, photo = camera.width / camera.height, size[0] / size[1]
    if max(own, photo) > 1.05 and (own - 1) * (photo - 1) < 0:
        raise UserError(
            f"The photo {camera.photo} is {size[0]}×{size[1]}, and its camera is {camera.width}×"
            f"{camera.height}: one is on its side. Use the photos that the cameras were made from."
        )


def _undistorted(pixels: Pixels, camera: Camera, lens: Distortion) -> tuple[Pixels, Mask | None]:
    if lens.model not in ("opencv", "fisheye"):
        raise UserError(
            f"The photo {camera.photo} has a {lens.model} lens, which Splatscope cannot undistort. "
            "Run `colmap image_undistorter`, and open its cameras and photos."
        )
    x, y, mask = _source_map(lens, camera.fx, camera.fy, camera.cx, camera.cy, camera.width, camera.height)
    if mask is not None and not mask.any():
        raise UserError(f"Undistorting {camera.photo} leaves nothing of it. Check its camera's lens.")
    return np.asarray(cv2.remap(pixels, x, y, cv2.INTER_LINEAR), np.uint8), mask


@lru_cache(maxsize=3)
def _source_map(
    lens: Distortion, fx: float, fy: float, cx: float, cy: float, width: int, height: int
) -> tuple[NDArray[np.floating], NDArray[np.floating], Mask | None]:
    """Where each pinhole pixel lies in the photo. A dataset's photos mostly share one lens."""
    matrix = np.array([[fx, 0, cx - 0.5], [0, fy, cy - 0.5], [0, 0, 1]])  # OpenCV's centres are whole numbers
    make = cv2.fisheye.initUndistortRectifyMap if lens.model == "fisheye" else cv2.initUndistortRectifyMap
    maps = make(matrix, np.array(lens.coefficients), np.eye(3), matrix, (width, height), cv2.CV_32FC1)
    x, y = (np.asarray(axis, np.float32) for axis in maps)
    mask = (x >= 0) & (x <= width - 1) & (y >= 0) & (y <= height - 1)
    x[~mask] = y[~mask] = -2  # which samples the black border
    mask.flags.writeable = False
    return x, y, None if mask.all() else mask
