"""The views that a fit chooses on and the ones that it is judged on, which never overlap."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from studio.cameras.model import Camera, Pose
from studio.scene.framing import level_direction, opening_camera, robust_bounds, up_direction
from studio.scene.model import Scene

LONGEST_SIDE = 1600
"""Trainers shrink larger photos to this, so a scene holds no finer detail."""
_HOLD_OUT = 8
_AROUND = 72


def split_views(
    scene: Scene, cameras: Sequence[Camera], size: tuple[int, int]
) -> tuple[list[Camera], list[Camera]]:
    """Training and test views. Where none is held out, every eighth is, without its photo.

    The model was trained on that photo, so a score against it would pass for a test score.
    """
    train = sorted((c for c in cameras if c.split != "test"), key=lambda camera: camera.name)
    test = sorted((c for c in cameras if c.split == "test"), key=lambda camera: camera.name)
    if len(train) < 2:
        train = _all_around(scene, cameras, min(*size, LONGEST_SIDE))
    if not test:
        test = [replace(camera, photo=None) for camera in train[::_HOLD_OUT]]
        train = [camera for i, camera in enumerate(train) if i % _HOLD_OUT]
    return train, test


def at_trained_size(camera: Camera) -> Camera:
    shrink = min(1.0, LONGEST_SIDE / max(camera.width, camera.height))
    return camera.scaled_to(max(1, round(camera.width * shrink)), max(1, round(camera.height * shrink)))


def _all_around(scene: Scene, cameras: Sequence[Camera], side: int) -> list[Camera]:
    """A spiral over the sphere, from 30° below the subject to 70° above it."""
    up, centre = up_direction(scene, cameras), robust_bounds(scene).centre
    start, ahead = opening_camera(scene, side, side, up), level_direction(up)
    distance = np.linalg.norm(start.world_from_camera.translation - centre)
    views = []
    for i, height in enumerate(np.linspace(-0.5, 0.94, _AROUND)):
        turn = i * np.pi * (3 - np.sqrt(5))
        level = np.cos(turn) * ahead + np.sin(turn) * np.cross(up, ahead)
        eye = centre + distance * (height * up + np.sqrt(1 - height**2) * level)
        views.append(replace(start, name=f"around {i}", world_from_camera=Pose.looking_at(eye, centre, up)))
    return views
