"""The one interface behind which this computer and a phone run a plan."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from device.frame_block import FrameBlock
from device.limits import Limits
from device.plan import Plan
from device.progress import Progress, silent


@dataclass(frozen=True)
class Timing:
    """What one whole frame cost."""

    frame_ms: float
    """Wall time on the device's own host, from taking the frame block to the fence."""
    gpu_ms: float | None
    """From the first timestamp to the last; None when not profiled."""
    stages: Mapping[str, float]
    """Milliseconds by stage, in order; empty when not profiled."""
    counters: Mapping[str, int]


@dataclass(frozen=True)
class Memory:
    resources: Mapping[str, int]
    """Bytes allocated now, by buffer or image."""
    gpu_bytes: int
    """The peak of all Vulkan allocations since the plan was loaded, staging included."""
    process_bytes: int | None
    """The resident memory of the process that runs the plan."""


class Device(ABC):
    """Not thread-safe: one thread owns each. Failures are raised as `DeviceError`."""

    name: str
    """Says where a figure was measured, such as "llvmpipe (LLVM 15.0.6, 256 bits)"."""
    limits: Limits

    @abstractmethod
    def load(self, plan: Plan, progress: Progress = silent) -> None:
        """Replace the plan, keeping the buffers whose contents are the same."""

    @abstractmethod
    def run(self, block: FrameBlock, lists: Sequence[str], profile: bool = True) -> Timing:
        """Run the pass lists in order and wait, growing variables until the frame is whole."""

    @abstractmethod
    def read(self, buffer: str) -> bytes:
        """A copy of any buffer, as the last run left it."""

    @abstractmethod
    def memory(self) -> Memory: ...

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
