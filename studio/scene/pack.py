"""The scene as the GPU reads it. `shaders/splat.glsl` unpacks what this packs.

Splats are grouped by SH degree, so each pays only for the bands that it has, and ordered along a
Morton curve in clusters of 256, so that a whole cluster can be culled by its bounds.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from device.progress import Progress, silent
from studio.scene.chunks import map_chunks
from studio.scene.model import Floats, Scene
from studio.scene.pack_codes import Bytes, Encoding, Full, Quantised

CLUSTER = 256
# A scene this small gains nothing from culling, and so keeps its file's order among equal depths.
_KEEPS_ORDER = 1 << 16
_SPREAD_BITS = np.array(
    [sum((value >> bit & 1) << 3 * bit for bit in range(10)) for value in range(1024)], np.uint32
)


@dataclass(frozen=True, eq=False)
class Group:
    """The splats of one SH degree, padded with transparent ones to whole clusters. A row is a splat."""

    sh_degree: int
    geometry: Bytes
    sh: Bytes
    clusters: Floats  # (clusters, 8): middle, unused, half extent of the centres, largest scale


@dataclass(frozen=True, eq=False)
class PackedScene:
    groups: tuple[Group, ...]
    places: NDArray[np.uint32]
    """Where each of the scene's splats went, counting through all the groups."""
    core_sphere: Floats
    """Centre and radius of where most splats are."""

    @property
    def cluster_count(self) -> int:
        return sum(len(group.clusters) for group in self.groups)

    @property
    def nbytes(self) -> int:
        return sum(group.geometry.nbytes + group.clusters.nbytes for group in self.groups) + self.sh_bytes

    @property
    def sh_bytes(self) -> int:
        return sum(group.sh.nbytes for group in self.groups)

    @property
    def sphere(self) -> Floats:
        """Centre and radius around every splat's centre."""
        clusters = np.concatenate([group.clusters for group in self.groups]).astype(np.float64)
        low = (clusters[:, :3] - clusters[:, 4:7]).min(axis=0)
        high = (clusters[:, :3] + clusters[:, 4:7]).max(axis=0)
        radius = min(float(np.linalg.norm(high - low)) / 2 * 1.001, 1e30)
        return np.append((low + high) / 2, radius).astype(np.float32)


def pack_scene(
    scene: Scene, sh_degree: int = 3, full_precision: bool = False, progress: Progress = silent
) -> PackedScene:
    encoding: Encoding = Full() if full_precision else Quantised()
    core = _core_sphere(scene.positions)
    degrees = scene.degrees(sh_degree)
    keys = np.arange(len(scene), dtype=np.uint64)

    def classify(batch: slice) -> None:
        curve = _morton(scene.positions[batch], core) if len(scene) > _KEEPS_ORDER else 0
        keys[batch] |= (degrees[batch].astype(np.uint64) << 30 | curve) << 32

    map_chunks(classify, len(scene), progress, "Ordering splats")
    keys.sort()
    counts = np.bincount(degrees, minlength=1)
    groups = [_empty_group(d, int(n), encoding) for d, n in enumerate(counts) if n or not len(scene)]
    firsts = np.cumsum([0] + [len(group.geometry) for group in groups])
    places = np.empty(len(scene), np.uint32)
    for group, first in zip(groups, firsts, strict=False):
        start, count = counts[: group.sh_degree].sum(), counts[group.sh_degree]
        places[keys[start : start + count].astype(np.uint32)] = np.arange(first, first + count)

    def encode(batch: slice) -> None:
        for group, first in zip(groups, firsts, strict=False):
            mine = degrees[batch] == group.sh_degree
            if mine.any():
                splats = scene.take(batch) if mine.all() else scene.take(batch).take(mine)
                rows = places[batch][mine] - first
                geometry, sh = encoding.encode(splats, group.sh_degree)
                _set_rows(group.geometry, rows, geometry)
                _set_rows(group.sh, rows, sh)

    map_chunks(encode, len(scene), progress, "Packing splats")
    for group in groups:
        _bound_clusters(group, int(counts[group.sh_degree]), encoding, progress)
    return PackedScene(tuple(groups), places, core)


def _core_sphere(positions: Floats) -> Floats:
    sample = (
        positions[:: len(positions) // 4096 + 1].astype(np.float64) if len(positions) else np.zeros((1, 3))
    )
    middle = np.median(sample, axis=0)
    radius = np.percentile(np.linalg.norm(sample - middle, axis=1), 75)
    return np.append(middle, np.clip(radius, 1e-9, 1e30)).astype(np.float32)


def _morton(positions: Floats, core: Floats) -> NDArray[np.uint32]:
    """30-bit codes on a grid that is finest in the core, so that far outliers cannot coarsen it."""
    offsets = np.ascontiguousarray(positions.T) - core[:3, None]
    cells = (offsets / (np.abs(offsets) + core[3]) * 511.9 + 512).astype(np.intp)
    x, y, z = _SPREAD_BITS.take(cells, mode="clip")
    return np.asarray(x | y << 1 | z << 2)


def _empty_group(degree: int, count: int, encoding: Encoding) -> Group:
    clusters = max(-(-count // CLUSTER), 1)
    geometry = np.zeros((clusters * CLUSTER, encoding.geometry_bytes), np.uint8)
    sh = np.zeros((clusters * CLUSTER, encoding.sh_bytes(degree)), np.uint8)
    return Group(degree, geometry, sh, np.zeros((clusters, 8), np.float32))


def _set_rows(table: Bytes, rows: NDArray[np.integer], values: Bytes) -> None:
    if table.shape[1]:
        whole_row = np.dtype((np.void, table.shape[1]))  # moved in one piece, which is several times faster
        table.view(whole_row)[:, 0][rows] = values.view(whole_row)[:, 0]


def _bound_clusters(group: Group, count: int, encoding: Encoding, progress: Progress) -> None:
    floats = group.geometry.view(np.float32)
    floats[count:, :3] = floats[max(count - 1, 0), :3]  # padding must not widen the last cluster

    def bound(batch: slice) -> None:
        rows = slice(batch.start * CLUSTER, batch.stop * CLUSTER)
        centres = np.ascontiguousarray(floats[rows, :3].T).reshape(3, -1, CLUSTER)
        low, high = centres.min(axis=2).T / 2, centres.max(axis=2).T / 2
        group.clusters[batch, :3] = low + high
        group.clusters[batch, 4:7] = high - low + np.abs(low + high) * 1e-6
        group.clusters[batch, 7] = encoding.largest_scales(group.geometry[rows], CLUSTER)

    map_chunks(bound, len(group.clusters), progress, "Bounding clusters", rows=256)
