"""Outlives the truncation of a mapped file, as when a trainer saves over the scene that is being read.

Touching a page past the file's new end raises SIGBUS. Python's own handlers run only after the instruction
has finished, which it never does, so this one is given to libc. It puts zeros in the mapping's place, the
read goes on, and its result is thrown away by the check that follows. Copying the file instead would cost
its size in memory, and reading it by chunks a copy on every pass.
"""

import ctypes
import mmap
import signal
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

_MAP_FIXED = 0x10  # on Linux and macOS; the mmap module lacks it


@dataclass
class _Guard:
    address: int
    changed: Callable[[], bool]
    rescued: set[int] = field(default_factory=set)
    """Threads. Several may fault at once, but one that faults again has met some other bus error."""


_guards: WeakKeyDictionary[mmap.mmap, _Guard] = WeakKeyDictionary()
_others: list[int | None] = []  # the handlers that ours replaced

_libc = ctypes.CDLL(None)
_libc.signal.argtypes, _libc.signal.restype = (ctypes.c_int, ctypes.c_void_p), ctypes.c_void_p
_libc.mmap.argtypes = (ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long)
_libc.mmap.restype = ctypes.c_void_p


def guard(mapping: mmap.mmap, changed: Callable[[], bool]) -> None:
    """For as long as it is mapped. `changed` says whether its file has been written since."""
    _guards[mapping] = _Guard(np.frombuffer(mapping, np.uint8).ctypes.data, changed)
    if (other := _libc.signal(signal.SIGBUS, _HANDLER)) != ctypes.cast(_HANDLER, ctypes.c_void_p).value:
        _others.append(other)


def _on_bus_error(number: int) -> None:
    thread, ours = threading.get_ident(), False
    for mapping, each in list(_guards.items()):
        if thread not in each.rescued and each.changed():
            each.rescued.add(thread)
            zeros = _MAP_FIXED | mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
            _libc.mmap(each.address, len(mapping), mmap.PROT_READ, zeros, -1, 0)
            ours = True
    if not ours:
        _libc.signal(number, _others.pop())
        signal.raise_signal(number)


_HANDLER = ctypes.CFUNCTYPE(None, ctypes.c_int)(_on_bus_error)
