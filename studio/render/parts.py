"""Pieces of a frame plan, which each stage of the renderer contributes and the builder joins."""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from device.formula import Formula, divide_up, least
from device.limits import Limits
from device.plan import (
    FRAME_BLOCK,
    Binding,
    Buffer,
    ComputePipeline,
    GraphicsPipeline,
    Image,
    Kind,
    Pass,
    Variable,
)

FRAME_BINDING = Binding(0, Kind.UNIFORM_BUFFER, (FRAME_BLOCK,))


@dataclass(frozen=True)
class Parts:
    """Adding two joins their resources, and runs lists of the same name one after the other."""

    buffers: tuple[Buffer, ...] = ()
    images: tuple[Image, ...] = ()
    pipelines: tuple[ComputePipeline | GraphicsPipeline, ...] = ()
    lists: Mapping[str, tuple[Pass, ...]] = field(default_factory=dict)
    variables: tuple[Variable, ...] = ()

    def __add__(self, other: Parts) -> Parts:
        names = {**self.lists, **other.lists}
        return Parts(
            self.buffers + other.buffers,
            self.images + other.images,
            self.pipelines + other.pipelines,
            {name: self.lists.get(name, ()) + other.lists.get(name, ()) for name in names},
            self.variables + other.variables,
        )


def storage(number: int, buffers: str | Sequence[str]) -> Binding:
    return Binding(number, Kind.STORAGE_BUFFER, (buffers,) if isinstance(buffers, str) else tuple(buffers))


def storage_image(number: int, image: str) -> Binding:
    return Binding(number, Kind.STORAGE_IMAGE, (image,))


def folded(count: Formula, limits: Limits) -> tuple[Formula, Formula, Formula]:
    """At least `count` workgroups within the limit per axis. Shaders number them with FOLDED_GROUP."""
    return least(count, limits.groups), divide_up(count, limits.groups), 1


def float_word(value: float) -> int:
    """A float as the 32-bit word of a push or specialisation constant."""
    return int(struct.unpack("<I", struct.pack("<f", value))[0])
