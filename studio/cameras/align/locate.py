"""A photo's pose from any render that shows some of the same things: match, lift by depth, solve."""

from dataclasses import dataclass, replace

import numpy as np

from studio.cameras import pnp
from studio.cameras.align.features import match
from studio.cameras.align.viewer import Sight, Target, on_grid
from studio.cameras.edit import unproject
from studio.cameras.model import Camera, Doubles

ENOUGH_TO_TRY = 12
"""Fewer matches than this are what two unrelated pictures have."""

_ENOUGH_FOR_A_HINT = 8
_ENOUGH_TO_TRUST = 20
_LOOSE = 8.0  # pixels at the matching size, as the next two. From afar, depth errors move points more
_TIGHT = 3.0
_SETTLED = 4.0
_ROUNDS = 5


@dataclass(frozen=True, eq=False)
class Located:
    camera: Camera
    """At the matching size."""
    points: Doubles
    """Of the scene, which the pose shows where the photo does."""
    sight: Sight
    """The render that they were found in."""

    @property
    def distance(self) -> float:
        return float(
            np.median(np.linalg.norm(self.points - self.camera.world_from_camera.translation, axis=1))
        )

    def shift(self, other: Camera) -> float:
        """How far from the photo's another camera shows things, in pixels at the matching size."""
        other = other.scaled_to(self.camera.width, self.camera.height)
        return float(np.median(pnp.errors(other, self.points, self.camera.project(self.points))))


def zoomed(camera: Camera, factor: float) -> Camera:
    return replace(camera, fx=camera.fx * factor, fy=camera.fy * factor)


def _solve(target: Target, sight: Sight, lens: Camera, zooms: Doubles, tolerance: float) -> Located | None:
    in_photo, in_render = match(target.features, sight.features)
    if len(in_photo) < ENOUGH_TO_TRY:
        return None
    world = unproject(sight.camera, in_render, sight.depth)
    solid = np.isfinite(world[:, 0])
    world, in_photo = world[solid], in_photo[solid]
    if len(world) < _ENOUGH_FOR_A_HINT:
        return None
    best, most = None, 0.0
    for zoom in (1.0,) if target.lens_known else zooms:
        if camera := pnp.Problem(zoomed(lens, zoom), world, in_photo).robust(tolerance):
            errors = pnp.errors(camera, world, in_photo)
            agree = errors < tolerance
            support = float(np.sum(1 - (errors[agree] / tolerance) ** 2))
            if agree.sum() >= _ENOUGH_FOR_A_HINT and support > most:
                best, most = Located(camera, world[agree], sight), support
    return best


def locate(target: Target, sight: Sight) -> Located | None:
    """Solve, look from the answer, and solve again, until a render agrees with the photo."""
    found = _solve(target, sight, target.small.camera, np.geomspace(0.35, 4, 15), _LOOSE)
    for _ in range(_ROUNDS):
        if found is None:
            break
        same_grid = (sight.camera.width, sight.camera.height) == (found.camera.width, found.camera.height)
        if same_grid and len(found.points) >= _ENOUGH_TO_TRUST and found.shift(sight.camera) < _SETTLED:
            return found
        sight = target.viewer.look(found.camera)
        found = _solve(target, sight, found.camera, np.geomspace(0.85, 1 / 0.85, 11), _TIGHT)
    return None


def locate_near(target: Target, camera: Camera) -> Located | None:
    """From a pose that is roughly right. A wider view finds the photo when the two barely overlap."""
    small = on_grid(camera, target.small)
    look = target.viewer.look
    return locate(target, look(small)) or locate(target, look(zoomed(small, 0.45)))
