"""The known frame: a small scene in which a fault in any stage changes what is seen."""

import numpy as np

from studio.cameras.model import Camera, Pose
from studio.scene.model import Scene
from studio.scene.sh import COEFFICIENTS, SH_C0

# No side is a whole number of bins or tiles. The eye is at the origin, so a splat's z is its depth.
CAMERA = Camera("self-test", Pose(np.eye(3), np.zeros(3)), 150.0, 140.0, 73.3, 51.6, 150, 100)

_CLOUD, _LARGE, _PAIRS = 5000, 24, 24


def known_scene() -> Scene:
    """A cloud of every SH degree, large and thin splats through it, and in front, pairs that test the sort.

    A pair is two opaque splats, the second nearer by a gap that only a depth key's lowest byte can
    tell, up to one that shows in its highest. Every fourth gap is zero, and there the first must win.
    """
    random = np.random.RandomState(0)  # its stream, unlike a Generator's, is the same in every NumPy
    count = _CLOUD + _LARGE + 2 * _PAIRS
    depths = random.uniform(2.5, 6, count)
    pixels = random.uniform((-20, -20), (CAMERA.width + 20, CAMERA.height + 20), (count, 2))
    log_scales = random.normal(np.log(0.035), 0.5, (count, 3))
    logits = random.normal(0, 1.5, count)
    colours = random.uniform(0.1, 0.9, (count, 3))
    degrees = random.randint(0, 4, count)
    depths[:_CLOUD:50] *= -1

    large = slice(_CLOUD, _CLOUD + _LARGE)
    log_scales[large] = np.log([[1.5, 0.01, 0.01], [0.8, 0.5, 0.3]] * (_LARGE // 2))
    logits[large] = -1
    # Like a trained sky, these are brighter than 1, which only the final pixel may clamp.
    sky = slice(_CLOUD + 1, _CLOUD + _LARGE, 4)
    depths[sky], colours[sky], logits[sky] = 4 + depths[sky] / 10, 4, 1

    # A pair's two halves lie at the two ends of the file, in different blocks of the sort.
    first, second = slice(0, _PAIRS), slice(count - _PAIRS, count)
    pair = np.arange(_PAIRS)
    depths[first] = 2 + pair / 100
    depths[second] = depths[first] - np.geomspace(4e-5, 0.5, _PAIRS) * (pair % 4 != 3)
    for half, colour in ((first, (0.9, 0.1, 0.1)), (second, (0.1, 0.9, 0.1))):
        pixels[half] = np.stack([12 + 25 * (pair % 6), 12 + 25 * (pair // 6)], axis=1)
        log_scales[half], logits[half], colours[half], degrees[half] = np.log(0.035), 4, colour, 3

    slopes = (pixels - (CAMERA.cx, CAMERA.cy)) / (CAMERA.fx, CAMERA.fy)
    has_band = np.arange(COEFFICIENTS[-1]) < np.take(COEFFICIENTS, degrees)[:, None, None]
    return Scene(
        positions=(np.column_stack([slopes, np.ones(count)]) * depths[:, None]).astype(np.float32),
        log_scales=log_scales.astype(np.float32),
        wxyz=random.normal(size=(count, 4)).astype(np.float32),
        opacity_logits=logits.astype(np.float32),
        sh_dc=((colours - 0.5) / SH_C0).astype(np.float32),
        sh_rest=(random.normal(0, 0.1, (count, 3, COEFFICIENTS[-1])) * has_band).astype(np.float32),
    )
