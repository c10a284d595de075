"""The values in which pixels and timings reach the UI thread."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QImage
lazy import cv2  # Qt would convert and scale on the pool of threads that painting waits for.

from device.interface import Timing
from studio.cameras.model import Camera

Pixels = NDArray[np.uint8]
SMALLEST_HALF = 128


def to_image(pixels: Pixels) -> QImage:
    """A copy of (h, w, 3) pixels in the format that Qt paints fastest. Safe on any thread."""
    image = QImage(pixels.shape[1], pixels.shape[0], QImage.Format.Format_RGB32)
    cv2.cvtColor(pixels, cv2.COLOR_RGB2BGRA, _bgra(image))
    return image


def _halved(image: QImage) -> QImage:
    half = QImage(image.size() / 2, image.format())
    cv2.resize(_bgra(image), (half.width(), half.height()), _bgra(half))  # bilinear: the mean of four
    return half


def _bgra(image: QImage) -> Pixels:
    """The image's own bytes."""
    return np.frombuffer(image.bits(), np.uint8).reshape(image.height(), image.width(), 4)


def view_key(camera: Camera) -> tuple[Any, ...]:
    """Equal for cameras that see the same picture, whatever the number of its pixels."""
    pose, width, height = camera.world_from_camera, camera.width, camera.height
    lens = (camera.fx / width, camera.fy / height, camera.cx / width, camera.cy / height)
    return (pose.rotation.tobytes(), pose.translation.tobytes(), camera.near, *(round(v, 7) for v in lens))


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: Pixels
    images: tuple[QImage, ...]
    """The pixels, then ever smaller halves of them: Qt's own scaling shimmers below a half."""
    camera: Camera
    """On the picture's own pixel grid."""
    origin: str
    """The device that drew it, or the photo's file."""
    draft: bool = False
    """Smaller than was asked for, so that it came sooner."""
    timing: Timing | None = None
    mask: NDArray[np.bool_] | None = None
    """False where an undistorted photo has no source."""
    load: object = None
    """The `Load` that a render shows."""

    @staticmethod
    def of(pixels: Pixels, camera: Camera, origin: str, **rest: Any) -> Picture:
        images = [to_image(pixels)]
        while min(images[-1].width(), images[-1].height()) >= SMALLEST_HALF * 2:
            images.append(_halved(images[-1]))
        return Picture(pixels, tuple(images), camera, origin, **rest)


@dataclass(frozen=True)
class Measurement:
    device: str
    timing: Timing
    camera: Camera
    at: float
    """`time.monotonic()` when the frame was drawn."""
