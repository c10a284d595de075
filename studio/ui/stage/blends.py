"""Pictures that show where two others differ."""

import cv2
import numpy as np

from studio.ui.pictures import Picture, Pixels

FULL_HEAT = 64
"""The difference, in 8-bit levels, at which the heat map ends."""


def on_one_grid(first: Picture, second: Picture) -> tuple[Pixels, Pixels, np.ndarray | None]:
    """Both pictures' pixels at the size of the smaller, and where both have a source."""
    size = min((picture.camera.width, picture.camera.height) for picture in (first, second))

    def shrunk(pixels: Pixels) -> Pixels:
        return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA).astype(np.uint8, copy=False)

    mask = first.mask if first.mask is not None else second.mask
    if mask is not None:
        mask = shrunk(mask.astype(np.uint8) * 255) == 255
    return shrunk(first.pixels), shrunk(second.pixels), mask


def difference(first: Pixels, second: Pixels, mask: np.ndarray | None = None) -> Pixels:
    """A heat map of each pixel's largest difference in any channel."""
    red, green, blue = cv2.split(cv2.absdiff(first, second))
    heat = cv2.convertScaleAbs(cv2.max(cv2.max(red, green), blue), alpha=255 / FULL_HEAT)
    if mask is not None:
        heat[~mask] = 0
    return np.asarray(
        cv2.cvtColor(cv2.applyColorMap(heat, cv2.COLORMAP_INFERNO), cv2.COLOR_BGR2RGB), np.uint8
    )


def edges(first: Pixels, second: Pixels, mask: np.ndarray | None = None) -> Pixels:
    """The first's edges in magenta and the second's in green, so that they are white where they meet."""
    magenta, green = _edge_strength(first), _edge_strength(second)
    merged = np.asarray(cv2.merge([magenta, green, magenta]), np.uint8)
    if mask is not None:
        merged[~mask] = 0
    return merged


def _edge_strength(pixels: Pixels) -> np.ndarray:
    grey = cv2.GaussianBlur(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), (0, 0), 1.0)
    slope = cv2.magnitude(cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1))
    # Each picture is scaled by its own strong edges, so that a soft render still meets a sharp photo.
    return cv2.convertScaleAbs(slope, alpha=255 / max(float(np.percentile(slope[::4, ::4], 98)), 16.0))
