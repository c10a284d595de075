"""The frame plan: a renderer as data, which an executor records once and replays.

Passes refer to buffers, images and pipelines by name. An executor creates each of them when a pass
list that uses it first runs, so a list that never runs costs nothing. When a variable changes, it
replaces only what changed in size, and records its command buffers again.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

from device.formula import Formula, Var
from device.limits import Limits

# Built-in variables. The first four follow the frame block; ROUND counts the turns of a `Repeat`.
WIDTH = Var("width")
HEIGHT = Var("height")
MIRROR_WIDTH = Var("mirror_width")
MIRROR_HEIGHT = Var("mirror_height")
ROUND = Var("round")
BUILT_IN_VARIABLES = (WIDTH, HEIGHT, MIRROR_WIDTH, MIRROR_HEIGHT, ROUND)

# Built-in resources, one copy per frame in flight.
FRAME_BLOCK = "frame"
"""The uniform buffer that holds `device.frame_block.FrameBlock`."""
STATUS = "status"
"""A host-visible storage buffer of STATUS_WORDS uints, which the host zeroes before a frame.

Word i asks for at least that value of `Plan.variables[i]`. A request above the current value means
that the frame is not whole: the executor sets the variable to the request and draws again, or fails
if that passes the variable's limit. Word FIRST_COUNTER + i is the value of `Plan.counters[i]`.
"""
SURFACE = "surface"
"""As a `Draw` target, the swapchain image. Only a player with a window can run such a list."""
STATUS_WORDS = 32
FIRST_COUNTER = 8

# The pass lists that executors know by name. A plan may have others, which run on request.
LOAD = "load"
"""Runs once, after the buffers' contents are uploaded."""
FRAME = "frame"
READ = "read"
"""After FRAME: leaves exact RGBA8 pixels at the output size in the buffer PIXELS."""
MIRROR = "mirror"
"""After FRAME: leaves BC1 blocks at the mirror size in the buffer MIRROR_BLOCKS."""
PRESENT = "present"
"""After FRAME: draws the last whole image on SURFACE."""
PIXELS = "pixels"
MIRROR_BLOCKS = "mirror_blocks"


@dataclass(frozen=True)
class Variable:
    """A capacity that shaders can ask to have raised, through STATUS."""

    name: str
    initial: int
    limit: int


@dataclass(frozen=True, eq=False)
class Blob:
    """A buffer's contents. Executors keep them by digest, so the same bytes are uploaded once."""

    data: memoryview

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(self.data).digest()


@dataclass(frozen=True)
class Buffer:
    """Usable for storage, indirect arguments, indices and transfers. Without `contents` it starts zeroed.

    Shaders never write a buffer that has contents. A `host` buffer is mapped, for reading back and
    for `HostSort`; any other lives in the device's own memory.
    """

    name: str
    size: Formula
    contents: Blob | None = None
    host: bool = False


class Format(IntEnum):
    """The values are VkFormat's."""

    RGBA8 = 37
    RGBA16F = 97
    R32F = 100


@dataclass(frozen=True)
class Image:
    """A 2D image that starts zeroed and stays in the GENERAL layout. Its usage follows from the passes."""

    name: str
    width: Formula
    height: Formula
    format: Format = Format.RGBA8


class Kind(IntEnum):
    """How a shader sees a resource. The values are VkDescriptorType's."""

    SAMPLED_IMAGE = 1  # through a bilinear sampler that clamps to the edge
    STORAGE_IMAGE = 3
    UNIFORM_BUFFER = 6
    STORAGE_BUFFER = 7


@dataclass(frozen=True)
class Binding:
    """Whole resources at one binding number of set 0; several names make a descriptor array."""

    number: int
    kind: Kind
    resources: tuple[str, ...]


@dataclass(frozen=True)
class ComputePipeline:
    """`constants[i]` is the 32-bit specialisation constant with id i.

    The layout comes from the passes that use the pipeline, which must agree in their bindings'
    numbers, kinds and counts. Every layout has PUSH_BYTES of push constants, for all its stages.
    """

    name: str
    spirv: bytes
    constants: tuple[int, ...] = ()


@dataclass(frozen=True)
class GraphicsPipeline:
    """Triangle lists with no vertex input, depth or culling. `blend` is premultiplied "over"."""

    name: str
    vertex_spirv: bytes
    fragment_spirv: bytes
    constants: tuple[int, ...] = ()
    blend: bool = False


PUSH_BYTES = 64


@dataclass(frozen=True)
class Indirect:
    """Where the device finds a pass's counts, as Vulkan's indirect command structure."""

    buffer: str
    offset: int = 0


@dataclass(frozen=True)
class Dispatch:
    pipeline: str
    bindings: tuple[Binding, ...]
    groups: tuple[Formula, Formula, Formula] | Indirect
    push: tuple[Formula, ...] = ()  # one 32-bit word each


@dataclass(frozen=True)
class Draw:
    """One render pass over the whole of `target`, cleared to transparent black, with one draw in it."""

    pipeline: str
    bindings: tuple[Binding, ...]
    target: str
    vertices: Formula | Indirect
    push: tuple[Formula, ...] = ()


@dataclass(frozen=True)
class Fill:
    """Sets every word of a buffer."""

    buffer: str
    value: int = 0


@dataclass(frozen=True)
class Copy:
    """Copies a whole buffer, or a whole image row by row, to the start of a buffer."""

    source: str
    target: str


@dataclass(frozen=True)
class Barrier:
    """Every later pass waits for every earlier one and sees its writes.

    Passes with no barrier between them may overlap. Executors add one before each list, and one to
    the host after it.
    """


@dataclass(frozen=True)
class Stage:
    """Starts a timed stage, which lasts until the next or the list's end. Equal names add up."""

    name: str


@dataclass(frozen=True)
class Split:
    """A point where an executor may end one submission and start the next, to bound its length."""


@dataclass(frozen=True)
class HostSort:
    """Waits for the device, then sorts on the CPU; both buffers are `host` ones.

    `keys` holds a uint count n, three unused words, and n pairs of uints (key, value). The n values
    go to `indices`, by rising key, and in their given order where keys are equal. An n that does not
    fit the buffers is cut to what does. The time is reported as the stage `host sort`.
    """

    keys: str
    indices: str


@dataclass(frozen=True)
class Repeat:
    """Records `passes` `count` times, with ROUND counting from 0. Repeats do not nest."""

    count: Formula
    passes: tuple[Pass, ...]


Pass = Dispatch | Draw | Fill | Copy | Barrier | Stage | Split | HostSort | Repeat


@dataclass(frozen=True)
class Plan:
    """`limits` is what the plan was built for: a device enables its features and no others."""

    limits: Limits
    buffers: tuple[Buffer, ...]
    images: tuple[Image, ...]
    pipelines: tuple[ComputePipeline | GraphicsPipeline, ...]
    lists: Mapping[str, tuple[Pass, ...]]
    variables: tuple[Variable, ...] = ()
    counters: tuple[str, ...] = field(default=())
