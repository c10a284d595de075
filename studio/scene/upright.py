"""Edits that stand a scene upright."""

from dataclasses import replace

import numpy as np
lazy from scipy.spatial.transform import Rotation

from device.errors import UserError
from studio.cameras.model import Camera, Doubles
from studio.scene.edits import SceneEdits, vector
from studio.scene.framing import DEFAULT_UP, level_direction
from studio.scene.model import Floats
lazy from studio.cameras.edit import unproject

_PATCH = 0.04  # of the picture's longer side, each way from the click


def stood_up(edits: SceneEdits, top: Doubles, about: Doubles) -> SceneEdits:
    """Turns the edited scene the short way, so that its direction `top` points to the chosen up, or to -y."""
    up = np.array(edits.up or DEFAULT_UP)
    up, top = up / np.linalg.norm(up), top / np.linalg.norm(top)
    axis = np.cross(top, up)
    angle = np.arctan2(np.linalg.norm(axis), top @ up)
    if np.linalg.norm(axis) < 1e-6:
        axis = np.cross(level_direction(up), up)
    turn = Rotation.from_rotvec(axis / np.linalg.norm(axis) * angle).as_matrix()
    return replace(edits.turned_by(turn, about), up=vector(up))


def turned_over(edits: SceneEdits, up: Doubles, about: Doubles) -> SceneEdits:
    """A half turn about a level axis. Where up is y that axis is x, which mends an SPZ in a .ply's axes."""
    axis = np.cross(level_direction(up), up)
    return edits.turned_by(2 * np.outer(axis, axis) - np.eye(3), about)


def surface_normal(camera: Camera, depths: Floats, x: int, y: int) -> Doubles:
    """Of the plane around a pixel of the camera's depth map, on the camera's side of it."""
    reach = max(3, round(_PATCH * max(camera.width, camera.height)))
    columns, rows = (
        np.arange(max(at - reach, 0), min(at + reach + 1, n))
        for at, n in ((x, camera.width), (y, camera.height))
    )
    points = unproject(camera, np.stack(np.meshgrid(columns, rows), axis=-1).reshape(-1, 2) + 0.5, depths)
    points = points[np.isfinite(points).all(axis=1)]
    if len(points) < len(columns) * len(rows) / 2:
        raise UserError(
            "There is too little of the scene around that point. Click the middle of a solid floor."
        )
    near = points
    for _ in range(4):  # whatever stands on the floor is left out of the next fit
        middle = near.mean(axis=0)
        normal = np.linalg.eigh(np.cov(near.T))[1][:, 0]
        off = abs((points - middle) @ normal)
        near = points[off <= np.quantile(off, 0.7)]
    return normal if normal @ (camera.world_from_camera.translation - middle) > 0 else -normal


def surface_point(camera: Camera, depths: Floats, x: int, y: int) -> Doubles:
    point = unproject(camera, np.array([[x + 0.5, y + 0.5]]), depths)[0]
    if not np.isfinite(point).all():
        raise UserError("The scene is transparent at that point. Click something solid.")
    return point
