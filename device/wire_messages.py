"""The messages between the desktop and the player. `docs/architecture.md` shows how they follow each other.

On the socket a message is an `Envelope`, its record, and then the tail that its docstring names.
`Envelope`, `Hello` and `Welcome` never change, so that any two versions can tell that they differ.
"""

from enum import IntEnum
from typing import Annotated

from device.frame_block import _LAYOUT, FRAME_BLOCK_BYTES, FrameBlock
from device.navigation import Navigation, Touch
from device.plan import FIRST_COUNTER, STATUS_WORDS
from device.wire import F32, U32, U64, Digest, Flag, Name, Record, Size, Text

SOCKET_NAME = "splatscope"
MAX_MESSAGE_BYTES = 8 << 20
CHUNK_BYTES = 1 << 20
"""Uploads and readbacks travel in pieces of this size, so that neither side holds a whole buffer twice."""
MAX_STAGES = 32
MAX_COUNTERS = STATUS_WORDS - FIRST_COUNTER
MAX_RUN_LISTS = 8

Block = Annotated[bytes, f"{FRAME_BLOCK_BYTES}s", "struct frame_block"]


class Envelope(Record):
    type: U32
    bytes: U32


class DeviceLimits(Record):
    """`device.limits.Limits`."""

    binding_bytes: U64
    allocation_bytes: U64
    storage_buffers: U32
    shared_bytes: U32
    invocations: U32
    groups: U32
    image_size: U32
    subgroup_size: U32
    features: U32


class Verdict(IntEnum):
    ACCEPTED = 0
    BUSY = 1
    OTHER_VERSION = 2
    TAKEN_OVER = 3  # sent later, to the user who loses the phone


class Problem(IntEnum):
    MALFORMED = 1
    NO_VULKAN = 2
    STORAGE_FULL = 3
    STORAGE = 4
    OUT_OF_MEMORY = 5
    DEVICE_LOST = 6
    OVER_LIMIT = 7
    BAD_SHADERS = 8  # the driver refuses to compile them
    VULKAN = 9


class Hello(Record):
    magic: U32
    version: U32
    build: Digest
    session: Digest  # random; a desktop that comes back with the same one replaces its own dead link
    take_over: Flag
    user: Name


class Welcome(Record):
    magic: U32
    version: U32
    build: Digest
    verdict: Annotated[Verdict, "I"]
    pid: U32
    is_app: Flag
    user: Name  # who holds the phone


class Heartbeat(Record):
    """Both ways, every second. From the desktop it also follows each mirror frame, to ask for more."""

    mirrors_received: U32


class Describe(Record):
    """Answered by `Description`."""


class Description(Record):
    gpu: Text
    driver_version: U32
    limits: DeviceLimits


class BlobName(Record):
    digest: Digest
    bytes: U64


class Offer(Record):
    """Tail: BlobNames. Makes room for them. `Done`'s tail has the U32 index of each that is lacking."""


class Chunk(Record):
    """Tail: a blob's bytes from `offset` on. Chunks come in order, and only the last is answered."""

    digest: Digest
    offset: U64
    total: U64


class Load(Record):
    """Ends the live view. A plan travels as a blob too, so that an unchanged one is not sent again."""

    plan: BlobName


class Run(Record):
    """Answered by `Cost`. Pauses the live view until `Resume`, so that buffers stay as they were left."""

    block: Block
    profile: Flag
    list_count: U32
    lists: Annotated[tuple[int, ...], f"{MAX_RUN_LISTS}I"]


class Cost(Record):
    frame_ms: F32
    gpu_ms: F32  # negative when not profiled
    stage_ms: Annotated[tuple[float, ...], f"{MAX_STAGES}f"]  # negative for a stage that did not run
    counters: Annotated[tuple[int, ...], f"{MAX_COUNTERS}I"]


class Read(Record):
    """Answered by `Contents`."""

    resource: U32
    offset: U64


class Contents(Record):
    """Tail: at most CHUNK_BYTES of the buffer."""

    total: U64


class Weigh(Record):
    """Answered by `Weight`."""


class Weight(Record):
    """Tail: a U64 for each resource, the bytes that it has now."""

    gpu_bytes: U64
    process_bytes: U64


class LiveWeight(Record):
    """`Weight` with its tail, sent unasked twice a second while the live view draws."""

    weight: Weight


class Keep(Record):
    """The player is to show this whenever it is on its own."""

    deployment: BlobName


class Look(Record):
    """Starts the live view, or moves it. The player fits the block's whole view to its screen."""

    block: Block
    serial: U32  # counts the desktop's looks


class Moved(Record):
    """Touch has moved the camera. It is out of date if the desktop has sent a later `Look`."""

    look: Look


class Navigate(Record):
    navigation: Annotated[bytes, f"{len(Navigation().pack())}s", "struct navigation"]


class Finger(Record):
    """Fingers on the desktop's mirror."""

    touch: Annotated[bytes, f"{len(Touch((), 1).pack())}s", "struct touch"]


class Stream(Record):
    """What the desktop wants of the live view."""

    continuous: Flag = True  # draw even when nothing has changed
    profile: Flag = True
    mirror_side: U32 = 1188  # the mirror's longer side, at most; 0 turns the mirror off
    mirror_fps: F32 = 30.0
    headless_size: Size = (0, 0)  # what a player with no screen draws; (0, 0) is the look's own size


class Resume(Record):
    pass


class Sample(Record):
    """One whole frame of the live view."""

    microseconds: U64  # on the phone's monotonic clock
    cost: Cost
    cpu_ms: F32  # recording and submitting
    present_ms: F32  # waiting for a swapchain image, and queueing it
    shown: Flag  # in a window
    screen_fps: F32  # 0 with no window, and until half a second has been counted
    refresh_hz: F32  # the rate that the display granted; 0 when unknown
    block: Block  # as drawn


class Mirror(Record):
    """Tail: BC1 blocks, row by row."""

    block: Block  # as drawn


class Done(Record):
    pass


class Failure(Record):
    """In place of an answer."""

    problem: Annotated[Problem, "I"]
    detail: Text


class LiveFailure(Record):
    """The live view has stopped."""

    failure: Failure


class Quit(Record):
    """Ends a headless player. The app only drops the link."""


# A message's type is its place here, from 1.
MESSAGES: tuple[type[Record], ...] = (
    *(Hello, Welcome, Heartbeat, Describe, Description, Offer, Chunk, Load, Run, Cost, Read, Contents),
    *(Weigh, Weight, LiveWeight, Keep, Look, Moved, Navigate, Finger, Stream, Resume, Sample, Mirror),
    *(Done, Failure, LiveFailure, Quit),
)


def encode(message: Record, tail: bytes | memoryview = b"") -> bytes:
    envelope = Envelope(MESSAGES.index(type(message)) + 1, message.layout.size + len(tail))
    return b"".join((envelope.pack(), message.pack(), tail))


def decode(envelope: Envelope, body: bytes) -> tuple[Record, bytes]:
    """The message and its tail. Raises ValueError for one that this version does not know."""
    if not 1 <= envelope.type <= len(MESSAGES) or len(body) < MESSAGES[envelope.type - 1].layout.size:
        raise ValueError(f"no message has type {envelope.type} and {len(body)} bytes")
    kind = MESSAGES[envelope.type - 1]
    return kind.unpack(body), body[kind.layout.size :]


def unpack_block(data: bytes) -> FrameBlock:
    it = _LAYOUT.unpack(data)
    return FrameBlock(it[:12], it[12:16], it[16:18], it[18:20], it[20:22], it[22], it[23], it[24:])
