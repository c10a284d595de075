"""Builds the APK: an aligned, signed ZIP, the same bytes every time for the same contents and key."""

import io
import struct
import zipfile
from collections.abc import Mapping

from device.android.manifest import ACTIVITY, LIBRARY, PACKAGE, App, describing_files
from device.android.signing import SigningKey, sign
from device.errors import UserError

__all__ = ["ACTIVITY", "LIBRARY", "PACKAGE", "build_apk"]

LARGEST_CONTENTS = 2000 << 20
"""Past 2 GiB a ZIP needs its 64-bit form, which Android's signature check does not read."""
_PAGE = 16384  # Android maps the library straight from the APK, and newer phones have pages this large.
_ALIGNMENT_FIELD = 0xD935
_LOCAL_HEADER_BYTES = 30


def build_apk(
    library: bytes,
    key: SigningKey,
    app: App | None = None,
    assets: Mapping[str, bytes | memoryview] | None = None,
) -> bytes:
    """Nothing is compressed, so that the player can stream `assets` from their place in the file."""
    files: dict[str, bytes | memoryview] = {**describing_files(app or App())}
    files[f"lib/arm64-v8a/lib{LIBRARY}.so"] = library
    files |= {f"assets/{name}": contents for name, contents in (assets or {}).items()}
    size = sum(memoryview(contents).nbytes for contents in files.values())
    if size > LARGEST_CONTENTS:
        raise UserError(
            f"The app would hold {size >> 20:,} MiB, and an APK at most {LARGEST_CONTENTS >> 20:,}. "
            "Prune the scene or lower its SH degree."
        )
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", allowZip64=False) as writer:
        for name, contents in files.items():
            writer.writestr(_aligned_entry(name, archive.tell()), memoryview(contents).cast("B"))
    sign(archive, key)
    return archive.getvalue()


def _aligned_entry(name: str, offset: int) -> zipfile.ZipInfo:
    alignment = _PAGE if name.endswith(".so") else 4
    padding = -(offset + _LOCAL_HEADER_BYTES + len(name.encode()) + 6) % alignment
    entry = zipfile.ZipInfo(name, (1981, 1, 1, 0, 0, 0))
    entry.create_system = 0  # which would otherwise follow the system that built it
    entry.extra = struct.pack("<3H", _ALIGNMENT_FIELD, 2 + padding, alignment) + bytes(padding)
    return entry
