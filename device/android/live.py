"""What a phone's live view reports, in the desktop's terms."""

import struct
from dataclasses import dataclass

from device import wire_messages as m
from device.android.link import News
from device.frame_block import FrameBlock
from device.interface import Memory, Timing
from device.plan import FRAME
from device.wire_plan import EncodedPlan


@dataclass(frozen=True)
class LiveSample:
    timing: Timing
    block: FrameBlock
    at: float
    """When it was drawn, on this computer's `time.monotonic`."""
    cpu_ms: float
    present_ms: float
    shown: bool
    screen_fps: float
    refresh_hz: float


@dataclass(frozen=True)
class MirrorFrame:
    block: FrameBlock
    blocks: bytes
    """BC1, at the block's mirror size."""


@dataclass(frozen=True)
class LiveNews:
    samples: tuple[LiveSample, ...] = ()
    mirror: MirrorFrame | None = None
    memory: Memory | None = None
    moved: FrameBlock | None = None
    """Where touch has taken the camera, at the size of the desktop's last block."""


def timing_of(cost: m.Cost, plan: EncodedPlan, lists: tuple[str, ...] = ()) -> Timing:
    ran = {name: ms for name, ms in zip(plan.stages, cost.stage_ms, strict=False) if ms >= 0}
    order = (name for each in lists for name in plan.stages_of[each] if name in ran)
    counters = dict(zip(plan.plan.counters, cost.counters, strict=False))
    stages = {**dict.fromkeys(order, 0.0), **ran}
    return Timing(cost.frame_ms, cost.gpu_ms if cost.gpu_ms >= 0 else None, stages, counters)


def memory_of(weight: m.Weight, tail: bytes, plan: EncodedPlan | None) -> Memory:
    sizes = zip(plan.resources if plan else (), struct.iter_unpack("<Q", tail), strict=False)
    return Memory(
        {name: size for name, (size,) in sizes if size}, weight.gpu_bytes, weight.process_bytes or None
    )


def live_news(news: News, plan: EncodedPlan, clock_offset: float, look_serial: int) -> LiveNews:
    samples = tuple(
        LiveSample(
            timing_of(it.cost, plan, (FRAME,)),
            m.unpack_block(it.block),
            it.microseconds / 1e6 + clock_offset,
            *(it.cpu_ms, it.present_ms, it.shown, it.screen_fps, it.refresh_hz),
        )
        for it in news.samples
    )
    mirror = memory = moved = None
    for record, tail in news.newest.values():
        if isinstance(record, m.Mirror):
            mirror = MirrorFrame(m.unpack_block(record.block), tail)
        elif isinstance(record, m.LiveWeight):
            memory = memory_of(record.weight, tail, plan)
        elif isinstance(record, m.Moved) and record.look.serial == look_serial:
            moved = m.unpack_block(record.look.block)
    return LiveNews(samples, mirror, memory, moved)
