"""Surfaces as grids of points, with z up. A grid's rows are a texture's rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation

Array = NDArray[np.floating]

EDGE = 0.011
"""About how long a triangle's side is. Light is worked out at each vertex, so this also blurs shadows."""


@dataclass(frozen=True)
class Part:
    grid: Array  # (rows, columns, 3); the outside is towards d/dcolumn x d/drow
    texture: Array  # (h, w, 3), linear albedo
    gloss: float = 0.0
    spacing: float = 0.007  # between its splats
    thin: bool = False  # lit from both sides, like a petal

    @property
    def normals(self) -> Array:
        inner = self.grid.copy()
        inner[[0, -1]] += 0.01 * (inner[[1, -2]] - inner[[0, -1]])  # a pole has no tangent of its own
        return unit(np.cross(np.gradient(inner, axis=1), np.gradient(inner, axis=0)))


def unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-20)


def curve(points: ArrayLike, edge: float = EDGE) -> Array:
    """A smooth curve through the points, in even steps."""
    knots = np.asarray(points, float)
    along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(knots, axis=0), axis=1))]
    return CubicSpline(along, knots)(np.linspace(0, along[-1], max(10, int(along[-1] / edge))))


def lathe(profile: ArrayLike, edge: float = EDGE) -> Array:
    """(radius, z) points turned about z. They run upwards on the outside."""
    radius, z = curve(profile, edge).T
    angle = np.linspace(0, 2 * np.pi, max(20, int(2 * np.pi * radius.max() / edge)))
    x, y = np.outer(radius, np.cos(angle)), np.outer(radius, np.sin(angle))
    return np.stack([x, y, np.broadcast_to(z[:, None], x.shape)], axis=-1)


def ball(radius: float, stretch: float = 1.0, tip: float = 0.0) -> Array:
    """A fruit. Its poles stand out by `tip` radii, or sink in."""
    latitude = np.linspace(-np.pi / 2, np.pi / 2, 25)
    z = stretch * np.sin(latitude) + tip * np.sign(latitude) * np.exp(-((np.cos(latitude) / 0.3) ** 2))
    return lathe(radius * np.stack([np.cos(latitude), z], axis=1), min(EDGE, radius / 5))


def tube(points: ArrayLike, radii: Sequence[float]) -> Array:
    spine = curve(points)
    forward = unit(np.gradient(spine, axis=0))
    side = unit(np.cross(forward, np.linalg.svd(spine - spine.mean(0))[2][2]))
    radius = np.interp(np.linspace(0, 1, len(spine)), np.linspace(0, 1, len(radii)), radii)
    angle = np.linspace(0, 2 * np.pi, 17)[None, :, None]
    ring = np.cos(angle) * side[:, None] + np.sin(angle) * np.cross(forward, side)[:, None]
    return spine[:, None] + radius[:, None, None] * ring


def sheet(corner: ArrayLike, across: ArrayLike, along: ArrayLike) -> Array:
    u, v = (np.linspace(0, 1, max(4, int(np.linalg.norm(side) / EDGE))) for side in (across, along))
    return np.asarray(corner) + u[None, :, None] * np.asarray(across) + v[:, None, None] * np.asarray(along)


def blade(length: float, width: float, droop: float) -> Array:
    """A petal or a leaf along x, folded at its midrib."""
    v, u = np.meshgrid(np.linspace(0, 1, 14), np.linspace(1, -1, 7), indexing="ij")
    y = u * width / 2 * (0.04 + np.sin(np.pi * v**0.8) ** 0.9)
    return np.stack([length * v, y, 0.35 * np.abs(y) - droop * length * v**2], axis=-1)


def placed(grid: Array, at: ArrayLike = (0, 0, 0), turn: float = 0.0, tilt: float = 0.0) -> Array:
    """Tilted about y, turned about z (in degrees), then moved."""
    return grid @ Rotation.from_euler("yz", [tilt, turn], degrees=True).as_matrix().T + np.asarray(at)
