"""Android's compiled resources: binary XML and the resource table, as `ResourceTypes.h` lays them out."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

# The framework's attribute ids, which never change. Android finds an attribute by id, not by name.
ATTRIBUTES = {
    "theme": 0x01010000,
    "label": 0x01010001,
    "icon": 0x01010002,
    "name": 0x01010003,
    "hasCode": 0x0101000C,
    "exported": 0x01010010,
    "launchMode": 0x0101001D,
    "screenOrientation": 0x0101001E,
    "configChanges": 0x0101001F,
    "value": 0x01010024,
    "drawable": 0x01010199,
    "minSdkVersion": 0x0101020C,
    "versionCode": 0x0101021B,
    "versionName": 0x0101021C,
    "targetSdkVersion": 0x01010270,
    "allowBackup": 0x01010280,
    "required": 0x0101028E,
    "windowTranslucentNavigation": 0x010103F0,
    "extractNativeLibs": 0x010104EA,
    "version": 0x01010519,
    "appCategory": 0x01010545,
    "windowLayoutInDisplayCutoutMode": 0x01010586,
}
_NAMESPACE = "http://schemas.android.com/apk/res/android"
_NONE = 0xFFFFFFFF
_APP_PACKAGE_ID = 0x7F


class Reference(int):
    """A resource's id."""


class Flags(int):
    """A set of bits, which tools print in hexadecimal."""


Value = str | bool | int


@dataclass(frozen=True)
class Element:
    """An attribute named in ATTRIBUTES is in the `android:` namespace, and any other in none."""

    tag: str
    attributes: Mapping[str, Value] = field(default_factory=dict)
    children: Sequence[Element] = ()

    def walk(self) -> Iterator[Element]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(frozen=True)
class Style:
    parent: Reference
    items: Mapping[str, Value]


Table = Mapping[str, Mapping[str, str | Style]]
"""Resources by type and name: a file's path inside the APK, or a style."""


class _Strings:
    """A pool that hands out indices. It is UTF-16, in which a length needs no second count of bytes."""

    def __init__(self, first: Sequence[str] = ()) -> None:
        self._indices = {text: index for index, text in enumerate(first)}

    def __getitem__(self, text: str) -> int:
        return self._indices.setdefault(text, len(self._indices))

    def chunk(self) -> bytes:
        offsets, data = b"", b""
        for text in self._indices:
            units = text.encode("utf-16-le")
            offsets += struct.pack("<I", len(data))
            data += struct.pack("<h", len(units) // 2) + units + b"\0\0"
        header = struct.pack("<5I", len(self._indices), 0, 0, 28 + len(offsets), 0)
        return _chunk(0x0001, header, offsets + data + bytes(-len(data) % 4))


def _chunk(kind: int, header: bytes, body: bytes) -> bytes:
    return struct.pack("<HHI", kind, 8 + len(header), 8 + len(header) + len(body)) + header + body


def _value(value: Value, strings: _Strings) -> bytes:
    if isinstance(value, str):
        kind, data = 0x03, strings[value]
    elif isinstance(value, bool):
        kind, data = 0x12, _NONE if value else 0
    else:
        kind, data = {Reference: 0x01, Flags: 0x11, int: 0x10}[type(value)], value
    return struct.pack("<HBBI", 8, 0, kind, data)


def _by_id(attributes: Mapping[str, Value]) -> list[tuple[str, Value]]:
    """Android walks attributes in one pass, and silently misses any that is out of order."""
    return sorted(attributes.items(), key=lambda item: ATTRIBUTES.get(item[0], _NONE))


def compile_xml(root: Element) -> bytes:
    used = {name for element in root.walk() for name in element.attributes}
    names = [name for name in ATTRIBUTES if name in used]
    strings = _Strings(names)  # These come first, because their ids are listed by index in the pool.

    def node(kind: int, body: bytes) -> bytes:
        return _chunk(kind, struct.pack("<II", 1, _NONE), body)

    def element(e: Element) -> bytes:
        tag = struct.pack("<II", _NONE, strings[e.tag])
        start = tag + struct.pack("<6H", 20, 20, len(e.attributes), 0, 0, 0)
        for name, value in _by_id(e.attributes):
            namespace = strings[_NAMESPACE] if name in ATTRIBUTES else _NONE
            raw = strings[value] if isinstance(value, str) else _NONE
            start += struct.pack("<3I", namespace, strings[name], raw) + _value(value, strings)
        return node(0x0102, start) + b"".join(map(element, e.children)) + node(0x0103, tag)

    prefix = struct.pack("<II", strings["android"], strings[_NAMESPACE])
    tree = node(0x0100, prefix) + element(root) + node(0x0101, prefix)
    ids = _chunk(0x0180, b"", b"".join(struct.pack("<I", ATTRIBUTES[name]) for name in names))
    return _chunk(0x0003, b"", strings.chunk() + ids + tree)


def reference(table: Table, kind: str, name: str) -> Reference:
    return Reference(
        _APP_PACKAGE_ID << 24 | (list(table).index(kind) + 1) << 16 | list(table[kind]).index(name)
    )


def _entry(key: int, resource: str | Style, strings: _Strings) -> bytes:
    if isinstance(resource, str):
        return struct.pack("<HHI", 8, 0, key) + _value(resource, strings)
    items = [struct.pack("<I", ATTRIBUTES[name]) + _value(v, strings) for name, v in _by_id(resource.items)]
    return struct.pack("<HH3I", 16, 1, key, resource.parent, len(items)) + b"".join(items)


def compile_table(package: str, table: Table) -> bytes:
    """`resources.arsc`, with every resource in the default configuration."""
    strings, keys = _Strings(), _Strings()
    any_configuration = struct.pack("<I", 64).ljust(64, b"\0")
    types = b""
    for type_id, resources in enumerate(table.values(), 1):
        offsets, entries = b"", b""
        for name, resource in resources.items():
            offsets += struct.pack("<I", len(entries))
            entries += _entry(keys[name], resource, strings)
        counted = struct.pack("<II", type_id, len(resources))
        types += _chunk(0x0202, counted, bytes(len(offsets)))
        types += _chunk(
            0x0201, counted + struct.pack("<I", 84 + len(offsets)) + any_configuration, offsets + entries
        )
    type_names = _Strings(list(table)).chunk()
    header = struct.pack(
        "<I256s5I", _APP_PACKAGE_ID, package.encode("utf-16-le"), 288, 0, 288 + len(type_names), 0, 0
    )
    contents = _chunk(0x0200, header, type_names + keys.chunk() + types)
    return _chunk(0x0002, struct.pack("<I", 1), strings.chunk() + contents)
