"""Measures what each splat adds to the training views, and builds smaller scenes from that."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from device.progress import Progress
from studio.cameras.model import Camera
from studio.measure.fit.bands import Bands, refit_bands
from studio.render.renderer import Renderer
from studio.scene.chunks import map_chunks
from studio.scene.model import Scene
from studio.scene.sh import COEFFICIENTS


@dataclass(frozen=True, eq=False)
class Reducer:
    scene: Scene
    ranks: NDArray[np.uint32]
    """0 is the splat that matters most."""
    bands: Bands

    def reduce(self, keep: float, sh_share: float) -> tuple[Scene, NDArray[np.uint8]]:
        """That share of the splats, with that share of their SH bytes, and the SH degree of each."""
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
        return reduced, degrees


def study(renderer: Renderer, cameras: Sequence[Camera], progress: Progress) -> Reducer:
    scene = renderer.scene
    roots = np.empty((len(cameras), len(scene)), np.float16)
    worth = np.zeros(len(scene), np.float32)
    for i, camera in enumerate(cameras):
        progress("Measuring each splat's contribution", i / len(cameras))
        weights = renderer.contributions([camera])
        roots[i] = np.sqrt(weights)
        worth += weights
    ranks = np.empty(len(scene), np.uint32)
    ranks[np.argsort(-worth, kind="stable")] = np.arange(len(scene))
    degree = min(scene.sh_degree, renderer.settings.sh_degree)
    return Reducer(scene, ranks, refit_bands(scene, degree, cameras, roots, progress))
