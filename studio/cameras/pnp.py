"""A camera's pose from world points and where its photo shows them."""

from contextlib import suppress
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from studio.cameras.model import Camera, Doubles, Pose


def errors(camera: Camera, world: Doubles, pixels: Doubles) -> Doubles:
    """How far each point lands from its pixel; infinite behind the camera."""
    return np.nan_to_num(np.linalg.norm(camera.project(world) - pixels, axis=1), nan=np.inf)


class Problem:
    """OpenCV's solvers have fixed tolerances, so the points are centred and scaled to unit size."""

    def __init__(self, camera: Camera, world: Doubles, pixels: Doubles) -> None:
        self._camera = camera
        self._centre = np.median(world, axis=0)
        self._size = float(np.median(np.linalg.norm(world - self._centre, axis=1))) or 1.0
        self._points = (world - self._centre) / self._size
        self._pixels = np.ascontiguousarray(pixels, np.float64)

    def exact(self) -> Camera | None:
        """The least-squares pose, trusting every pair. None if they do not fix one.

        With as few as four pairs, any one solver can end in a false minimum, so the best of several is taken.
        """
        count, starts = len(self._points), []
        for method, used in ((cv2.SOLVEPNP_SQPNP, count), (cv2.SOLVEPNP_EPNP, count), (cv2.SOLVEPNP_AP3P, 4)):
            with suppress(cv2.error):
                _, turns, moves, _ = cv2.solvePnPGeneric(
                    self._points[:used], self._pixels[:used], self._camera.intrinsics, None, flags=method
                )
                starts += list(zip(turns, moves, strict=True))
        solved = filter(None, (self._polished(turn, move, np.arange(count)) for turn, move in starts))
        world = self._points * self._size + self._centre
        return min(solved, key=lambda camera: np.sum(errors(camera, world, self._pixels) ** 2), default=None)

    def robust(self, tolerance: float) -> Camera | None:
        """The pose that most pairs agree with to within `tolerance` pixels."""
        try:
            found, turn, move, inliers = cv2.solvePnPRansac(
                self._points,
                self._pixels,
                self._camera.intrinsics,
                None,
                iterationsCount=1500,
                reprojectionError=tolerance,
                confidence=0.999,
                flags=cv2.SOLVEPNP_AP3P,
            )
        except cv2.error:
            return None
        return self._polished(turn, move, inliers.ravel()) if found else None

    def _polished(self, turn: NDArray, move: NDArray, which: NDArray) -> Camera | None:
        intrinsics = self._camera.intrinsics
        turn, move = cv2.solvePnPRefineLM(
            self._points[which], self._pixels[which], intrinsics, None, turn, move
        )
        if not (np.isfinite(turn).all() and np.isfinite(move).all()):
            return None
        unit = Pose(
            np.asarray(cv2.Rodrigues(turn)[0], np.float64), np.asarray(move, np.float64).ravel()
        ).inverse()
        pose = Pose(unit.rotation, unit.translation * self._size + self._centre)
        return replace(self._camera, world_from_camera=pose)
