"""Places to look at a scene from when no pose can be trusted."""

from collections.abc import Iterator

import numpy as np
lazy from scipy.spatial import KDTree

from studio.cameras.align.viewer import MATCH_SIDE
from studio.cameras.model import Camera, Doubles, Pose

_FOCAL = 0.7  # of the side


def _camera(target: Doubles, direction: Doubles, distance: float, near: float) -> Camera:
    """Any roll will do, since features do not depend on it."""
    pose = Pose.looking_at(target + distance * direction, target, np.eye(3)[np.abs(direction).argmin()])
    focal, middle = _FOCAL * MATCH_SIDE, MATCH_SIDE / 2
    return Camera("probe", pose, focal, focal, middle, middle, MATCH_SIDE, MATCH_SIDE, near=near * distance)


def _spread(points: Doubles, count: int) -> Doubles:
    """The first point, then each time the farthest from those taken."""
    taken, gaps = [0], np.full(len(points), np.inf)
    for _ in range(count - 1):
        gaps = np.minimum(gaps, np.linalg.norm(points - points[taken[-1]], axis=1))
        taken.append(int(gaps.argmax()))
    return points[taken]


def _axes(points: Doubles) -> Doubles:
    """The principal axes as rows, the thinnest first."""
    centred = points - points.mean(axis=0)
    return np.linalg.eigh(centred.T @ centred)[1].T


def probes(points: Doubles) -> Iterator[Camera]:
    """Around the whole, as for an object; outwards from its middle, as for a room; then facing its parts.

    `points` lie on its surfaces. The near plane cuts away what a trainer leaves where no photo looked.
    """
    centre = np.median(points, axis=0)
    distances = np.linalg.norm(points - centre, axis=1)
    radius = float(np.median(distances)) or 1.0
    core = points[distances <= 2 * radius]
    axes = _axes(core)
    faces = [sign * axis for axis in axes for sign in (1, -1)]
    corners = [np.array([x, y, z]) @ axes / 3**0.5 for x in (1, -1) for y in (1, -1) for z in (1, -1)]
    for direction in faces + corners:
        yield _camera(centre, direction, 2.5 * radius, 0.3)
    for direction in faces:
        yield _camera(centre + radius * direction, -direction, radius, 0.2)

    tree = KDTree(core)
    for seed in _spread(core, 24):
        gaps, nearby = tree.query(seed, k=range(1, max(1, len(core) // 12) + 1))
        patch = core[nearby]
        for sign in (1, -1):
            yield _camera(patch.mean(axis=0), sign * _axes(patch)[0], 2 * (gaps[-1] or radius), 0.4)
