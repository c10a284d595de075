"""The spherical harmonics that give a splat its colour from each direction."""

from itertools import pairwise, starmap

import numpy as np
from numpy.typing import NDArray

SH_C0 = 0.28209479177387814
COEFFICIENTS = (0, 3, 8, 15)
"""How many a channel has above the constant band, by degree."""


def basis(directions: NDArray[np.floating]) -> NDArray[np.floating]:
    """The 16 real harmonics, m = -l..l with the sign (-1)^m, at (n, 3) unit vectors."""
    x, y, z = directions.T
    xx, yy, zz = x * x, y * y, z * z
    return np.stack(
        [
            np.full_like(x, SH_C0),
            -0.4886025119029199 * y,
            0.4886025119029199 * z,
            -0.4886025119029199 * x,
            1.0925484305920792 * x * y,
            -1.0925484305920792 * y * z,
            0.31539156525252005 * (3 * zz - 1),
            -1.0925484305920792 * x * z,
            0.5462742152960396 * (xx - yy),
            -0.5900435899266435 * y * (3 * xx - yy),
            2.890611442640554 * x * y * z,
            -0.4570457994644658 * y * (5 * zz - 1),
            0.3731763325901154 * z * (5 * zz - 3),
            -0.4570457994644658 * x * (5 * zz - 1),
            1.445305721320277 * z * (xx - yy),
            -0.5900435899266435 * x * (xx - 3 * yy),
        ],
        axis=-1,
    )


def turn_matrix(rotation: NDArray[np.floating]) -> NDArray[np.float64]:
    """The (15, 15) matrix that takes a channel's coefficients, as a row, along with a turn or a mirroring.

    The turned splat must show from `rotation @ d` what it showed from `d`. Each band is solved on its own,
    so a band that is zero stays exactly zero and still costs the GPU nothing.
    """
    directions = np.random.default_rng(0).normal(size=(32, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    before, after = basis(directions)[:, 1:], basis(directions @ rotation.T)[:, 1:]
    matrix = np.zeros((15, 15))
    for band in starmap(slice, pairwise(COEFFICIENTS)):
        matrix[band, band] = np.linalg.lstsq(after[:, band], before[:, band])[0].T
    return matrix
