"""Moves, turns and scales splats, so that from a camera moved the same way they look the same."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from scipy.spatial.transform import Rotation

from device.progress import Progress, silent
from studio.cameras.model import Doubles, Similarity
from studio.scene.chunks import map_chunks
from studio.scene.model import Floats, Scene
from studio.scene.sh import turn_matrix

_BLOCK = 256


def transformed(scene: Scene, new_from_old: Similarity, progress: Progress = silent) -> Scene:
    """The rotation may also mirror. An array that does not change is shared with `scene`."""
    rotation, count = new_from_old.rotation, scene.sh_rest.shape[2]
    changes: dict[str, Callable[[Floats], Any]] = {"positions": new_from_old.apply}
    if new_from_old.scale != 1:
        changes["log_scales"] = lambda log_scales: log_scales + np.float32(np.log(new_from_old.scale))
    if not np.array_equal(rotation, np.eye(3)):
        # A Gaussian is symmetric about its centre, so mirroring it is the same as turning it by -rotation.
        quaternions = _quaternion_matrix(rotation * np.sign(np.linalg.det(rotation)))
        harmonics = turn_matrix(rotation)[:count, :count].astype(np.float32)
        changes["wxyz"] = lambda wxyz: _times(wxyz, quaternions)
        if count:
            changes["sh_rest"] = lambda rest: _times(rest, harmonics)
    made: dict[str, Any] = {name: np.empty(getattr(scene, name).shape, np.float32) for name in changes}

    def change(part: slice) -> None:
        for name, function in changes.items():
            made[name][part] = function(getattr(scene, name)[part])

    map_chunks(change, len(scene), progress, "Moving splats")
    return replace(scene, **made)


def _times(vectors: Floats, matrix: Floats) -> Floats:
    """In blocks too small for BLAS to start threads of its own, which fight ours and cost ten times more."""
    rows = np.array(vectors, order="C").reshape(-1, len(matrix))
    whole = len(rows) - len(rows) % _BLOCK
    blocks = (rows[:whole].reshape(-1, _BLOCK, len(matrix)) @ matrix).reshape(whole, len(matrix))
    return np.concatenate([blocks, rows[whole:] @ matrix]).reshape(vectors.shape)


def _quaternion_matrix(rotation: Doubles) -> NDArray[np.float32]:
    """Multiplies a `wxyz` row by the rotation's quaternion, from the left."""
    x, y, z, w = Rotation.from_matrix(rotation).as_quat()
    return np.array([[w, x, y, z], [-x, w, z, -y], [-y, -z, w, x], [-z, y, -x, w]], np.float32)
