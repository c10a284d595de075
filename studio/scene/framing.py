"""Where a scene's subject is, which way is up, and a first view of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from studio.cameras.model import Camera, Doubles, Pose
from studio.scene.model import Scene

DEFAULT_UP = (0.0, -1.0, 0.0)
"""Structure from motion starts from an upright camera, whose y points down."""

_SAMPLE = 20_000
_HALF_FIELD = np.radians(25)  # across the picture's shorter side
_ELEVATION = np.radians(20)


@dataclass(frozen=True, eq=False)
class Bounds:
    low: Doubles
    high: Doubles

    @property
    def centre(self) -> Doubles:
        return (self.low + self.high) / 2

    @property
    def radius(self) -> float:
        return float(np.linalg.norm(self.high - self.low) / 2)


def robust_bounds(scene: Scene) -> Bounds:
    """A box around the subject, without the sky and floaters that training leaves far away."""
    return _bounds(*_subject(scene))


def near_plane(bounds: Bounds) -> float:
    return bounds.radius / 100


def up_direction(scene: Scene, cameras: Sequence[Camera] = ()) -> Doubles:
    """The user's choice, else the way the cameras were held, else what the file says, else -y."""
    up = None if scene.up_chosen else up_from_cameras(cameras)
    up = np.array(scene.up or DEFAULT_UP) if up is None else up
    return up / np.linalg.norm(up)


def up_from_cameras(cameras: Sequence[Camera]) -> Doubles | None:
    """None if there are none, or if they agree on nothing.

    People tilt a camera but rarely roll it, so the mean of their tops is pulled square to their x axes.
    """
    if not cameras:
        return None
    axes = np.array([camera.world_from_camera.rotation for camera in cameras])
    rights, mean_top = axes[:, :, 0], -axes[:, :, 1].mean(axis=0)
    if np.linalg.norm(mean_top) < 0.05:
        return None
    up = np.linalg.solve(rights.T @ rights / len(cameras) + 0.02 * np.eye(3), mean_top)
    return up / np.linalg.norm(up)


def opening_camera(scene: Scene, width: int, height: int, up: Doubles | None = None) -> Camera:
    """Upright, looking a little down on the centre of `robust_bounds`, as near as shows the subject."""
    points, margin = _subject(scene)
    bounds = _bounds(points, margin)
    up = up_direction(scene) if up is None else np.asarray(up) / np.linalg.norm(up)
    ahead = level_direction(up)
    back = np.sin(_ELEVATION) * up - np.cos(_ELEVATION) * ahead
    rotation = Pose.looking_at(back, np.zeros(3), up).rotation
    focal = float(min(width, height) / 2 / np.tan(_HALF_FIELD))
    x, y, z = ((points - bounds.centre) @ rotation).T
    needed = np.maximum((abs(x) + margin) / width, (abs(y) + margin) / height) * 2 * focal - z
    distance = max(1.18 * np.quantile(needed, 0.99, method="higher"), bounds.radius)
    pose = Pose(rotation, bounds.centre + distance * back)
    return Camera("overview", pose, focal, focal, width / 2, height / 2, width, height, near_plane(bounds))


def level_direction(up: Doubles) -> Doubles:
    """A horizontal unit vector: +z as nearly as can be, as the first photo looks, or +y where z is up."""
    ahead = np.eye(3)[2 if abs(up[2]) < 0.7 else 1]
    ahead = ahead - up * (ahead @ up)
    return ahead / np.linalg.norm(ahead)


def _subject(scene: Scene) -> tuple[Doubles, float]:
    """A sample of the centres that are neither faint nor far from the rest, and how far a splat reaches."""
    rows = np.arange(len(scene))
    if len(scene) > _SAMPLE:
        rows = np.sort(np.random.default_rng(0).integers(len(scene), size=_SAMPLE))
    logits = scene.opacity_logits[rows]
    rows = rows[logits >= min(-2, float(np.quantile(logits, 0.5, method="lower")))]
    points = scene.positions[rows].astype(np.float64)
    distances = np.linalg.norm(points - np.median(points, axis=0), axis=1)
    reach = 2 * np.exp(np.clip(np.median(scene.log_scales[rows].max(axis=1).astype(np.float64)), -14, 30))
    return points[distances <= 3 * np.median(distances)], float(reach)


def _bounds(points: Doubles, margin: float) -> Bounds:
    low, high = np.quantile(points, [0.005, 0.995], axis=0, method="nearest")
    margin = max(margin, 1e-6 * abs(points).max())  # far from 0, a smaller box would round to nothing
    return Bounds(low - margin, high + margin)
