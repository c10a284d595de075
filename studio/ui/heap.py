"""Keeps glibc from holding on to the memory of pictures and scenes that are long gone."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
LARGE = 4 << 20
"""From this size NumPy asks for huge pages, which the kernel fills in again after a heap has freed them."""


def return_freed_memory() -> None:
    """Before threads start.

    By default each of them gets a heap of its own, which takes blocks of up to 32 MB and stays as large as it
    ever was. The window's twenty threads would keep hundreds of megabytes that way.
    """
    if platform.libc_ver()[0] == "glibc":
        for option, value in {
            _M_MMAP_THRESHOLD: LARGE,
            _M_TRIM_THRESHOLD: 8 * LARGE,
            _M_ARENA_MAX: 1,
        }.items():
            ctypes.CDLL(None).mallopt(option, value)
