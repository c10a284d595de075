"""The camera inside the program: x right, y down, z forward, and pixel (0, 0) centred at (0.5, 0.5)."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]

Split = Literal["train", "test", "extra", "unknown"]
"""`extra` was added after training. `unknown` may or may not have been trained on."""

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


@dataclass(frozen=True)
class Distortion:
    """How a photo departs from its camera's pinhole view.

    `opencv` has k1 k2 p1 p2 k3 k4 k5 k6, and `fisheye` has k1 k2 k3 k4. Any other model is COLMAP's of
    that name, which is kept but cannot be undone.
    """

    model: str
    coefficients: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Applied:
    """How far nerfstudio has taken poses from COLMAP's world: a rigid transform, then a scale."""

    rigid: Pose
    scale: float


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
    distortion: Distortion | None = None  # of the photo; a render is always a pinhole view
    photo: Path | None = None
    split: Split | None = None
    fitted: bool = False  # the pose was fitted to the photo, so its score does not compare with papers
    applied: Applied | None = None  # written with the pose, so that opening it again does not move it twice

    @property
    def intrinsics(self) -> Doubles:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    def rays(self, pixels: NDArray[np.floating]) -> Doubles:
        """The point at z = 1 behind each of (..., 2) pixel positions, in the camera's axes."""
        xy = (pixels - np.array([self.cx, self.cy])) / np.array([self.fx, self.fy])
        return np.concatenate([xy, np.ones_like(xy[..., :1])], axis=-1)

    def project(self, world_points: NDArray[np.floating]) -> Doubles:
        """The pixel position of each of (..., 3) points; NaN behind the camera."""
        points = self.world_from_camera.inverse().apply(world_points)
        z = np.where(points[..., 2:] > 0, points[..., 2:], np.nan)
        return points[..., :2] / z * np.array([self.fx, self.fy]) + np.array([self.cx, self.cy])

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


def applied_to(cameras: Iterable[Camera]) -> Applied | None:
    """The cameras of one file share a world, though one that was added to them does not say which."""
    return next((camera.applied for camera in cameras if camera.applied), None)


@dataclass(frozen=True, eq=False)
class Similarity:
    """Takes a point p of one world to `scale * rotation @ p + translation` in another."""

    scale: float
    rotation: Doubles  # (3, 3)
    translation: Doubles  # (3,)

    def inverse(self) -> Similarity:
        return Similarity(1 / self.scale, self.rotation.T, -self.rotation.T @ self.translation / self.scale)

    def __matmul__(self, other: Similarity) -> Similarity:
        return Similarity(
            self.scale * other.scale, self.rotation @ other.rotation, self.apply(other.translation)
        )

    def apply(self, points: NDArray[np.floating]) -> Doubles:
        return self.scale * (points @ self.rotation.T) + self.translation

    def move_pose(self, world_from_camera: Pose) -> Pose:
        return Pose(self.rotation @ world_from_camera.rotation, self.apply(world_from_camera.translation))

    def move(self, camera: Camera) -> Camera:
        """The camera that sees in the new world what this one saw in the old."""
        return replace(camera, world_from_camera=self.move_pose(camera.world_from_camera))
