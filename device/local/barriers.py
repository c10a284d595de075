"""Barriers that name only the stages of the passes on either side.

Each barrier's destination is the next one's source, so together they form a dependency chain, and a
pass still sees the writes of every earlier one. A submission needs none at its start: the fence before
it made all writes available, and submitting makes them visible.
"""

from typing import NamedTuple

from device.local.api import Handle, vk
from device.plan import Copy, Dispatch, Draw, Fill, Pass
from device.walk import indirect_of


class Scope(NamedTuple):
    """VkPipelineStageFlags, and the VkAccessFlags of the reads and the writes."""

    stages: int = 0
    reads: int = 0
    writes: int = 0

    def __or__(self, other: Scope) -> Scope:
        return Scope(self.stages | other.stages, self.reads | other.reads, self.writes | other.writes)


TOP, BOTTOM = Scope(0x1), Scope(0x2000)  # a barrier from one to the other orders nothing
INDIRECT = Scope(0x2, 0x1)
COMPUTE = Scope(0x800, 0x8 | 0x20, 0x40)  # uniform and shader reads
GRAPHICS = Scope(0x8 | 0x80 | 0x400, 0x8 | 0x20 | 0x80, 0x100)  # vertex, fragment and attachment
TRANSFER = Scope(0x1000, 0x800, 0x1000)
HOST = Scope(0x4000, 0x2000, 0x4000)
_SCOPES = {Dispatch: COMPUTE, Draw: GRAPHICS, Fill: TRANSFER, Copy: TRANSFER}


def scope_of(step: Pass) -> Scope:
    scope = _SCOPES.get(type(step), Scope())
    return scope | INDIRECT if indirect_of(step) else scope


def record_barrier(commands: Handle, before: Scope, after: Scope) -> None:
    memory = vk.VkMemoryBarrier(srcAccessMask=before.writes, dstAccessMask=after.reads | after.writes)
    vk.vkCmdPipelineBarrier(commands, before.stages, after.stages, 0, 1, [memory], 0, None, 0, None)
