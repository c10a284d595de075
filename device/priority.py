"""Lets a thread give way to a window's UI thread."""

import os
import sys


def give_way() -> None:
    """Lower the calling thread's priority, and that of the threads that it starts from now on."""
    if sys.platform == "linux":  # Elsewhere this would be the whole process's priority.
        os.nice(5)
