"""Changing poses by hand. Pixel positions are in the given camera's own grid, and angles in degrees."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from scipy.spatial.transform import Rotation

from device.errors import UserError
from studio.cameras.model import Camera, Doubles, Pose
lazy from studio.cameras import pnp

DragMode = Literal["turn", "slide", "roll", "dolly", "orbit"]

_WORST_POINT_FIT = 0.03  # of the image's diagonal


def _posed(camera: Camera, world_from_camera: Pose) -> Camera:
    """A pose that was changed while its photo could be seen counts as fitted to it."""
    return replace(camera, world_from_camera=world_from_camera, fitted=camera.fitted or bool(camera.photo))


def dragged(
    camera: Camera, start: ArrayLike, end: ArrayLike, mode: DragMode = "turn", depth: float = 1.0
) -> Camera:
    """The camera whose render has followed a drag. `depth` is the scene's camera z under `start`.

    `turn` and `slide` bring the point under `start` to `end`, and `roll` spins about the principal point.
    Dragging up in `dolly` moves forward. `orbit` circles the point under `start`, which stays in place.
    """
    pixels = np.array([start, end], np.float64)
    grabbed, wanted = camera.rays(pixels)
    across, down = (pixels[1] - pixels[0]) / max(camera.width, camera.height)
    turn, move = np.eye(3), np.zeros(3)
    if mode == "turn":
        axis = np.cross(wanted, grabbed)
        sine = np.linalg.norm(axis)
        turn = Rotation.from_rotvec(axis / (sine or 1) * np.arctan2(sine, grabbed @ wanted)).as_matrix()
    elif mode == "slide":
        move = (grabbed - wanted) * depth
    elif mode == "roll":
        angle = np.arctan2(grabbed[1], grabbed[0]) - np.arctan2(wanted[1], wanted[0])
        turn = Rotation.from_rotvec([0, 0, angle]).as_matrix()
    elif mode == "dolly":
        move = grabbed * depth * (1 - np.exp(down))
    else:
        turn = Rotation.from_rotvec([-down, across, 0]).as_matrix()
        move = depth * (grabbed - turn @ grabbed)
    return _posed(camera, camera.world_from_camera @ Pose(turn, move))


def nudged(camera: Camera, move: ArrayLike = (0, 0, 0), turn: ArrayLike = (0, 0, 0)) -> Camera:
    """Moved right, down and forward; and pitched up, yawed right and rolled clockwise."""
    rotation = Rotation.from_rotvec(np.asarray(turn, np.float64), degrees=True).as_matrix()
    return _posed(camera, camera.world_from_camera @ Pose(rotation, np.asarray(move, np.float64)))


def _handedness(camera: Camera) -> Doubles:
    """What makes a mirrored pose a rotation, and back."""
    return np.diag([1, 1, np.sign(np.linalg.det(camera.world_from_camera.rotation))])


def angles(camera: Camera) -> tuple[float, float, float]:
    """The turns about the world's x, then y, then z that make `world_from_camera`."""
    rotation = Rotation.from_matrix(camera.world_from_camera.rotation @ _handedness(camera))
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # gimbal lock: any answer will do
        x, y, z = rotation.as_euler("xyz", degrees=True).tolist()
    return x, y, z


def with_angles(camera: Camera, degrees: ArrayLike, position: ArrayLike | None = None) -> Camera:
    rotation = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix() @ _handedness(camera)
    place = camera.world_from_camera.translation if position is None else np.asarray(position, np.float64)
    return _posed(camera, Pose(rotation, place))


def unproject(camera: Camera, pixels: ArrayLike, depth_map: NDArray[np.floating]) -> Doubles:
    """The world point under each of (n, 2) pixels; NaN where there is none. The map may be any size."""
    xy = np.asarray(pixels, np.float64).reshape(-1, 2)
    height, width = depth_map.shape
    cells = np.floor(xy * (width / camera.width, height / camera.height)).astype(int)
    inside = ((cells >= 0) & (cells < (width, height))).all(axis=1)
    depths = np.where(
        inside, depth_map[cells[:, 1].clip(0, height - 1), cells[:, 0].clip(0, width - 1)], np.nan
    )
    return camera.world_from_camera.apply(camera.rays(xy) * depths[:, None])


