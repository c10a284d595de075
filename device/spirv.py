"""What a SPIR-V module asks of a device, read from its declarations.

The numbers are those of the SPIR-V specification's section 3.
"""

import operator
import struct
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

from device.plan import Kind

_MAGIC = 0x07230203
_LOCAL_SIZE_MODE = 17
_WORKGROUP_SIZE_BUILT_IN = 25


class _Op(IntEnum):
    EXECUTION_MODE = 16
    CAPABILITY = 17
    BOOL = 20
    INT = 21
    FLOAT = 22
    VECTOR = 23
    MATRIX = 24
    IMAGE = 25
    SAMPLED_IMAGE = 27
    ARRAY = 28
    STRUCT = 30
    POINTER = 32
    TRUE = 41
    FALSE = 42
    CONSTANT = 43
    COMPOSITE = 44
    SPEC_TRUE = 48
    SPEC_FALSE = 49
    SPEC_CONSTANT = 50
    SPEC_COMPOSITE = 51
    SPEC_OP = 52
    FUNCTION = 54
    VARIABLE = 59
    DECORATE = 71
    EXTRACT = 81


class _Decoration(IntEnum):
    SPEC_ID = 1
    BUFFER_BLOCK = 3
    BUILT_IN = 11
    BINDING = 33
    SET = 34


class _Storage(IntEnum):
    UNIFORM = 2
    WORKGROUP = 4
    STORAGE_BUFFER = 12


def _divide(a: int, b: int) -> int:
    return a // b if b else 0


def _remainder(a: int, b: int) -> int:
    return a % b if b else 0


# What OpSpecConstantOp may do to a size. Sizes are positive, so signed and unsigned forms agree.
_OPERATIONS: dict[int, Callable[..., int]] = {
    126: operator.neg,
    128: operator.add,
    130: operator.sub,
    132: operator.mul,
    **dict.fromkeys((134, 135), _divide),
    **dict.fromkeys((137, 138, 139), _remainder),
    **dict.fromkeys((164, 170), operator.eq),
    **dict.fromkeys((165, 171), operator.ne),
    **dict.fromkeys((166, 197), operator.or_),
    **dict.fromkeys((167, 199), operator.and_),
    168: operator.not_,
    169: lambda condition, a, b: a if condition else b,
    **dict.fromkeys((172, 173), operator.gt),
    **dict.fromkeys((174, 175), operator.ge),
    **dict.fromkeys((176, 177), operator.lt),
    **dict.fromkeys((178, 179), operator.le),
    **dict.fromkeys((194, 195), operator.rshift),
    196: lambda a, b: a << min(b, 32),
    198: operator.xor,
    200: operator.invert,
}


@dataclass(frozen=True)
class Needs:
    version: tuple[int, int]
    capabilities: frozenset[int]
    group_size: tuple[int, ...]
    shared_bytes: int
    """As Vulkan bounds it: every shared variable in turn, laid out by the std430 rules."""
    descriptors: Mapping[tuple[int, int], tuple[Kind, int]]
    """The kind and the count at each (set, binding)."""


@lru_cache(maxsize=256)
def needs_of(spirv: bytes, constants: tuple[int, ...] = ()) -> Needs:
    """With the specialisation constants applied. Raises ValueError if `spirv` cannot be read."""
    try:
        return _Module(spirv, constants).needs()
    except (KeyError, IndexError, struct.error) as error:
        raise ValueError("its declarations cannot be read") from error


def _declarations(words: tuple[int, ...]) -> Iterator[tuple[int, tuple[int, ...]]]:
    at = 5
    while (op := words[at] & 0xFFFF) != _Op.FUNCTION:
        length = max(words[at] >> 16, 1)
        yield op, words[at + 1 : at + length]
        at += length


