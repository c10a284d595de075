"""Fits splats to photos by gradient descent, on the CPU. Their number stays as it is.

A splat's shape is a free 3×3 matrix of axes, with covariance axes·axesᵀ, so no gradient passes through a
quaternion. Splats are blended one at a time, nearest first, which needs no tiles.
"""

import numba
import numpy as np
from scipy.spatial.transform import Rotation

from scripts.sample.shapes import Array, unit
from scripts.sample.trace import Indices
from studio.cameras.model import Camera
from studio.scene.model import Scene
from studio.scene.sh import SH_C0, basis


class Splats:
    def __init__(self, positions: Array, axes: Array, sh_dc: Array, degrees: Indices, spacing: Array) -> None:
        self._glossy = np.flatnonzero(degrees)
        bands = np.arange(1, 16) < (degrees[self._glossy, None, None] + 1) ** 2
        self._positions = _Adam(positions, 0.035 * spacing[:, None])
        self._axes = _Adam(axes, 0.022 * spacing[:, None, None])
        self._logits = _Adam(np.full(len(positions), 2.0), 0.06)
        self._sh_dc = _Adam(sh_dc, 0.03)
        self._sh_rest = _Adam(np.zeros((len(self._glossy), 3, 15)), 0.005 * bands)

    def step(self, camera: Camera, photo: Array, pace: float) -> float:
        """Move towards one photo (0 to 1) at `pace` times the full rate. Returns the squared error before."""
        rotation = camera.world_from_camera.rotation.astype(np.float32)
        offsets = self._positions.value - camera.world_from_camera.translation.astype(np.float32)
        points = offsets @ rotation
        z = np.maximum(points[:, 2:], camera.near)
        focal = np.array([camera.fx, camera.fy], np.float32)
        slopes = points[:, :2] / z
        centres = focal * slopes + np.array([camera.cx, camera.cy], np.float32)
        jacobians = (focal / z)[..., None] * (rotation.T[:2] - slopes[..., None] * rotation.T[2])
        flat_axes = jacobians @ self._axes.value

        harmonics = basis(unit(offsets[self._glossy]))[:, 1:].astype(np.float32)
        colours = 0.5 + np.float32(SH_C0) * self._sh_dc.value
        colours[self._glossy] += np.einsum("nck,nk->nc", self._sh_rest.value, harmonics)
        opacities = 1 / (1 + np.exp(-self._logits.value))
        order = np.argsort(z[:, 0])
        order = order[z[order, 0] > camera.near]

        drawn = (order, centres, flat_axes, opacities, colours.clip(0))
        image = _blend(*drawn, np.zeros_like(photo), np.zeros_like(photo), False)[0]
        error = np.where((image > 1) & (photo > 0.99), 0, image - photo)
        _, d_centres, d_axes, d_opacities, d_colours = _blend(
            *drawn, image, error / np.sqrt(error**2 + np.float32(0.05**2)), True
        )
        d_colours[(colours < 0) & (d_colours > 0)] = 0
        self._positions.step(np.einsum("ni,nij->nj", d_centres, jacobians), pace)
        self._axes.step(jacobians.transpose(0, 2, 1) @ d_axes, pace)
        self._logits.step(d_opacities * opacities * (1 - opacities), pace)
        self._sh_dc.step(d_colours, pace)
        self._sh_rest.step(d_colours[self._glossy, :, None] * harmonics[:, None], pace)
        return float(np.mean(error**2))

    def scene(self) -> Scene:
        turns, scales, _ = np.linalg.svd(self._axes.value)
        turns[..., 2] *= np.sign(np.linalg.det(turns))[:, None]
        sh_rest = np.zeros((len(scales), 3, 15), np.float32)
        sh_rest[self._glossy] = self._sh_rest.value
        wxyz = Rotation.from_matrix(turns).as_quat()[:, [3, 0, 1, 2]].astype(np.float32)
        logits = self._logits.value
        scene = Scene(
            self._positions.value, np.log(scales.clip(1e-5)), wxyz, logits, self._sh_dc.value, sh_rest
        )
        return scene.take(scene.opacities > 0.03)


