"""Figures and histograms that describe a scene's splats."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from device.progress import Progress, silent
from studio.cameras.model import Doubles
from studio.scene.chunks import map_chunks
from studio.scene.framing import Bounds
from studio.scene.model import Floats, Scene
from studio.scene.sh import SH_C0

BINS = 64
_HIGHLIGHT = (np.array([1.0, 0.55, 0.1], np.float32) - 0.5) / SH_C0
_LN_10 = float(np.log(10))


@dataclass(frozen=True, eq=False)
class Summary:
    splats: int
    by_degree: tuple[int, ...]
    """How many splats have 0, 1, 2 and 3 as their highest SH band."""
    bounds: Bounds
    """Of every centre."""
    median_position: Doubles
    mean_opacity: float
    median_scale: float
    """Over all three axes of every splat."""


def summarise(scene: Scene, progress: Progress = silent) -> Summary:
    axes = np.empty((6, len(scene)), np.float32)

    def gather(part: slice) -> tuple[float, NDArray[np.intp]]:
        chunk = scene.take(part)
        axes[:3, part], axes[3:, part] = chunk.positions.T, chunk.log_scales.T
        return chunk.opacities.sum(dtype=float), np.bincount(chunk.degrees(), minlength=4)

    opacities, degrees = zip(*map_chunks(gather, len(scene), progress, "Measuring splats"), strict=True)
    bounds = Bounds(axes[:3].min(axis=1).astype(float), axes[:3].max(axis=1).astype(float))
    with np.errstate(over="ignore"):
        scale = np.exp(_middle_two(axes[3:].ravel())).mean()
    position = np.array([_middle_two(axis).mean() for axis in axes[:3]], float)
    by_degree = tuple(np.sum(degrees, axis=0).tolist())
    return Summary(len(scene), by_degree, bounds, position, sum(opacities) / len(scene), float(scale))


def _middle_two(values: Floats) -> Floats:
    """Reorders them. `np.median` is ten times slower: NumPy vectorises a partition at one place only."""
    half = len(values) // 2
    values.partition(half)
    return np.array([values[: len(values) - half].max(), values[half]])


@dataclass(frozen=True, eq=False)
class Histogram:
    """The first and last bins also hold whatever lies beyond them, so every splat is counted."""

    values: Floats
    """One for each splat, on the histogram's axis."""
    logarithmic: bool
    """The axis is log10 of the quantity."""
    edges: Doubles
    counts: NDArray[np.intp]

    @staticmethod
    def of(values: Floats, logarithmic: bool) -> Histogram:
        low, high = 0.0, 1.0
        sample = values[:: len(values) // 100_000 + 1]
        if logarithmic and len(finite := sample[abs(sample) < 100]):
            low, high = np.quantile(finite, [0.0005, 0.9995]).tolist()
            high = max(high, low + 0.1)

        def count(part: slice) -> NDArray[np.intp]:
            return np.histogram(values[part].astype(float).clip(low, high), BINS, (low, high))[0]

        counts = np.sum(map_chunks(count, len(values)), axis=0)
        return Histogram(values, logarithmic, np.linspace(low, high, BINS + 1), counts)

    def between(self, low: float, high: float) -> NDArray[np.bool_]:
        """The splats in a range of the axis. A range that reaches an end goes on past it."""
        low, high = (-np.inf if low <= self.edges[0] else low), (np.inf if high >= self.edges[-1] else high)
        return (self.values >= low) & (self.values <= high)

    def quantity(self, place: float) -> float:
        return 10**place if self.logarithmic else place


def opacity_histogram(scene: Scene, progress: Progress = silent) -> Histogram:
    return Histogram.of(_each(scene, lambda chunk: chunk.opacities, progress), logarithmic=False)


def size_histogram(scene: Scene, progress: Progress = silent) -> Histogram:
    """Of the standard deviation along each splat's longest axis."""
    return Histogram.of(_each(scene, lambda chunk: _longest(chunk) / _LN_10, progress), logarithmic=True)


def anisotropy_histogram(scene: Scene, progress: Progress = silent) -> Histogram:
    """Of each splat's longest axis over its shortest, leaving out an axis that is flat."""

    def ratio(chunk: Scene) -> Floats:
        longest = _longest(chunk)
        axes = np.where(-np.inf == chunk.log_scales.T, longest, chunk.log_scales.T)
        with np.errstate(invalid="ignore", over="ignore"):
            return np.nan_to_num(longest - np.minimum(np.minimum(axes[0], axes[1]), axes[2])) / _LN_10

    return Histogram.of(_each(scene, ratio, progress), logarithmic=True)


def contribution_histogram(contributions: Floats) -> Histogram:
    """Of summed blend weights. The splats that were never seen are in the first bin."""
    with np.errstate(divide="ignore"):
        return Histogram.of(np.log10(contributions), logarithmic=True)


def highlighted(scene: Scene, chosen: NDArray[np.bool_], progress: Progress = silent) -> Scene:
    """The chosen splats in orange, and solid enough to see, inside a grey ghost of the others."""
    colours, logits = np.empty((len(scene), 3), np.float32), np.empty(len(scene), np.float32)

    def paint(part: slice) -> None:
        chunk, lit = scene.take(part), chosen[part]
        grey = chunk.sh_dc @ np.array([0.15, 0.3, 0.05], np.float32) - 0.5
        colours[part] = np.where(lit[:, None], _HIGHLIGHT, grey[:, None])
        logits[part] = np.where(
            lit, np.maximum(chunk.opacity_logits, -1), np.minimum(chunk.opacity_logits, -2)
        )

    map_chunks(paint, len(scene), progress, "Highlighting")
    return replace(scene, sh_dc=colours, opacity_logits=logits, sh_rest=scene.sh_rest[:, :, :0])


def _longest(scene: Scene) -> Floats:
    x, y, z = scene.log_scales.T
    return np.maximum(np.maximum(x, y), z)


def _each(scene: Scene, measure: Callable[[Scene], Floats], progress: Progress) -> Floats:
    parts = map_chunks(lambda part: measure(scene.take(part)), len(scene), progress, "Measuring splats")
    return np.concatenate(parts)
