"""The PLY container: its header, and its elements as NumPy records. Knows nothing of splats."""

import io
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from device.progress import Progress
from studio.scene.limits import MAX_HEADER_BYTES, BadScene, cut_short, damaged, unknown_version
from studio.scene.source import SceneFile

Records = NDArray[np.void]

MAGIC = re.compile(rb"(?:\xef\xbb\xbf)?ply[ \t]*(\r\n|\n|\r)", re.IGNORECASE)

_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_TYPES = {
    **{"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"},
    **{"half": "f2", "float": "f4", "double": "f8", "float16": "f2", "float32": "f4", "float64": "f8"},
    **{f"{sign}int{bits}": f"{sign or 'i'}{bits // 8}" for sign in ("", "u") for bits in (8, 16, 32, 64)},
}
_TEXT_BLOCK = 1 << 19  # parsing this much holds the GIL for a few milliseconds


@dataclass(frozen=True)
class Property:
    name: str
    type: np.dtype
    length_type: np.dtype | None  # for a list

    @property
    def least_bytes(self) -> int:
        return (self.type if self.length_type is None else self.length_type).itemsize


@dataclass(frozen=True)
class Element:
    count: int
    properties: list[Property]

    @property
    def dtype(self) -> np.dtype:
        """One record, less its lists."""
        return np.dtype([(p.name, p.type) for p in self.properties if p.length_type is None])

    @property
    def names(self) -> tuple[str, ...]:
        return self.dtype.names or ()

    @property
    def has_lists(self) -> bool:
        return any(p.length_type is not None for p in self.properties)


