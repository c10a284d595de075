"""Nudges a reduced scene's colours and opacities towards the full scene's pictures.

A pixel is a weighted sum of splat colours, so each splat can take the mean error of the pixels that it
makes, as in algebraic tomography. The device gives each splat's weight in a view. The error is read
where the splat's centre lands, from a copy of the error image that is blurred to the splat's size.
"""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from device.progress import Progress
from studio.cameras.model import Camera
from studio.measure.metrics import Pixels
from studio.render.renderer import Renderer
from studio.scene.chunks import THREADS
from studio.scene.model import Floats, Scene
from studio.scene.sh import SH_C0

K = dict(colour=1.0, opacity=1.0, prior=0.5, floor=0.01, least=0.03, size=0.0, sfloor=0.002)
_LEVELS = 6
_ROW = 4096


def polish(renderer: Renderer, views: Sequence[tuple[Camera, Pixels]], progress: Progress) -> Scene:
    """One step for the renderer's scene, from these views and what each should show."""
    scene = renderer.scene
    scales = np.sort(scene.log_scales, axis=1)
    radii = np.exp((scales[:, 1] + scales[:, 2]) / 2)
    colours = np.maximum(0.5 + SH_C0 * scene.sh_dc, 0)
    blur = 0.3 / renderer.settings.scale**2
    sums = np.zeros((len(scene), 8), np.float32)

    def vote(
        camera: Camera, target: Pixels, drawn: Pixels, weights: Floats
    ) -> tuple[NDArray[np.intp], Floats]:
        rows = np.flatnonzero(weights > K["least"])
        x, y, z = camera.world_from_camera.inverse().apply(scene.positions[rows]).T.astype(np.float32)
        spread = np.sqrt((camera.fx * radii[rows] / z) ** 2 + blur)
        u, v = camera.fx * x / z + camera.cx, camera.fy * y / z + camera.cy
        error_image = cv2.subtract(target, drawn, dtype=cv2.CV_32F)
        error = _sample(error_image, u, v, spread) / 255
        contrast = colours[rows] - _sample(drawn.astype(np.float32), u, v, spread) / 255
        along = np.einsum("nc,nc->n", error, contrast)
        ring = _sample(error_image, u, v, 2 * spread) / 255 - 0.5 * error if K["size"] else error
        outer = np.einsum("nc,nc->n", ring, contrast)
        votes = np.column_stack(
            [error, np.ones_like(along), along, np.einsum("nc,nc->n", contrast, contrast), outer, along]
        )
        return rows, votes * weights[rows, None]

    with ThreadPoolExecutor(THREADS) as pool:
        pending = []
        for done, (camera, target) in enumerate(views, 1):
            pending.append(
                pool.submit(
                    vote, camera, target, renderer.render(camera).pixels, renderer.contributions([camera])
                )
            )
            while pending and (len(pending) > THREADS or done == len(views)):
                rows, votes = pending.pop(0).result()
                sums[rows] += votes
            progress("Polishing", done / len(views))
    weight = sums[:, 3] + K["prior"]
    shift = K["colour"] * sums[:, :3] / weight[:, None]
    growth = K["opacity"] * sums[:, 4] / (sums[:, 5] + K["floor"] * weight)
    size = K["size"] * sums[:, 6] / (sums[:, 5] + K["floor"] * weight)
    opacities = np.clip(scene.opacities * np.exp(growth.clip(-0.7, 0.7)), 1e-4, 0.999)
    return replace(
        scene,
        sh_dc=scene.sh_dc + shift / np.float32(SH_C0),
        opacity_logits=np.log(opacities / (1 - opacities)),
        log_scales=scene.log_scales + size.clip(-0.3, 0.3)[:, None],
    )


def _sample(image: Floats, u: Floats, v: Floats, spread: Floats) -> Floats:
    """The image's mean around each point, over about `spread` pixels."""
    levels = np.clip(np.rint(np.log2(spread / 0.55)), 0, _LEVELS - 1).astype(np.intp)
    values = np.empty((len(u), 3), np.float32)
    for level in range(_LEVELS):
        rows = np.flatnonzero(levels == level)
        if len(rows):
            # remap takes images of points, under 32,768 a side.
            points = np.zeros((-(-len(rows) // _ROW), _ROW, 2), np.float32)
            points.reshape(-1, 2)[: len(rows)] = (np.column_stack([u[rows], v[rows]]) - 0.5) / 2**level
            found = cv2.remap(image, points, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            values[rows] = found.reshape(-1, 3)[: len(rows)]
        image = cv2.pyrDown(image)
    return values
