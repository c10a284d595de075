"""How large a scene may be, and how a reader refuses one."""

MAX_SPLATS = 100_000_000
MAX_HEADER_BYTES = 1 << 20
MAX_EXPANSION = 200
"""A scene's size in memory over its file's. The tightest real files, SOG, reach about 25."""
ALWAYS_UNPACKED_BYTES = 128 << 20
"""Up to this size a scene may expand by any factor, as a synthetic one does."""

REDOWNLOAD = "Download or export it again."


class BadScene(Exception):
    """Why a file is no scene and what to do, worded to follow the file's name: "is empty. Export ..."."""


def cut_short(detail: str) -> BadScene:
    return BadScene(f"is cut short: {detail}. {REDOWNLOAD}")


def damaged(detail: str) -> BadScene:
    return BadScene(f"is damaged: {detail}. {REDOWNLOAD}")


def check_count(count: int) -> None:
    if count > MAX_SPLATS:
        raise BadScene(
            f"declares {count:,} splats, and the limit is {MAX_SPLATS:,}. "
            "If that count is right, split or prune the scene in the program that made it."
        )
    if count < 1:
        raise BadScene("holds no splats. Export the scene again.")


def check_unpacked(unpacked: int, packed: int) -> None:
    """Refuses a compression bomb by what it declares, before any of it is unpacked."""
    if unpacked > max(ALWAYS_UNPACKED_BYTES, MAX_EXPANSION * packed):
        raise BadScene(
            f"declares {unpacked:,} bytes of splats in a file of {packed:,}, and the limit is "
            f"{MAX_EXPANSION} times the file's size. It is cut short or its header is wrong. {REDOWNLOAD}"
        )


def unknown_version(kind: str, version: object, known: str) -> BadScene:
    return BadScene(
        f"is {kind} version {str(version)[:20]}, and Splatscope reads {known}. "
        "Export it as one of those, or as .ply."
    )