class _Adam:
    def __init__(self, value: Array, rate: Array | float) -> None:
        self.value = value.astype(np.float32)
        self._rate = np.asarray(rate, np.float32)
        self._mean, self._square = np.zeros_like(self.value), np.zeros_like(self.value)
        self._steps = 0

    def step(self, gradient: Array, pace: float) -> None:
        self._steps += 1
        self._mean += 0.15 * (gradient - self._mean)
        self._square += 0.005 * (gradient * gradient - self._square)
        unbiased = (1 - 0.995**self._steps) ** 0.5 / (1 - 0.85**self._steps)
        self.value -= pace * unbiased * self._rate * self._mean / (np.sqrt(self._square) + 1e-3)


@numba.njit(fastmath=True)
def _blend(
    order: Indices,
    centres: Array,
    axes: Array,
    opacities: Array,
    colours: Array,
    final: Array,
    d_image: Array,
    backward: bool,
) -> tuple[Array, Array, Array, Array, Array]:
    """The image and, going `backward` with the `final` image and its gradient, the inputs' gradients."""
    height, width, _ = final.shape
    image = np.zeros_like(final)
    clear = np.ones((height, width), np.float32)
    d_centres, d_axes = np.zeros_like(centres), np.zeros_like(axes)
    d_opacities, d_colours = np.zeros_like(opacities), np.zeros_like(colours)
    for i in order:
        xx, xy, yy = 0.3, 0.0, 0.3
        for k in range(3):
            xx += axes[i, 0, k] ** 2
            xy += axes[i, 0, k] * axes[i, 1, k]
            yy += axes[i, 1, k] ** 2
        inverse = 1 / (xx * yy - xy * xy)
        reach = 2 * np.log(max(255 * opacities[i], 1.0))
        cx, cy = centres[i, 0] - 0.5, centres[i, 1] - 0.5
        rx, ry = np.sqrt(reach * xx), np.sqrt(reach * yy)
        d_xx = d_xy = d_yy = 0.0
        for y in range(max(0, int(np.ceil(cy - ry))), min(height, int(cy + ry) + 1)):
            for x in range(max(0, int(np.ceil(cx - rx))), min(width, int(cx + rx) + 1)):
                u, v = (yy * (x - cx) - xy * (y - cy)) * inverse, (xx * (y - cy) - xy * (x - cx)) * inverse
                distance = u * (x - cx) + v * (y - cy)
                if distance > reach or clear[y, x] < 0.002:
                    continue
                alpha = min(0.99, opacities[i] * np.exp(np.float32(-0.5 * distance)))
                weight = alpha * clear[y, x]
                for c in range(3):
                    image[y, x, c] += weight * colours[i, c]
                if backward:
                    d_log_alpha = 0.0
                    for c in range(3):
                        behind = (final[y, x, c] - image[y, x, c]) * alpha / (1 - alpha)
                        d_log_alpha += d_image[y, x, c] * (weight * colours[i, c] - behind)
                        d_colours[i, c] += d_image[y, x, c] * weight
                    d_opacities[i] += d_log_alpha / opacities[i]
                    d_centres[i, 0] += d_log_alpha * u
                    d_centres[i, 1] += d_log_alpha * v
                    d_xx += d_log_alpha * u * u
                    d_xy += d_log_alpha * u * v
                    d_yy += d_log_alpha * v * v
                clear[y, x] -= weight
        for k in range(3):
            d_axes[i, 0, k] = d_xx * axes[i, 0, k] + d_xy * axes[i, 1, k]
            d_axes[i, 1, k] = d_xy * axes[i, 0, k] + d_yy * axes[i, 1, k]
    return image, d_centres, d_axes, d_opacities, d_colours
