"""The first stage: the scene's chunks, culled and projected into arrays with a slot per visible splat."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from device.formula import Formula
from device.plan import Barrier, Blob, Buffer, Dispatch, Pass, Stage, Variable
from studio.render.clearing import zeroed_parts
from studio.render.context import CAPACITY, STATE, Context
from studio.render.parts import FRAME_BINDING, Parts, float_word, folded, storage
from studio.scene.pack import CLUSTER, Group

SHAPES, PAINTS, BOUNDS, ITEMS, SPANS = "shapes", "paints", "bounds", "sort items", "cluster spans"
_CHUNK_BYTES = 128 << 20  # the same chunks on every device that allows it, so that stored digests hold


@dataclass(frozen=True)
class _Chunk:
    clusters: int
    geometry: Blob
    sh: Blob | None
    bounds: Blob


# Executors recognise contents that they already hold by the Blob, so a group keeps its own.
_chunks_of: WeakKeyDictionary[Group, dict[int, list[_Chunk]]] = WeakKeyDictionary()


def projection_parts(context: Context, list_name: str) -> Parts:
    """Also zeroes the frame's state. The next stage must start with a barrier."""
    spheres = tuple(float_word(value) for value in (*context.packed.sphere, *context.packed.core_sphere))
    outputs = (
        FRAME_BINDING,
        storage(1, STATE),
        storage(2, context.page_names(SHAPES, 16)),
        storage(3, context.page_names(PAINTS, 8)),
        storage(4, context.page_names(BOUNDS, 4)),
        storage(5, context.page_names(ITEMS, 8)),
        storage(6, SPANS),
    )
    buffers = [Buffer(SPANS, 8 * context.packed.cluster_count)]
    for name, element_bytes in ((SHAPES, 16), (PAINTS, 8), (BOUNDS, 4), (ITEMS, 8)):
        buffers += context.pages(name, element_bytes)
    defines = ["FULL"] if context.settings.full_precision else []
    pipelines = []
    passes: list[Pass] = []
    first_cluster = 0
    for group in context.packed.groups:
        degree = group.sh_degree
        pipelines.append(context.pipeline(f"project SH {degree}", "project.comp", *defines, sh_degree=degree))
        for chunk in _chunks(group, context):
            blobs = {"geometry": chunk.geometry, "SH": chunk.sh, "clusters": chunk.bounds}
            names = {kind: f"scene {kind} {len(passes) + 1}" for kind, blob in blobs.items() if blob}
            buffers += [Buffer(names[kind], blob.data.nbytes, blob) for kind, blob in blobs.items() if blob]
            inputs = (
                storage(7, names["geometry"]),
                storage(8, names.get("SH", names["geometry"])),  # bound but never read at degree 0
                storage(9, names["clusters"]),
            )
            push: tuple[Formula, ...] = (*spheres, CAPACITY, first_cluster, chunk.clusters)
            groups = folded(chunk.clusters, context.limits)
            passes.append(Dispatch(pipelines[-1].name, outputs + inputs, groups, push))
            first_cluster += chunk.clusters
    initial = min(max(context.splat_count // 2, 1 << 18), context.capacity_limit)
    start = Parts(lists={list_name: (Stage("project"),)}) + zeroed_parts(context, list_name, STATE, 28)
    return start + Parts(
        buffers=tuple(buffers),
        pipelines=tuple(pipelines),
        lists={list_name: (Barrier(), *passes)},
        variables=(Variable(CAPACITY.name, initial, context.capacity_limit),),
    )


def _chunks(group: Group, context: Context) -> list[_Chunk]:
    widest = CLUSTER * max(group.geometry.shape[1], group.sh.shape[1])
    step = min(min(context.page_bytes, _CHUNK_BYTES) // widest, context.limits.groups**2)
    known = _chunks_of.setdefault(group, {})
    if step not in known:
        known[step] = [_chunk(group, first, first + step) for first in range(0, len(group.clusters), step)]
    return known[step]


def _chunk(group: Group, first: int, end: int) -> _Chunk:
    def blob(array: np.ndarray) -> Blob:
        return Blob(array.reshape(-1).view(np.uint8).data)

    rows = slice(first * CLUSTER, end * CLUSTER)
    bounds = group.clusters[first:end]
    sh = blob(group.sh[rows]) if group.sh_degree else None
    return _Chunk(len(bounds), blob(group.geometry[rows]), sh, blob(bounds))
