"""The ways that a benchmark's camera moves. A path takes the fraction of a lap, 0 to 1."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from device.errors import UserError
from studio.cameras.model import Camera, Doubles, Pose
from studio.measure.bench import spread
from studio.measure.recording import Recording
from studio.scene.framing import opening_camera, robust_bounds, up_direction
from studio.scene.model import Scene

Size = tuple[int, int]
CameraPath = Callable[[float], Camera]

PHONE_SIZE = (1080, 2376)
_ORBIT_VIEWS = 8
_MOST_KEYS = 4096
_LONGEST_REST_S = 0.5


def views_to_time(scene: Scene, cameras: Sequence[Camera], size: Size | None) -> tuple[Camera, ...]:
    """The cameras at `size`, or at their own. With none, eight views around the scene."""
    if cameras:
        return tuple(camera.fitted_to(*size) if size else camera for camera in cameras)
    path = orbit(scene, (), size or PHONE_SIZE)
    return tuple(replace(path(i / _ORBIT_VIEWS), name=f"orbit {i}") for i in range(_ORBIT_VIEWS))


def orbit(scene: Scene, cameras: Sequence[Camera], size: Size) -> CameraPath:
    """One turn about the upright axis through what the cameras look at, from the first of them."""
    up, pivot = up_direction(scene, cameras), robust_bounds(scene).centre
    if cameras:
        start, pivot = cameras[0].fitted_to(*size), _looked_at(cameras, pivot)
    else:
        start = opening_camera(scene, *size)

    def at(fraction: float) -> Camera:
        turn = Rotation.from_rotvec(2 * np.pi * fraction * up).as_matrix()
        return replace(start, world_from_camera=Pose(turn, pivot - turn @ pivot) @ start.world_from_camera)

    return at


def along_views(cameras: Sequence[Camera], size: Size) -> CameraPath:
    """From each view to the nearest that is left, so that the camera stays where the photos were taken."""
    if not cameras:
        raise UserError("This scene has no views to move along. Give its cameras, or choose the orbit.")
    cameras = spread(cameras, _MOST_KEYS)
    eyes = np.array([camera.world_from_camera.translation for camera in cameras])
    order, left = [0], np.arange(1, len(cameras))
    while len(left):
        nearest = np.linalg.norm(eyes[left] - eyes[order[-1]], axis=1).argmin()
        order.append(int(left[nearest]))
        left = np.delete(left, nearest)
    return _through([cameras[i] for i in order], np.arange(len(order), dtype=np.float64), size)


def recorded(recording: Recording, size: Size) -> CameraPath:
    """The cameras of a recording, at its pace but with long rests cut short."""
    times = np.unique(recording.cameras.times)
    times = times[:: len(times) // _MOST_KEYS + 1]
    keys = {at: camera for at in times.tolist() if (camera := recording.camera_at(at))}
    if not keys:
        raise UserError("That recording has no camera in it. Record again while you move the view.")
    steps = np.minimum(np.diff(list(keys), prepend=next(iter(keys))), _LONGEST_REST_S)
    return _through(list(keys.values()), steps.cumsum(), size)


def _through(keys: Sequence[Camera], times: Doubles, size: Size) -> CameraPath:
    fitted = [camera.fitted_to(*size) for camera in keys]
    if len(fitted) == 1:
        return lambda _: fitted[0]
    times = times / times[-1]
    eyes = np.array([camera.world_from_camera.translation for camera in keys])
    rotations = Slerp(times, Rotation.from_matrix([camera.world_from_camera.rotation for camera in keys]))

    def at(fraction: float) -> Camera:
        index = float(np.interp(fraction, times, np.arange(len(keys))))
        first = min(int(index), len(keys) - 2)
        eye = eyes[first] + (index - first) * (eyes[first + 1] - eyes[first])
        return replace(fitted[round(index)], world_from_camera=Pose(rotations(fraction).as_matrix(), eye))

    return at


def _looked_at(cameras: Sequence[Camera], fallback: Doubles) -> Doubles:
    """The point nearest to every camera's axis. Where they are parallel, `fallback` settles its depth."""
    axes = np.array([camera.world_from_camera.rotation[:, 2] for camera in cameras])
    eyes = np.array([camera.world_from_camera.translation for camera in cameras])
    across = np.eye(3) - axes[:, :, None] * axes[:, None, :]
    pull = 0.01
    target = np.einsum("nij,nj->i", across, eyes) / len(cameras) + pull * fallback
    return np.linalg.solve(across.mean(axis=0) + pull * np.eye(3), target)
