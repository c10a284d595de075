"""Measures what each splat adds to the training views, and builds smaller scenes from that."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from device.progress import Progress
from studio.cameras.model import Camera
from studio.measure.fit.bands import Bands, refit_bands
from studio.measure.fit.sightings import Sighting, sight
from studio.render.renderer import Renderer
from studio.scene.chunks import map_chunks
from studio.scene.model import Floats, Scene
from studio.scene.sh import COEFFICIENTS

_LEAST_CONTRAST = 0.04
_OPACITY_POWER = 0.7


@dataclass(frozen=True, eq=False)
class Reducer:
    scene: Scene
    ranks: NDArray[np.uint32]
    """0 is the splat that matters most."""
    bands: Bands
    weights: Floats
    """Each splat's blend weight, summed over the views."""

    def reduce(self, keep: float, sh_share: float) -> Scene:
        """That share of the splats, with that share of their SH bytes."""
        rows = np.flatnonzero(self.ranks < max(1, round(keep * len(self.scene))))
        degrees, top = self.bands.degrees(rows, sh_share), len(self.bands.fits)
        source = self.scene
        reduced = Scene.blank(
            len(rows), COEFFICIENTS[degrees.max()], antialiased=source.antialiased, up=source.up
        )

        def copy(part: slice) -> None:
            for name in ("positions", "log_scales", "wxyz", "opacity_logits", "sh_dc"):
                getattr(reduced, name)[part] = getattr(source, name)[rows[part]]
            for degree in np.unique(degrees[part]).tolist():
                mine, count = part.start + np.flatnonzero(degrees[part] == degree), COEFFICIENTS[degree]
                if degree == top:
                    reduced.sh_rest[mine] = source.sh_rest[rows[mine], :, :count]
                else:
                    fit = self.bands.fits[degree][rows[mine]]
                    reduced.sh_dc[mine], reduced.sh_rest[mine, :, :count] = fit[..., 0], fit[..., 1:]

        map_chunks(copy, len(rows))
        return reduced

    def pruned(self, reduced: Scene, keep: float) -> Scene:
        """The best of a scene that `reduce` gave, however its splats were changed since."""
        return reduced.take(self.ranks[self.ranks < len(reduced)] < max(1, round(keep * len(reduced))))


def study(renderer: Renderer, cameras: Sequence[Camera], progress: Progress) -> Reducer:
    """Rank the splats by the error that losing each would leave.

    That is its blend weight times its squared contrast with what would show instead. Summed weight alone
    keeps the faint layers of a plain wall and loses the twig in front of it.
    """
    scene = renderer.scene
    roots = np.empty((len(cameras), len(scene)), np.float16)

    def harm(index: int, seen: Sighting) -> tuple[Floats, NDArray[np.intp], Floats]:
        roots[index] = np.sqrt(seen.all_weights)
        contrasts = seen.contrasts(1)
        squared = np.einsum("nc,nc->n", contrasts, contrasts) + _LEAST_CONTRAST
        return seen.all_weights, seen.rows, seen.weights * squared

    (weights, worth), opacities = np.zeros((2, len(scene)), np.float32), scene.opacities
    for in_view, rows, harms in sight(
        renderer, cameras, harm, progress, "Measuring each splat's contribution"
    ):
        weights += in_view
        worth[rows] += harms
    # A faint splat spreads its weight thinly, and error is squared. Among the unseen, opacity alone decides.
    ranks = np.empty(len(scene), np.uint32)
    ranks[np.argsort(-(worth + 1e-3 * weights + 1e-9) * opacities**_OPACITY_POWER, kind="stable")] = (
        np.arange(len(scene))
    )
    degree = min(scene.sh_degree, renderer.settings.sh_degree)
    return Reducer(scene, ranks, refit_bands(scene, degree, cameras, roots, progress), weights)
