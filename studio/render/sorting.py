"""The second stage: a radix sort of the visible splats by depth, in three passes of a byte."""

from device.formula import divide_up
from device.plan import Barrier, Buffer, Dispatch, Fill, Pass, Stage
from studio.render.context import CAPACITY, STATE, Context
from studio.render.parts import Parts, folded, storage
from studio.render.projection import BOUNDS, ITEMS, SPANS
from studio.scene.pack import CLUSTER

SORTED = "sorted splats"
"""The result, nearest first: each splat's bounds and slot."""
_HISTOGRAMS, _SUMS = "sort histograms", "sort sums"
_PASSES = 3
_BLOCK_CLUSTERS = 8
_ROW_BYTES = 256 * 4


def sorting_parts(context: Context, list_name: str) -> Parts:
    """The next stage must start with a barrier."""
    clusters = context.packed.cluster_count
    blocks = -(-clusters // _BLOCK_CLUSTERS)
    sum_rows = -(-blocks // 256)
    push = (CAPACITY, clusters, sum_rows)
    pipelines = []
    passes: list[Pass] = [Fill(_SUMS), Barrier(), Stage("sort")]
    for digit in range(_PASSES):
        source, target = (SORTED, ITEMS) if digit % 2 else (ITEMS, SORTED)
        groups = folded(divide_up(CAPACITY, _BLOCK_CLUSTERS * CLUSTER) if digit else blocks, context.limits)
        count = context.pipeline(f"sort count {digit}", "sort_count.comp", sort_pass=digit)
        move = context.pipeline(f"sort move {digit}", "sort_move.comp", sort_pass=digit)
        shared = (
            storage(1, STATE),
            storage(5, context.page_names(source, 8)),
            storage(6, SPANS),
            storage(7, _HISTOGRAMS),
            storage(8, _SUMS),
        )
        moving = (storage(4, context.page_names(BOUNDS, 4)), storage(9, context.page_names(target, 8)))
        pipelines += [count, move]
        passes += [
            Dispatch(count.name, shared, groups, push),
            Barrier(),
            Dispatch(move.name, shared + moving, groups, push),
            Barrier(),
        ]
    buffers = (
        *context.pages(SORTED, 8),
        Buffer(_HISTOGRAMS, blocks * _ROW_BYTES),
        Buffer(_SUMS, _PASSES * sum_rows * 17 * _ROW_BYTES),
    )
    return Parts(buffers=buffers, pipelines=tuple(pipelines), lists={list_name: tuple(passes[:-1])})
