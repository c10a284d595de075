"""The errors that are shown to users as they are, with no traceback."""


class UserError(Exception):
    """Something the user can mend. The message names the thing, the cause and the remedy."""


class DeviceError(UserError):
    """A GPU or a phone is missing, refused the work, or failed during it."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that called it."""


EXPECTED = (UserError, OSError, MemoryError)
"""Failures that are not faults of the program: users see what `describe` says, with no traceback."""


def describe(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "This computer ran out of memory. Close other programs, or open a smaller scene."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}. Check the path, its permissions and the free space."
    return str(error)
