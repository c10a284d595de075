"""Records: the fixed little-endian structures that the desktop and the player exchange.

Each is declared once, as a Python class. `wire_header` turns the same classes into C structures, so
the two sides cannot drift apart. No field needs more than 4-byte alignment, so nothing is padded.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Annotated, Any, ClassVar, Self, dataclass_transform, get_args, get_origin

VERSION = 1
"""Of the messages, the plan's binary form and the files in the player's store."""
MAGIC = int.from_bytes(b"SPLT", "little")
NONE = 0xFFFF_FFFF
"""In place of an index."""

U32 = Annotated[int, "I"]
U64 = Annotated[int, "Q"]
F32 = Annotated[float, "f"]
Flag = Annotated[bool, "I"]
Size = Annotated[tuple[int, int], "2I"]
Digest = Annotated[bytes, "32s"]
Name = Annotated[str, "48s"]
Text = Annotated[str, "256s"]

RECORDS: list[type[Record]] = []


@dataclass_transform(frozen_default=True)
class Record:
    """A subclass is a frozen dataclass whose fields are records, or are annotated with `struct` codes.

    A second annotation names a C structure that is declared by hand and packed elsewhere.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]
    members: ClassVar[list[tuple[str, Any, str]]]
    """Each field's name, Python type and struct code."""
    layout: ClassVar[struct.Struct]

    def __init_subclass__(cls) -> None:
        cls.members = []
        for field in fields(dataclass(frozen=True)(cls)):
            nested = getattr(field.type, "layout", None)
            kind, code = (field.type, f"{nested.size}s") if nested else get_args(field.type)[:2]
            cls.members.append((field.name, get_origin(kind) or kind, code))
        cls.layout = struct.Struct("<" + "".join(code for *_, code in cls.members))
        RECORDS.append(cls)

    def pack(self) -> bytes:
        return self.layout.pack(*self._values())

    def _values(self) -> Iterator[object]:
        for name, kind, code in self.members:
            value = getattr(self, name)
            if kind is tuple:
                yield from value
            elif kind is str:
                yield value.encode()[: int(code[:-1]) - 1]  # C needs the final NUL
            else:
                yield value.pack() if isinstance(value, Record) else value

    @classmethod
    def unpack(cls, data: bytes | bytearray | memoryview) -> Self:
        """The record at the start of `data`."""
        flat = iter(cls.layout.unpack_from(data))
        values: list[object] = []
        for _, kind, code in cls.members:
            if kind is tuple:
                values.append(tuple(next(flat) for _ in range(int(code[:-1]))))
            elif kind is str:
                values.append(next(flat).partition(b"\0")[0].decode(errors="replace"))
            else:
                values.append(kind.unpack(next(flat)) if issubclass(kind, Record) else kind(next(flat)))
        return cls(*values)
