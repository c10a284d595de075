"""The splats that training starts from: flat discs, spread evenly over whatever can be seen."""

import numpy as np

from scripts.sample.shapes import Array, unit
from scripts.sample.trace import Indices, Tracer
from scripts.sample.train import Splats
from studio.scene.sh import SH_C0

_CANDIDATES = 10  # for each splat that is kept
_DEGREES = ((1.0, 3), (0.5, 2), (0.1, 1))  # a part with this much gloss needs this SH degree


def seed(tracer: Tracer, rng: np.random.Generator) -> Splats:
    triangle, weights, spacing = _spread(tracer, rng)
    corners = tracer.triangles[triangle]
    positions = np.einsum("nc,ncv->nv", weights, tracer.points[corners])
    normals = unit(np.einsum("nc,ncv->nv", weights, tracer.normals[corners]))
    parts = [tracer.parts[index] for index in tracer.part_of(triangle)]

    seen = np.array([part.thin for part in parts])
    for _ in range(40):
        rays = unit(normals + unit(rng.standard_normal(normals.shape)))
        seen |= tracer.hit(positions + 0.0015 * normals, rays)[0] < 0

    across = unit(np.cross(normals, rng.standard_normal(normals.shape)))
    axes = (
        np.stack([across, np.cross(normals, across), 0.1 * normals], axis=-1) * 0.6 * spacing[:, None, None]
    )
    colours = tracer.shade(triangle, weights, -normals)
    degrees = np.array([next((d for gloss, d in _DEGREES if part.gloss >= gloss), 0) for part in parts])
    return Splats(positions[seen], axes[seen], (colours[seen] - 0.5) / SH_C0, degrees[seen], spacing[seen])


def _spread(tracer: Tracer, rng: np.random.Generator) -> tuple[Indices, Array, Array]:
    """Of many random points, the one nearest the centre of each cell of its part's own lattice."""
    a, b, c = np.moveaxis(tracer.points[tracer.triangles], 1, 0)
    part = tracer.part_of(np.arange(len(a)))
    cell = 1.12 * np.array([each.spacing for each in tracer.parts])[part]  # a surface crosses cells aslant
    area = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2
    triangle = np.repeat(np.arange(len(a)), rng.poisson(_CANDIDATES * area / cell**2))
    weights = rng.dirichlet(np.ones(3), len(triangle)).astype(np.float32)
    points = (
        np.einsum("nc,ncv->nv", weights, tracer.points[tracer.triangles[triangle]]) / cell[triangle, None]
    )
    nearest_first = np.argsort(np.linalg.norm(points - np.rint(points), axis=1))
    keys = np.column_stack([part[triangle], np.rint(points).astype(int)])[nearest_first]
    kept = nearest_first[np.unique(keys, axis=0, return_index=True)[1]]
    return triangle[kept], weights[kept], cell[triangle[kept]]
