"""The `HostSort` pass."""

import numpy as np

_HEADER_WORDS = 4


def host_sort(keys: memoryview, indices: memoryview) -> None:
    words, ordered = np.frombuffer(keys, np.uint32), np.frombuffer(indices, np.uint32)
    count = min(int(words[0]), max(len(words) - _HEADER_WORDS, 0) // 2, len(ordered))
    pairs = words[_HEADER_WORDS : _HEADER_WORDS + 2 * count].reshape(count, 2)
    # With its place as the low half each key is unique, so NumPy's vectorised sort acts as a stable one.
    placed = np.empty((count, 2), "<u4")
    placed[:, 0], placed[:, 1] = np.arange(count, dtype=np.uint32), pairs[:, 0]
    placed.view("<u8").sort(axis=0)
    ordered[:count] = pairs[:, 1][placed[:, 0]]
