"""Photos beside their renders, small enough to keep inside a report."""

import base64
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from studio.cameras.model import Camera
from studio.measure.bench import spread
from studio.measure.metrics import psnr
from studio.project.model import Project
from studio.render.renderer import Renderer

_SIDE = 640
_DIFFERENCE_GAIN = 4


def comparisons(
    project: Project, renderer: Renderer, views: Sequence[Camera], caption: str = "", most: int = 2
) -> list[dict[str, Any]]:
    """The photo, the render and four times their difference, as base64 JPEG. The PSNR is at full size."""
    pictures = []
    for view in spread(views, most):
        photo = project.photo(view)
        render = renderer.render(photo.camera).pixels
        gap = np.maximum(render, photo.pixels) - np.minimum(render, photo.pixels)
        difference = np.minimum(gap, 255 // _DIFFERENCE_GAIN) * _DIFFERENCE_GAIN
        pictures.append(
            {
                "view": view.name,
                "caption": caption,
                "psnr": psnr(render, photo.pixels, photo.mask),
                "photo": _jpeg(photo.pixels),
                "render": _jpeg(render),
                "difference": _jpeg(difference),
            }
        )
    return pictures


def _jpeg(pixels: NDArray[np.uint8]) -> str:
    image, file = Image.fromarray(pixels), io.BytesIO()
    image.thumbnail((_SIDE, _SIDE))
    image.save(file, "JPEG", quality=85)
    return base64.b64encode(file.getvalue()).decode()
