"""Whether a render is in its photo's place, though it may look little like it, as a pruned scene does."""

from itertools import pairwise, product

import cv2
import numpy as np
from numpy.typing import NDArray

from studio.cameras.align.features import LINED_UP, details
from studio.cameras.photos import Mask, Pixels

_REACH = 16  # pixels of the details, each way
_PARTS = 3  # a side
_NEARLY_AS_WELL = 0.85
_FLAT = 0.1  # grey levels


def in_place(photo: Pixels, render: Pixels, mask: Mask | None = None) -> bool:
    """No shift makes the two more alike, and few parts of the render clearly belong elsewhere.

    The parts find a roll, a step forward or a step around the subject, which leave the middle where it was.
    """
    taken, drawn = details(photo, render, mask)
    padded = np.pad(taken, _REACH)

    def by_shift(rows: tuple[int, int], columns: tuple[int, int]) -> tuple[float, float]:
        around = padded[rows[0] : rows[1] + 2 * _REACH, columns[0] : columns[1] + 2 * _REACH]
        return _here_and_best(around, drawn[slice(*rows), slice(*columns)])

    here, best = by_shift((0, drawn.shape[0]), (0, drawn.shape[1]))
    cuts = (pairwise(side * at // _PARTS for at in range(_PARTS + 1)) for side in drawn.shape)
    parts = [by_shift(rows, columns) for rows, columns in product(*cuts)]
    astray = [here < _NEARLY_AS_WELL * best for here, best in parts if best > LINED_UP]
    return here == best > 0 and 4 * sum(astray) <= len(astray)


def _here_and_best(around: NDArray[np.float32], part: NDArray[np.float32]) -> tuple[float, float]:
    """The highest correlation within a pixel of the middle, and the highest anywhere."""
    if not part.size or min(part.std(), around.std()) < _FLAT:
        return 0.0, 0.0
    correlations = cv2.matchTemplate(around, part, cv2.TM_CCORR_NORMED)
    near = slice(_REACH - 1, _REACH + 2)
    return float(correlations[near, near].max()), float(correlations.max())
