"""The second stage: a radix sort of the visible splats by depth, in three passes of a byte."""

from device.formula import divide_up
from device.plan import Barrier, Buffer, Dispatch, Pass, Stage
from studio.render.clearing import zeroed_parts
from studio.render.context import CAPACITY, STATE, Context
from studio.render.parts import Parts, folded, storage
from studio.render.projection import BOUNDS, ITEMS, SPANS
from studio.scene.pack import CLUSTER

SORTED = "sorted splats"
"""The result, nearest first: each splat's bounds and slot."""
_HISTOGRAMS, _SUMS = "sort histograms", "sort sums"
_PASSES = 3
_BLOCK_CLUSTERS = 8
_FAMILY = 16
_ROW_BYTES = 256 * 4


def sorting_parts(context: Context, list_name: str) -> Parts:
    """The next stage must start with a barrier."""
    clusters = context.packed.cluster_count
    blocks = -(-clusters // _BLOCK_CLUSTERS)
    # A clan's blocks queue to add to its row, and every block reads all clans' rows.
    clan_shift = min(max((blocks // 10).bit_length(), 5), 8)
    families, clans = -(-blocks // _FAMILY), -(-blocks >> clan_shift)
    count = context.pipeline("sort count", "sort_count.comp")
    move = context.pipeline("sort move", "sort_move.comp")
    passes: list[Pass] = []
    for digit in range(_PASSES):
        source, target = (SORTED, ITEMS) if digit % 2 else (ITEMS, SORTED)
        groups = folded(divide_up(CAPACITY, _BLOCK_CLUSTERS * CLUSTER) if digit else blocks, context.limits)
        first_row = digit * (families + clans)
        push = (CAPACITY, clusters, clan_shift, first_row, first_row + families, digit)
        shared = (
            storage(1, STATE),
            storage(5, context.page_names(source, 8)),
            storage(6, SPANS),
            storage(7, _HISTOGRAMS),
            storage(8, _SUMS),
        )
        moving = (storage(4, context.page_names(BOUNDS, 4)), storage(9, context.page_names(target, 8)))
        passes += [
            Dispatch(count.name, shared, groups, push),
            Barrier(),
            Dispatch(move.name, shared + moving, groups, push),
            Barrier(),
        ]
    # Moving may read up to a family's length past the rows that it needs.
    sums = zeroed_parts(context, list_name, _SUMS, (_PASSES * (families + clans) + _FAMILY) * _ROW_BYTES)
    return sums + Parts(
        buffers=(*context.pages(SORTED, 8), Buffer(_HISTOGRAMS, families * _FAMILY * _ROW_BYTES)),
        pipelines=(count, move),
        lists={list_name: (Barrier(), Stage("sort"), *passes[:-1])},
    )
