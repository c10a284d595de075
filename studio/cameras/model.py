"""The camera inside the program: x right, y down, z forward, and pixel (0, 0) centred at (0.5, 0.5)."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]

DATASET_NEAR = 0.2
"""Trainers skip splats nearer than this, so a dataset's camera must too."""


@dataclass(frozen=True, eq=False)
class Pose:
    """A rigid transform, named `target_from_source` wherever it is held."""

    rotation: Doubles  # (3, 3)
    translation: Doubles  # (3,)

    def inverse(self) -> Pose:
        return Pose(self.rotation.T, -self.rotation.T @ self.translation)

    def __matmul__(self, other: Pose) -> Pose:
        return Pose(self.rotation @ other.rotation, self.apply(other.translation))

    def apply(self, points: NDArray[np.floating]) -> Doubles:
        return points @ self.rotation.T + self.translation

    @staticmethod
    def looking_at(eye: Doubles, target: Doubles, up: Doubles) -> Pose:
        """The `world_from_camera` of a camera at `eye`."""
        forward = (target - eye) / np.linalg.norm(target - eye)
        right = np.cross(forward, up)
        right /= np.linalg.norm(right)
        return Pose(np.stack([right, np.cross(forward, right), forward], axis=1), eye)


@dataclass(frozen=True, eq=False)
class Camera:
    name: str
    world_from_camera: Pose
    fx: float
    fy: float
    cx: float
    cy: float
    width: int
    height: int
    near: float = DATASET_NEAR

    def scaled_to(self, width: int, height: int) -> Camera:
        """The same view on a photo's pixel grid: each axis is scaled on its own."""
        x, y = width / self.width, height / self.height
        return replace(
            self, fx=self.fx * x, fy=self.fy * y, cx=self.cx * x, cy=self.cy * y, width=width, height=height
        )

    def fitted_to(self, width: int, height: int) -> Camera:
        """The whole view centred on a screen of any shape, unsquashed; the field of view extends."""
        zoom = min(width / self.width, height / self.height)
        return replace(
            self,
            fx=self.fx * zoom,
            fy=self.fy * zoom,
            cx=(self.cx - self.width / 2) * zoom + width / 2,
            cy=(self.cy - self.height / 2) * zoom + height / 2,
            width=width,
            height=height,
        )