class PlyFile:
    """Parses the header at once, and reads nothing more until it is asked for elements."""

    def __init__(self, file: SceneFile) -> None:
        self.file = file
        self.comments: list[str] = []
        self.elements: dict[str, Element] = {}
        self._encoding = ""
        head = file.data[:MAX_HEADER_BYTES]
        magic = MAGIC.match(head)
        assert magic
        # Binary data may begin with a line feed, so only a file of CRLF lines has two bytes to skip.
        newline = rb"\r" if magic[1] == b"\r" else rb"\r?\n"
        end = re.search(rb"[\r\n][ \t]*end_header[ \t]*" + newline, head, re.IGNORECASE)
        if not end and len(head) < MAX_HEADER_BYTES:
            raise cut_short("it ends inside its header")
        if not end:
            raise damaged(f"its header does not end within {MAX_HEADER_BYTES:,} bytes")
        self._start = end.end()
        self._crlf = magic[1] == b"\r\n"
        for raw in head[magic.end() : end.start()].splitlines():
            line = raw.decode(errors="replace")
            try:
                self._parse(line)
            except KeyError, ValueError, StopIteration:
                raise damaged(f"its header has the line {line[:60]!r}, which is not valid there") from None
        if not self._encoding:
            raise damaged("its header has no format line")
        for name, element in self.elements.items():
            if len({p.name for p in element.properties}) < len(element.properties):
                raise damaged(f"its element {name[:60]!r} has two properties of one name")

    def _parse(self, line: str) -> None:
        match line.lower().split():
            case []:
                pass
            case ["comment" | "obj_info", *words]:
                self.comments.append(" ".join(words))
            case ["format", encoding, version] if encoding in _ORDERS and not self._encoding:
                if float(version) != 1:
                    raise unknown_version("PLY", version, "1.0")
                self._encoding = encoding
            case ["element", name, count] if int(count) >= 0 and name not in self.elements:
                self.elements[name] = Element(int(count), [])
            case ["property", "list", length, item, name] if self._type(length).kind != "f":
                self._add(Property(name, self._type(item), self._type(length)))
            case ["property", kind, name]:
                self._add(Property(name, self._type(kind), None))
            case _:
                raise ValueError(line)

    def _type(self, name: str) -> np.dtype:
        return np.dtype(_ORDERS[self._encoding] + _TYPES[name])

    def _add(self, new: Property) -> None:
        next(reversed(self.elements.values())).properties.append(new)

    def read(self, names: list[str], progress: Progress) -> dict[str, Records]:
        """The named elements, less their lists. Whatever follows the last of them is never looked at."""
        order = list(self.elements)
        needed = order[: max(map(order.index, names)) + 1]
        self._check_size([self.elements[name] for name in needed])
        found, at = {}, self._start
        for name in needed:
            element = self.elements[name]
            if not element.properties or not element.count:
                found[name] = np.zeros(0, element.dtype)
            elif self._encoding == "ascii":
                found[name], at = self._read_text(element, at, progress)
            elif element.has_lists:
                found[name], at = self._read_ragged(element, at, progress)
            else:
                found[name] = self._view(element.dtype, element.count, at)
                at += found[name].nbytes
        return found

    def _check_size(self, elements: list[Element]) -> None:
        """Refuse counts that the file is too small for, before any memory is set aside for them."""
        least = self._start
        for element in elements:
            if self._encoding == "ascii":
                least += max(0, element.count * 2 * len(element.properties) - 1)
            else:
                least += element.count * sum(p.least_bytes for p in element.properties)
        size = len(self.file.data)
        if size < least:
            raise cut_short(f"its header needs {least:,} bytes, and the file ends after {size:,}")
        if self._crlf and self._encoding != "ascii" and size > least:
            # A copy in text mode turns every line feed into CRLF, those among the numbers too.
            sample = self.file.data[self._start : self._start + (1 << 20)]
            if 2 < sample.count(b"\n") == sample.count(b"\r\n"):
                raise BadScene(
                    "is damaged: its binary data had its line endings converted, as Git or FTP do to text. "
                    "Copy the original again in binary mode."
                )

    def _view(self, dtype: np.dtype, count: int, at: int) -> NDArray[Any]:
        if count < 0 or at + count * dtype.itemsize > len(self.file.data):
            raise cut_short("it ends before the last record that its header declares")
        return np.frombuffer(self.file.data, dtype, count, at)

    def _read_ragged(self, element: Element, at: int, progress: Progress) -> tuple[Records, int]:
        """Binary records with lists, which must be walked one by one to find the next."""
        packed = bytearray()
        for row in range(element.count):
            if row % 4096 == 0:
                self.file.check()
                progress("Reading", row / element.count)
            for p in element.properties:
                if p.length_type is None:
                    packed += self.file.data[at : at + p.type.itemsize]
                    at += p.type.itemsize
                else:
                    length = int(self._view(p.length_type, 1, at)[0])
                    at += p.length_type.itemsize
                    at += self._view(p.type, length, at).nbytes
        if at > len(self.file.data):
            raise cut_short("it ends inside its last record")
        return np.ndarray(element.count, element.dtype, packed), at

    def _read_text(self, element: Element, at: int, progress: Progress) -> tuple[Records, int]:
        data, blocks, done = self.file.data, [], 0
        while done < element.count:
            self.file.check()
            lines = data[at : at + _TEXT_BLOCK].splitlines(keepends=True)
            if at + _TEXT_BLOCK < len(data):
                lines.pop()  # it may go on in the next block
            if not lines:
                raise cut_short(f"its text ends after {done:,} of {element.count:,} records")
            rows = []
            for line in lines:
                at += len(line)
                if not line.isspace():
                    rows.append(line)
                    if done + len(rows) == element.count:
                        break
            try:
                blocks.append(_parse_rows(rows, element))
            except (ValueError, IndexError) as error:
                if at == len(data) and len(rows[-1].split()) < len(element.properties):
                    raise cut_short("its text ends in the middle of a record") from None
                raise damaged(f"after record {done:,}, {str(error).split(';')[0][:120]}") from None
            done += len(rows)
            progress("Reading", done / element.count)
        return np.concatenate(blocks), at


def _parse_rows(rows: list[bytes], element: Element) -> Records:
    if not rows or not element.names:
        return np.zeros(len(rows), element.dtype)
    if element.has_lists:
        rows = [_without_lists(row, element) for row in rows]
    text = b"\n".join(row.rstrip() for row in rows).decode("latin-1")
    return np.loadtxt(io.StringIO(text), element.dtype, comments=None, ndmin=1)


def _without_lists(row: bytes, element: Element) -> bytes:
    words, kept, at = row.split(), [], 0
    for p in element.properties:
        if p.length_type is None:
            kept.append(words[at])
        at += 1 if p.length_type is None else 1 + abs(int(words[at]))
    return b" ".join(kept)
