"""How large a scene may be, and how a reader refuses one."""

MAX_SPLATS = 100_000_000
MAX_HEADER_BYTES = 1 << 20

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
