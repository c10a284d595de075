"""Work on a large scene a few thousand splats at a time, on every core."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from device.progress import Progress, silent
from studio.scene.source import unchanged

T = TypeVar("T")

ROWS = 16384
"""Few enough that temporaries stay in the cache, and that no call keeps the GIL from the window."""

# More threads than this only queue for the GIL between NumPy's calls.
THREADS = min(os.cpu_count() or 1, 8)


def slices(count: int, rows: int = ROWS) -> list[slice]:
    return [slice(start, min(start + rows, count)) for start in range(0, count, rows)]


def map_chunks(
    work: Callable[[slice], T], count: int, progress: Progress = silent, step: str = "", rows: int = ROWS
) -> list[T]:
    """`work` of each slice of `range(count)`, in order. Progress is reported on the calling thread."""
    parts = slices(count, rows)
    results = []
    work = unchanged()(work)
    pool = ThreadPoolExecutor(THREADS)
    try:
        for result in pool.map(work, parts) if len(parts) > 1 else map(work, parts):
            results.append(result)
            progress(step, len(results) / len(parts))
    finally:
        pool.shutdown(cancel_futures=True)
    return results
