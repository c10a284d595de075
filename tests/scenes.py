"""Seeded scenes for any test."""

import numpy as np

from studio.cameras.model import Camera, Pose
from studio.scene.model import Scene
from studio.scene.sh import COEFFICIENTS


def random_scene(n, sh_degree=3, seed=0):
    """Overlapping, stretched, coloured splats inside [-1, 1]^3, smaller when there are more of them."""
    rng = np.random.default_rng(seed)

    def normal(mean, spread, *shape):
        return np.float32(mean) + np.float32(spread) * rng.standard_normal((n, *shape), np.float32)

    return Scene(
        positions=rng.uniform(-1, 1, (n, 3)).astype(np.float32),
        log_scales=normal(np.log(0.35 / max(n, 8) ** (1 / 3)), 0.5, 3),
        wxyz=normal(0, 1, 4),
        opacity_logits=normal(0.5, 1.5),
        sh_dc=normal(0, 0.9, 3),
        sh_rest=normal(0, 0.1, 3, COEFFICIENTS[sh_degree]),
    )


def front_camera(width=64, height=48, name="front"):
    """Sees the whole of a `random_scene` from 4 units along -z, with y down."""
    focal = 1.4 * min(width, height)
    pose = Pose(np.eye(3), np.array([0.0, 0.0, -4.0]))
    return Camera(name, pose, focal, focal, width / 2, height / 2, width, height)


def covariances(scene):
    """What scales and rotation amount to, whichever of several equal forms a file holds them in."""
    from scipy.spatial.transform import Rotation

    axes = Rotation.from_quat(scene.wxyz[:, [1, 2, 3, 0]]).as_matrix() * np.exp(scene.log_scales)[:, None]
    return axes @ axes.transpose(0, 2, 1)


def assert_same_splats(found, wanted, position=0, shape=0, opacity=0, colour=0, sh=0):
    """Within these errors; `shape` is that of the covariance, over its size."""
    np.testing.assert_allclose(found.positions, wanted.positions, rtol=0, atol=position)
    np.testing.assert_allclose(found.opacities, wanted.opacities, rtol=0, atol=opacity)
    np.testing.assert_allclose(found.sh_dc, wanted.sh_dc, rtol=0, atol=colour)
    np.testing.assert_allclose(found.sh_rest, wanted.sh_rest, rtol=0, atol=sh)
    a, b = covariances(found), covariances(wanted)
    assert (np.linalg.norm(a - b, axis=(1, 2)) <= shape * np.linalg.norm(b, axis=(1, 2))).all()
    assert all(array.dtype == np.float32 for array in found.arrays)
