"""The second stage on the CPU: the device lists depth keys, and the host gives back only indices."""

from device.errors import UserError
from device.formula import divide_up
from device.plan import Barrier, Buffer, Dispatch, HostSort, Stage
from studio.render.context import CAPACITY, STATE, Context
from studio.render.parts import Parts, folded, storage
from studio.render.projection import BOUNDS, ITEMS, SPANS
from studio.render.sorting import SORTED
from studio.scene.pack import CLUSTER

_KEYS, _SLOTS = "host sort keys", "host sort slots"
_HEADER_BYTES, _KEY_BYTES = 16, 8
_MOST_BLOCKS = 256  # each adds up the spans before it, so with no bound the work would be quadratic


def host_sorting_parts(context: Context, list_name: str) -> Parts:
    """Takes the place of `sorting_parts`, and gives the same order."""
    limits, clusters = context.limits, context.packed.cluster_count
    room = (min(limits.binding_bytes, limits.allocation_bytes) - _HEADER_BYTES) // _KEY_BYTES
    if context.capacity_limit > room:
        raise UserError(f"On this device the CPU sort takes at most {room:,} splats. Use the GPU sort.")
    keys = context.pipeline("host sort keys", "host_sort_keys.comp")
    gather = context.pipeline("host sort gather", "host_sort_gather.comp")
    blocks = min(clusters, _MOST_BLOCKS)
    listing = (
        storage(1, STATE),
        storage(5, context.page_names(ITEMS, 8)),
        storage(6, SPANS),
        storage(7, _KEYS),
    )
    gathering = (
        storage(1, STATE),
        storage(4, context.page_names(BOUNDS, 4)),
        storage(7, _SLOTS),
        storage(9, context.page_names(SORTED, 8)),
    )
    passes = (
        Barrier(),
        Stage("sort"),
        Dispatch(
            keys.name, listing, folded(blocks, limits), (CAPACITY, clusters, divide_up(clusters, blocks))
        ),
        HostSort(_KEYS, _SLOTS),
        Dispatch(gather.name, gathering, folded(divide_up(CAPACITY, CLUSTER), limits), (CAPACITY,)),
    )
    buffers = (
        Buffer(_KEYS, _HEADER_BYTES + CAPACITY * _KEY_BYTES, host=True),
        Buffer(_SLOTS, CAPACITY * 4, host=True),
        *context.pages(SORTED, 8),
    )
    return Parts(buffers=buffers, pipelines=(keys, gather), lists={list_name: passes})
