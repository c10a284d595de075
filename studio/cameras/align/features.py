"""Comparing a photo with a render: matching points, and whether the two line up at all."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from studio.cameras.model import Doubles
from studio.cameras.photos import Mask, Pixels, size_within

LINED_UP = 0.55
"""The `likeness` above which two pictures show the same things in the same places."""

_MOST_FEATURES = 2500
_RATIO = 0.85
_LIKENESS_SIDE = 192


@dataclass(frozen=True, eq=False)
class Features:
    pixels: Doubles  # (n, 2)
    descriptors: NDArray[np.float32]  # (n, 128), of unit length


def grey(pixels: Pixels) -> NDArray[np.float32]:
    return np.asarray(cv2.cvtColor(pixels.astype(np.float32), cv2.COLOR_RGB2GRAY), np.float32)


def detect(pixels: Pixels, mask: Mask | None = None) -> Features:
    """RootSIFT, which survives the blur of a render and any roll."""
    sift = cv2.SIFT.create(_MOST_FEATURES, contrastThreshold=0.015, enable_precise_upscale=True)
    allowed = None if mask is None else cv2.erode(mask.astype(np.uint8), np.ones((9, 9), np.uint8))
    points, found = sift.detectAndCompute(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), allowed)
    if not points:
        return Features(np.empty((0, 2)), np.empty((0, 128), np.float32))
    descriptors = np.asarray(found, np.float32)
    descriptors = np.sqrt(descriptors / descriptors.sum(axis=1, keepdims=True).clip(1))
    return Features(np.array([point.pt for point in points]) + 0.5, descriptors)


def match(a: Features, b: Features) -> tuple[Doubles, Doubles]:
    """The pixels in each of the pairs that are each other's best, and clearly better than the next."""
    if min(len(a.pixels), len(b.pixels)) < 2:
        return np.empty((0, 2)), np.empty((0, 2))
    cosines = a.descriptors @ b.descriptors.T
    rows, best = np.arange(len(cosines)), cosines.argmax(axis=1)
    nearest = cosines[rows, best]
    mutual = nearest >= cosines.max(axis=0)[best]
    cosines[rows, best] = -1
    good = mutual & (1 - nearest < _RATIO**2 * (1 - cosines.max(axis=1)))
    pairs = np.unique(np.hstack([a.pixels[good], b.pixels[best[good]]]), axis=0)  # SIFT repeats points
    return pairs[:, :2], pairs[:, 2:]


def details(photo: Pixels, render: Pixels, mask: Mask | None = None) -> list[NDArray[np.float32]]:
    """Small grey copies of both, less their exposure and their finest grain. Zero outside the mask."""
    size = size_within((photo.shape[1], photo.shape[0]), _LIKENESS_SIDE)
    found = []
    for pixels in (photo, render):
        shown = pixels if mask is None else cv2.copyTo(pixels, mask.view(np.uint8))
        small = grey(np.asarray(cv2.resize(shown, size, interpolation=cv2.INTER_AREA), np.uint8))
        found.append(cv2.GaussianBlur(small, (0, 0), 0.8) - cv2.GaussianBlur(small, (0, 0), 3))
    if mask is not None:  # both have the mask's edge, which must not count
        solid = cv2.resize(mask.view(np.uint8), size, interpolation=cv2.INTER_NEAREST)
        inner = cv2.erode(solid, np.ones((17, 17), np.uint8), borderValue=(0,)) > 0
        found = [detail * inner for detail in found]
    return [np.asarray(detail, np.float32) for detail in found]


def likeness(photo: Pixels, render: Pixels, mask: Mask | None = None) -> float:
    """The correlation of their detail: near 1 when lined up and near 0 when not, whatever the exposure."""
    a, b = (detail.ravel().astype(np.float64) for detail in details(photo, render, mask))
    energy = np.sqrt((a @ a) * (b @ b))
    return float(a @ b / energy) if energy > 1e-2 * len(a) else 0.0
