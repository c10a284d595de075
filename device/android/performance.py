"""Android's fixed-performance mode: lower but steady clocks, for comparing one run with another."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import BinaryIO

from device.android.adb import Adb
from device.errors import DeviceError

_SET = "cmd power set-fixed-performance-mode-enabled {} </dev/null >/dev/null 2>&1"
# The phone restores the mode itself as soon as `read` ends, which a pulled cable or a killed desktop
# brings about as surely as our newline does.
_HOLD = (
    f"trap '' HUP PIPE; {_SET.format('true')} && echo granted || echo refused; read line; "
    f"{_SET.format('false')}; echo restored"
)


def _next_line(answers: BinaryIO) -> bytes:
    with suppress(OSError):
        return next((line.strip() for line in answers if line.strip()), b"")
    return b""


@contextmanager
def fixed_performance(adb: Adb) -> Iterator[bool]:
    """Gives whether the phone granted it. Raises if it did not last, since figures would be mislabelled."""
    with closing(adb.open_shell(_HOLD)) as shell, shell.makefile("rb") as answers:
        granted = _next_line(answers) == b"granted"
        try:
            yield granted
        finally:
            with suppress(OSError):
                shell.sendall(b"\n")
            lasted = _next_line(answers) == b"restored"
            if not lasted:
                with suppress(DeviceError):  # in case that the shell was killed outright
                    adb.shell(_SET.format("false"))
    if granted and not lasted:
        raise DeviceError(
            f"{adb.name} left fixed-performance mode when the link broke. Check the cable, and try again."
        )
