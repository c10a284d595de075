"""PSNR and SSIM of 8-bit RGB images, as the 3DGS paper computes them."""

import math
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Mask = NDArray[np.bool_]

PSNR_OF_EQUAL_IMAGES = 100.0
"""A finite stand-in for infinity, so that means and JSON stay usable."""

_RADIUS = 5
_WINDOW = cv2.getGaussianKernel(2 * _RADIUS + 1, 1.5, cv2.CV_32F)
_C1, _C2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2
_TILE = (128, 256)  # rows and columns whose temporaries stay in the cache


def _count(a: Pixels, b: Pixels, mask: Mask | None) -> int:
    """How many values are compared."""
    if a.shape != b.shape or a.ndim != 3 or a.dtype != np.uint8 or b.dtype != np.uint8:
        raise ValueError(f"expected two (h, w, 3) uint8 images, not {a.shape} {a.dtype}, {b.shape} {b.dtype}")
    count = a.size if mask is None else int(np.count_nonzero(mask)) * a.shape[2]
    if not count:
        raise ValueError("there are no pixels to compare")
    return count


def psnr(a: Pixels, b: Pixels, mask: Mask | None = None) -> float:
    """In dB, over all RGB values of the pixels where the (h, w) mask is true."""
    count = _count(a, b, mask)
    error = cv2.norm(a, b, cv2.NORM_L2SQR, None if mask is None else mask.view(np.uint8)) / count
    return min(10 * math.log10(255**2 / error), PSNR_OF_EQUAL_IMAGES) if error else PSNR_OF_EQUAL_IMAGES


def ssim(a: Pixels, b: Pixels, mask: Mask | None = None) -> float:
    """With an 11×11 Gaussian window of σ 1.5 and zero padding. Masked pixels count as padding.

    It works in tiles, so a photo of any size takes a few megabytes.
    """
    count = _count(a, b, mask)
    rows, columns = _TILE
    total = 0.0
    for top, left in product(range(0, len(a), rows), range(0, a.shape[1], columns)):
        above, before = min(top, _RADIUS), min(left, _RADIUS)
        padded = np.s_[top - above : top + rows + _RADIUS, left - before : left + columns + _RADIUS]
        x, y = a[padded].astype(np.float32), b[padded].astype(np.float32)
        if mask is not None:
            hidden = np.nonzero(~mask[padded])
            x[hidden] = y[hidden] = 0
        similarity = _ssim_map(x, y)
        if mask is not None:
            similarity[hidden] = 0
        total += sum(cv2.sumElems(similarity[above : above + rows, before : before + columns]))
    return total / count


def _blurred(image: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(
        cv2.sepFilter2D(image, -1, _WINDOW, _WINDOW, borderType=cv2.BORDER_CONSTANT), np.float32
    )


def _ssim_map(x: NDArray[np.float32], y: NDArray[np.float32]) -> NDArray[np.float32]:
    """The two variances are only ever added, so four blurs do the work of five."""
    mean_x, mean_y = _blurred(x), _blurred(y)
    both, squares = mean_x * mean_y, mean_x * mean_x + mean_y * mean_y
    covariance, variances = _blurred(x * y) - both, _blurred(x * x + y * y) - squares
    return (2 * both + _C1) * (2 * covariance + _C2) / ((squares + _C1) * (variances + _C2))