def solve_from_points(
    camera: Camera, world_points: ArrayLike, photo_pixels: ArrayLike
) -> tuple[Camera, float]:
    """The pose that shows each point at its pixel of the undistorted photo, and its RMS error in pixels."""
    world = np.asarray(world_points, np.float64).reshape(-1, 3)
    pixels = np.asarray(photo_pixels, np.float64).reshape(-1, 2)
    if len(world) != len(pixels) or len(np.unique(world, axis=0)) < 4:
        raise UserError("A pose needs four or more different points, each clicked in both pictures.")
    if not (np.isfinite(world).all() and np.isfinite(pixels).all()):
        raise UserError("One of the points is where the scene is empty. Click on a solid part of the render.")
    spreads = np.linalg.svd(pixels - pixels.mean(axis=0), compute_uv=False)
    solved = pnp.Problem(camera, world, pixels).exact() if spreads[1] > 0.02 * spreads[0] else None
    if solved is None:
        raise UserError(
            "The points lie on one line, which does not fix a pose. Spread them over the picture."
        )
    errors = pnp.errors(solved, world, pixels)
    rms = float(np.sqrt(np.mean(errors**2)))
    if not rms < _WORST_POINT_FIT * np.hypot(camera.width, camera.height):
        raise UserError(
            f"No pose fits these pairs, so it was left as it is. Pair {errors.argmax() + 1} fits worst: "
            "check that each pair marks the same spot in both pictures."
        )
    return _posed(camera, solved.world_from_camera), rms


def corrected_all(
    cameras: Sequence[Camera], before: Camera, after: Camera, frame: Literal["world", "camera"] = "world"
) -> tuple[Camera, ...]:
    """Give every camera the correction that took one from `before` to `after`, lens included.

    `world` moves them all as one rigid rig, as when the scene was moved. `camera` moves each in its own
    axes, as when a sensor was mounted askew.
    """
    old, new = before.world_from_camera, after.world_from_camera
    shift = (
        after.cx / after.width - before.cx / before.width,
        after.cy / after.height - before.cy / before.height,
    )
    zoom = (
        after.fx / after.width * before.width / before.fx,
        after.fy / after.height * before.height / before.fy,
    )

    def corrected(camera: Camera) -> Camera:
        pose = camera.world_from_camera
        return replace(
            _posed(camera, new @ old.inverse() @ pose if frame == "world" else pose @ old.inverse() @ new),
            fx=camera.fx * zoom[0],
            fy=camera.fy * zoom[1],
            cx=camera.cx + shift[0] * camera.width,
            cy=camera.cy + shift[1] * camera.height,
        )

    # The camera that was corrected may be in the list as it is now, and must not move twice.
    return tuple(
        corrected(before if camera is after or _same(camera, after) else camera) for camera in cameras
    )


def _same(camera: Camera, other: Camera) -> bool:
    a, b = camera.world_from_camera, other.world_from_camera
    return (
        camera.name == other.name
        and np.allclose(a.rotation, b.rotation)
        and np.allclose(a.translation, b.translation)
    )


def nearest_camera(cameras: Sequence[Camera], view: Camera) -> Camera | None:
    """Of those with a photo, the most like the view. A radian of turn counts as the cameras' whole spread."""
    cameras = [camera for camera in cameras if camera.photo]
    if not cameras:
        return None
    places = np.array([camera.world_from_camera.translation for camera in cameras])
    forwards = np.array([camera.world_from_camera.rotation[:, 2] for camera in cameras])
    spread = np.median(np.linalg.norm(places - np.median(places, axis=0), axis=1)) or 1
    distances = np.linalg.norm(places - view.world_from_camera.translation, axis=1) / spread
    turns = np.arccos((forwards @ view.world_from_camera.rotation[:, 2]).clip(-1, 1))
    return cameras[int((distances + turns).argmin())]


def frustum_corners(camera: Camera, depth: float) -> Doubles:
    """The image's corners at this camera z, in the world: top left, then clockwise."""
    corners = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]]) * (camera.width, camera.height)
    return camera.world_from_camera.apply(camera.rays(corners) * depth)
