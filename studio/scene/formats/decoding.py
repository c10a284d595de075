"""What the quantised formats have in common."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import cv2

from studio.scene.chunks import ROWS
from studio.scene.model import Floats
from studio.scene.sh import SH_C0

Bytes = NDArray[np.uint8]

BYTE: NDArray[Any] = np.arange(256, dtype=np.float32)
"""Every byte's value: a formula applied to this is a table for `look_up`."""

SH_CUT = "Spherical harmonics above degree 3 were left out."
OPACITY_CUT = "Opacities above 1 were lowered to 1."
DISCS = "This 2DGS scene is drawn as flat 3D splats, which only approximates its trainer's picture."

# For each place of the largest component in w, x, y, z: which of (first, second, third, largest) goes where.
WXYZ_ORDER = np.array([[3, 0, 1, 2], [0, 3, 1, 2], [0, 1, 3, 2], [0, 1, 2, 3]])


def logit(opacities: Floats) -> Floats:
    opacities = np.clip(opacities, 0, 1)
    with np.errstate(divide="ignore"):
        return np.log(opacities / (1 - opacities))


def dc_from_colour(colours: Floats) -> Floats:
    return (colours - np.float32(0.5)) / np.float32(SH_C0)


LOGITS = logit(BYTE / 255)


def look_up(table: Floats, codes: Bytes, out: Floats) -> None:
    """`out[...] = table[codes]`, several times faster than NumPy, which first widens each byte to eight.

    `out` is contiguous. `table` is (256,), or (256, n) for codes with a table for each of n columns.
    """
    shape = (1, -1, *table.shape[1:])
    cv2.LUT(np.ascontiguousarray(codes).reshape(shape), table.reshape(shape), out.reshape(shape))


def unpack_quaternions(
    planes: Floats, largest: NDArray[Any], out: Floats, order: NDArray[Any] = WXYZ_ORDER
) -> None:
    """Unit quaternions from their three smallest components and the place of the largest.

    `planes` is (4, n), with those components in its first three rows. Its last row is overwritten.
    """
    count = planes.shape[1]
    complete_quaternions(planes[:3], planes[3])
    # One gather; a choice for each component would mispredict a branch on most splats.
    index = (order * count).take(largest, axis=0)
    index += _ROW_OF_ELEMENT[: 4 * count].reshape(count, 4)
    planes.take(index, out=out, mode="wrap")


def complete_quaternions(three: NDArray[Any], out: Floats) -> None:
    """The component that gives (3, n) others a length of 1."""
    a, b, c = three
    np.sqrt(np.maximum(1 - a * a - b * b - c * c, 0), out=out)


_ROW_OF_ELEMENT = np.arange(4 * ROWS) // 4
