"""The errors that are shown to users as they are, with no traceback."""


class UserError(Exception):
    """Something the user can mend. The message names the thing, the cause and the remedy."""


class DeviceError(UserError):
    """A GPU or a phone is missing, refused the work, or failed during it."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that called it."""
