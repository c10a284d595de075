"""Work on a large scene a few thousand splats at a time, on every core."""

import os
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from device.progress import Progress, silent
from studio.scene.source import unchanged

ROWS = 16384
"""Few enough that temporaries stay in the cache, and that no call keeps the GIL from the window."""

# More threads than this only queue for the GIL between NumPy's calls.
THREADS = min(os.process_cpu_count() or 1, 8)


def slices(count: int, rows: int = ROWS) -> list[slice]:
    return [slice(start, min(start + rows, count)) for start in range(0, count, rows)]


def map_chunks[T](
    work: Callable[[slice], T], count: int, progress: Progress = silent, step: str = "", rows: int = ROWS
) -> list[T]:
    """`work` of each slice of `range(count)`, in order. Progress is reported on the calling thread."""
    results = []
    with closing(each_chunk(work, count, rows, ahead=count)) as chunks:
        for part, result in chunks:
            results.append(result)
            progress(step, part.stop / count)
    return results


def each_chunk[T](
    work: Callable[[slice], T], count: int, rows: int = ROWS, ahead: int = 2 * THREADS
) -> Generator[tuple[slice, T]]:
    """Each slice with its `work`, in order. Only `ahead` results wait, however slowly they are taken."""
    parts, work = slices(count, rows), unchanged()(work)
    if len(parts) == 1:
        yield parts[0], work(parts[0])
        return
    pool = ThreadPoolExecutor(THREADS)
    try:
        yield from zip(parts, pool.map(work, parts, buffersize=max(ahead, 1)), strict=True)
    finally:
        pool.shutdown(cancel_futures=True)