class _Module:
    def __init__(self, spirv: bytes, constants: tuple[int, ...]) -> None:
        words = struct.unpack(f"<{len(spirv) // 4}I", spirv)
        if words[0] != _MAGIC:
            raise ValueError("it is not SPIR-V")
        self.version = (words[1] >> 16 & 0xFF, words[1] >> 8 & 0xFF)
        self.constants = constants
        self.capabilities: set[int] = set()
        self.local_size: tuple[int, ...] = ()
        self.decorations: dict[tuple[int, int], int] = {}
        self.variables: list[tuple[int, int, int]] = []  # id, storage class, type
        self.defined: dict[int, tuple[int, tuple[int, ...]]] = {}  # types and constants: op, operands
        for op, operands in _declarations(words):
            if op == _Op.CAPABILITY:
                self.capabilities.add(operands[0])
            elif op == _Op.EXECUTION_MODE and operands[1] == _LOCAL_SIZE_MODE:
                self.local_size = operands[2:]
            elif op == _Op.DECORATE:
                self.decorations[operands[0], operands[1]] = operands[-1]
            elif op == _Op.VARIABLE:
                self.variables.append((operands[1], operands[2], self.defined[operands[0]][1][1]))
            elif _Op.BOOL <= op <= _Op.POINTER:
                self.defined[operands[0]] = op, operands[1:]
            elif _Op.TRUE <= op <= _Op.SPEC_OP:
                self.defined[operands[1]] = op, operands[2:]

    def needs(self) -> Needs:
        group_size = self.local_size
        for (target, decoration), value in self.decorations.items():
            if decoration == _Decoration.BUILT_IN and value == _WORKGROUP_SIZE_BUILT_IN:
                group_size = tuple(self.value(part) for part in self.defined[target][1])
        shared = [held for _, storage, held in self.variables if storage == _Storage.WORKGROUP]
        descriptors = {
            (self.decorations[name, _Decoration.SET], number): self.descriptor(storage, held)
            for name, storage, held in self.variables
            if (number := self.decorations.get((name, _Decoration.BINDING))) is not None
        }
        return Needs(self.version, frozenset(self.capabilities), group_size, self.end_of(shared), descriptors)

    def value(self, constant: int) -> int:
        op, operands = self.defined[constant]
        given = self.decorations.get((constant, _Decoration.SPEC_ID), len(self.constants))
        if given < len(self.constants):
            return self.constants[given]
        if op in (_Op.CONSTANT, _Op.SPEC_CONSTANT):
            return operands[0]
        if op != _Op.SPEC_OP:
            return op in (_Op.TRUE, _Op.SPEC_TRUE)
        if operands[0] == _Op.EXTRACT:
            return self.value(self.defined[operands[1]][1][operands[2]])
        return _OPERATIONS[operands[0]](*map(self.value, operands[1:])) & 0xFFFFFFFF

    def layout(self, held: int) -> tuple[int, int]:
        """A type's size and alignment."""
        op, operands = self.defined[held]
        if op == _Op.STRUCT:
            alignment = max(self.layout(member)[1] for member in operands)
            return _round_up(self.end_of(list(operands)), alignment), alignment
        if op in (_Op.BOOL, _Op.INT, _Op.FLOAT):
            size = operands[0] // 8 if operands else 4
            return size, size
        size, alignment = self.layout(operands[0])
        if op == _Op.VECTOR:
            return size * operands[1], size * _round_up(operands[1], 2)
        count = operands[1] if op == _Op.MATRIX else self.value(operands[1])
        return _round_up(size, alignment) * count, alignment

    def end_of(self, members: list[int]) -> int:
        end = 0
        for size, alignment in map(self.layout, members):
            end = _round_up(end, alignment) + size
        return end

    def descriptor(self, storage: int, held: int) -> tuple[Kind, int]:
        op, operands = self.defined[held]
        if op == _Op.ARRAY:
            return self.descriptor(storage, operands[0])[0], self.value(operands[1])
        if storage == _Storage.STORAGE_BUFFER or (held, _Decoration.BUFFER_BLOCK) in self.decorations:
            return Kind.STORAGE_BUFFER, 1
        if storage == _Storage.UNIFORM:
            return Kind.UNIFORM_BUFFER, 1
        return (Kind.SAMPLED_IMAGE if op == _Op.SAMPLED_IMAGE else Kind.STORAGE_IMAGE), 1


def _round_up(size: int, step: int) -> int:
    return -(-size // step) * step
