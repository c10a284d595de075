"""Moving a free camera: orbiting, looking around, panning and flying. The horizon stays as it is."""

import numpy as np
from scipy.spatial.transform import Rotation

from studio.cameras.model import Camera, Doubles, Pose

STEEPEST = np.radians(88)
NEIGHBOURS = 40


def freed(camera: Camera, near: float) -> Camera:
    """The same view, as no dataset's camera."""
    lens = (camera.fx, camera.fy, camera.cx, camera.cy, camera.width, camera.height)
    return Camera("", camera.world_from_camera, *lens, near)


def turned(pose: Pose, up: Doubles, right: float, down: float, about: float = 0.0) -> Pose:
    """Turned to the right and down, in radians, about the point that far ahead. It never tips over."""
    across, _, forward = pose.rotation.T
    elevation = np.arcsin(np.clip(forward @ up, -1, 1))
    if abs(elevation - down) > max(STEEPEST, abs(elevation)):
        down = elevation - np.sign(elevation - down) * max(STEEPEST, abs(elevation))
    turn = Rotation.from_rotvec(-right * up) * Rotation.from_rotvec(-down * across)
    pivot = pose.translation + about * forward
    rotation = turn.as_matrix() @ pose.rotation
    return Pose(rotation, pivot - about * rotation[:, 2])


def moved(pose: Pose, right: float, down: float, forward: float) -> Pose:
    return Pose(pose.rotation, pose.apply(np.array([right, down, forward])))


def depth_towards(camera: Camera, x: float, y: float, landmarks: Doubles) -> float | None:
    """Roughly how far ahead the scene is at a pixel, from a sample of its splats. It needs no frame."""
    seen = camera.world_from_camera.inverse().apply(landmarks)
    seen = seen[seen[:, 2] > camera.near]
    if not len(seen):
        return None
    ray = np.array([(x - camera.cx) / camera.fx, (y - camera.cy) / camera.fy])
    apart = np.square(seen[:, :2] / seen[:, 2:] - ray).sum(axis=1)
    closest = np.argpartition(apart, min(NEIGHBOURS, len(seen) - 1))[:NEIGHBOURS]
    return float(np.percentile(seen[closest, 2], 30))
