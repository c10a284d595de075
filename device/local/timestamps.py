"""GPU timestamps, and the stage times between them."""

from collections.abc import Sequence
from contextlib import ExitStack

from device.local.api import Handle, create, failure, vk
from device.local.barriers import BOTTOM, TOP, record_barrier
from device.local.context import Context
from device.local.instance import HOST_RESET_EXTENSION


def stage_times(names: Sequence[str], ticks: Sequence[int], bits: int, tick_ns: float) -> dict[str, float]:
    """Milliseconds by name, where `names[i]` runs from `ticks[i]` to the next, on a clock that wraps."""
    times: dict[str, float] = {}
    for name, start, end in zip(names, ticks, ticks[1:], strict=False):
        elapsed = (end - start) % (1 << bits)
        # Timestamps with no work between them may land out of order, which must not read as a wrap.
        times[name] = times.get(name, 0.0) + (0 if elapsed >> (bits - 1) else elapsed) * tick_ns / 1e6
    return times


class Stopwatch:
    def __init__(self, context: Context, owner: ExitStack, capacity: int) -> None:
        self._context, self._capacity = context, capacity
        self._pool = create(
            owner, context.device, "QueryPool", queryType=vk.VK_QUERY_TYPE_TIMESTAMP, queryCount=capacity
        )
        self._ticks = vk.ffi.new("uint64_t[]", capacity)
        self._flags = vk.VK_QUERY_RESULT_64_BIT | vk.VK_QUERY_RESULT_WAIT_BIT
        self._names: list[str] = []
        # Resetting in the command buffer wakes another engine, which costs a fast frame several percent.
        self._reset_on_host = None
        if HOST_RESET_EXTENSION in context.gpu.extensions:
            address = vk.lib.vkGetDeviceProcAddr(context.device, b"vkResetQueryPoolEXT")
            self._reset_on_host = vk.ffi.cast("PFN_vkResetQueryPoolEXT", address)

    def rewind(self) -> None:
        """Call it before each submission of what was recorded."""
        if self._reset_on_host:
            self._reset_on_host(self._context.device, self._pool, 0, self._capacity)

    def record_start(self, commands: Handle, name: str) -> None:
        """End the running stage once all earlier work is done, and start this one."""
        if not self._names and not self._reset_on_host:
            vk.vkCmdResetQueryPool(commands, self._pool, 0, self._capacity)
        if self._names[-1:] != [name]:
            vk.vkCmdWriteTimestamp(commands, BOTTOM.stages, self._pool, len(self._names))
            self._names.append(name)
            if self._context.gpu.kind == "cpu":
                # Once it has drawn, lavapipe reads its clock only at the next barrier, a pass too late.
                record_barrier(commands, TOP, BOTTOM)

    def record_stop(self, commands: Handle) -> None:
        self.record_start(commands, "")

    def read(self) -> dict[str, float]:
        context, count = self._context, len(self._names)
        if result := vk.lib.vkGetQueryPoolResults(
            context.device, self._pool, 0, count, 8 * count, self._ticks, 8, self._flags
        ):
            raise failure("vkGetQueryPoolResults", result)
        ticks = vk.ffi.unpack(self._ticks, count)
        return stage_times(self._names, ticks, context.gpu.timestamp_bits, context.gpu.tick_ns)
