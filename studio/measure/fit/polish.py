"""Nudges a reduced scene's colours, opacities and sizes towards the full scene's pictures.

A pixel is a weighted sum of splat colours, so each splat can take the mean error of the pixels that it
makes, as in algebraic tomography. Where that error points the way of the splat's own contrast, more of the
splat would mend it: it grows more opaque for the error at its centre, and larger for the error at its rim.
"""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from device.progress import Progress
from studio.cameras.model import Camera
from studio.measure.fit.sightings import Sighting, sight
from studio.measure.metrics import Pixels
from studio.render.renderer import Renderer
from studio.scene.model import Floats, Scene
from studio.scene.sh import SH_C0

_RATE = 0.7
_PRIOR_WEIGHT = 0.5  # pixels, so that a splat that is barely seen barely moves
_PRIOR_CONTRAST = 0.03  # squared, for the same reason
_RIM_SHARE = 0.7  # a Gaussian's derivative by its size is close to this mix with one twice as wide
_MOST_OPACITY, _MOST_SIZE = 0.7, 0.3  # logarithms of the change in one step


def polish(renderer: Renderer, views: Sequence[tuple[Camera, Pixels]], progress: Progress) -> Scene:
    """One step for the renderer's scene, from these views and what each should show."""

    def vote(index: int, seen: Sighting) -> tuple[NDArray[np.intp], Floats]:
        error, wide = seen.around(cv2.subtract(views[index][1], seen.pixels, dtype=cv2.CV_32F), 0, 1)
        contrast, rim = seen.contrasts(0), error + _RIM_SHARE * (wide - error)
        along = [np.einsum("nc,nc->n", each, contrast) for each in (contrast, error, rim)]
        return seen.rows, np.column_stack([error, np.ones_like(seen.weights), *along]) * seen.weights[:, None]

    scene = renderer.scene
    sums = np.zeros((len(scene), 7), np.float32)
    for rows, votes in sight(renderer, [camera for camera, _ in views], vote, progress, "Polishing"):
        sums[rows] = sums.take(rows, axis=0) + votes
    weight = sums[:, 3] + _PRIOR_WEIGHT
    denser, larger = _RATE * sums[:, 5:].T / (sums[:, 4] + _PRIOR_CONTRAST * weight)
    opacities = np.clip(scene.opacities * np.exp(denser.clip(-_MOST_OPACITY, _MOST_OPACITY)), 1e-4, 0.999)
    return replace(
        scene,
        sh_dc=scene.sh_dc + sums[:, :3] * (np.float32(_RATE / SH_C0) / weight[:, None]),
        opacity_logits=np.log(opacities / (1 - opacities)),
        log_scales=scene.log_scales + larger.clip(-_MOST_SIZE, _MOST_SIZE)[:, None],
    )
