"""The last fraction of a pixel: Gauss-Newton on the grey levels of a render and its photo.

The render's edge pixels are lifted by their depth and moved over the photo, so one render serves many steps.
Depth only steers a step. Where the steps end depends on the two pictures alone.
"""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from studio.cameras.align.features import grey
from studio.cameras.align.locate import zoomed
from studio.cameras.model import Camera, Doubles, Pose
from studio.cameras.photos import Photo, Pixels
from studio.scene.model import Floats

_MOST_POINTS = 30_000  # cv2.remap takes fewer than 32,767 in a row
_FEWEST_POINTS = 50
_STEPS = 12


def fit_to_photo(
    camera: Camera, render: Pixels, depth: Floats, photo: Photo, levels: int, free_focal: bool = False
) -> tuple[Camera, float]:
    """A better camera than the one that drew `render`, and how far things moved, in pixels.

    Each of the `levels` halves the size, and so doubles how far off the camera may be.
    """
    drawn, taken = [grey(render)], [grey(photo.pixels)]
    if photo.mask is not None:
        taken[0][~photo.mask] = np.nan
    for _ in range(levels - 1):
        drawn.append(np.asarray(cv2.pyrDown(drawn[-1]), np.float32))
        taken.append(np.asarray(cv2.pyrDown(taken[-1]), np.float32))
    new_from_old, zoom, moved = Pose(np.eye(3), np.zeros(3)), 1.0, 0.0
    for level in reversed(range(levels)):
        edges = _Edges(camera, drawn[level], depth, 2**level, free_focal)
        if len(edges.points) >= _FEWEST_POINTS:
            new_from_old, zoom = edges.fit(taken[level], new_from_old, zoom)
            offsets = edges.places(new_from_old, zoom) - edges.places(Pose(np.eye(3), np.zeros(3)), 1)
            moved = float(np.median(np.linalg.norm(offsets, axis=1))) * 2**level
    pose = camera.world_from_camera @ new_from_old.inverse()
    return replace(zoomed(camera, zoom), world_from_camera=pose), moved


class _Edges:
    """The render's steepest pixels at one level, in its camera's axes."""

    def __init__(
        self, camera: Camera, image: NDArray[np.float32], depth: Floats, stride: int, free_focal: bool
    ) -> None:
        dx, dy = (cv2.Sobel(image, cv2.CV_32F, *axis, scale=1 / 8) for axis in ((1, 0), (0, 1)))
        steepness = (dx * dx + dy * dy)[2:-2, 2:-2]
        threshold = max(float(np.median(steepness[::3, ::3])), 0.25) if steepness.size else 0
        rows, columns = (axis + 2 for axis in np.nonzero(steepness > threshold))
        chosen = np.linspace(0, len(rows) - 1, min(len(rows), _MOST_POINTS)).astype(int)
        rows, columns = rows[chosen], columns[chosen]
        pixels = np.stack([columns, rows], axis=1) * stride + 0.5  # pyrDown keeps every other pixel's centre
        cells = (pixels * (depth.shape[1] / camera.width, depth.shape[0] / camera.height)).astype(int)
        z = depth[cells[:, 1], cells[:, 0]].astype(np.float64)
        solid = np.isfinite(z)
        rows, columns, z = rows[solid], columns[solid], z[solid]
        rays = camera.rays(pixels[solid])
        self.points, self.values = rays * z[:, None], image[rows, columns]
        self.focal = np.array([camera.fx, camera.fy]) / stride
        self.centre = (np.array([camera.cx, camera.cy]) - 0.5) / stride
        self.unit = float(np.median(z)) if len(z) else 1.0
        gx, gy = dx[rows, columns] * self.focal[0], dy[rows, columns] * self.focal[1]
        outward = gx * rays[:, 0] + gy * rays[:, 1]
        by_point = np.stack([gx, gy, -outward], axis=1)
        # Turn, move, zoom, and the photo's gain and offset, which are solved for so that they do not pull.
        self.jacobian = np.column_stack(
            [
                np.cross(rays, by_point),
                by_point * (self.unit / z[:, None]),
                outward * free_focal,
                self.values,
                np.ones(len(z)),
            ]
        )

    def places(self, new_from_old: Pose, zoom: float) -> Doubles:
        points = new_from_old.apply(self.points)
        return points[:, :2] / points[:, 2:].clip(1e-6 * self.unit) * (self.focal * zoom) + self.centre

    def fit(self, photo: NDArray[np.float32], new_from_old: Pose, zoom: float) -> tuple[Pose, float]:
        exposure = np.zeros(2)
        for _ in range(_STEPS):
            places = self.places(new_from_old, zoom).clip(-9, 1e5).astype(np.float32)[None]
            seen = cv2.remap(photo, places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderValue=(np.nan,))[
                0
            ]
            residuals = seen - self.values
            valid = np.isfinite(residuals)
            if valid.sum() < _FEWEST_POINTS:
                break
            jacobian, residuals = self.jacobian[valid], residuals[valid]
            sizes = np.abs(residuals + jacobian[:, 7:] @ exposure) + 1e-3
            weighted = jacobian.T * np.minimum(1, 3 * np.median(sizes) / sizes)  # Huber
            normal = weighted @ jacobian
            step = -np.linalg.solve(normal + np.diag(1e-6 * normal.diagonal() + 1e-9), weighted @ residuals)
            exposure = step[7:]
            turn = np.asarray(cv2.Rodrigues(step[:3])[0], np.float64)
            new_from_old = Pose(turn, step[3:6] * self.unit) @ new_from_old
            zoom *= float(np.exp(step[6].clip(-0.1, 0.1)))
            if np.abs(step[:7]).max() * self.focal[0] < 0.02:
                break
        return new_from_old, zoom
