"""Named columns of samples over time, in bounded memory, and quick to plot at any zoom."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import nan

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]

MAX_COLUMNS = 128
_BLOCK = 64
_RAW_ROWS = 4096
_FIRST_ROWS = 4 * _BLOCK


@dataclass(frozen=True)
class Buckets:
    """One value for each stretch of time; NaN where there is no sample."""

    mean: Doubles
    peak: Doubles


class Series:
    """Keeps the newest `capacity` rows, a power of two. A value that a row lacks is NaN.

    The sum, count and peak of every 64 rows are kept too, so that plotting an hour reads a few
    thousand numbers. Memory grows with the rows.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._times = np.empty(0)
        self._columns: dict[str, Floats] = {}
        self._blocks: dict[str, Doubles] = {}
        self._rows = 0
        self._summarised = 0  # whole blocks

    @staticmethod
    def of(capacity: int, times: Doubles, columns: Mapping[str, Floats]) -> Series:
        if len(times) > capacity or len(columns) > MAX_COLUMNS:
            raise ValueError("too many samples")
        if not np.isfinite(times).all() or (np.diff(times) < 0).any():
            raise ValueError("times out of order")
        series = Series(capacity)
        series._make_room(len(times))
        series._times[: len(times)] = times
        for name, values in columns.items():
            series._add_column(name)[: len(times)] = np.where(np.isfinite(values), values, nan)
        series._rows = len(times)
        series._summarise()
        return series

    def __len__(self) -> int:
        return self._rows

    def __contains__(self, name: str) -> bool:
        return name in self._columns

    def __getitem__(self, name: str) -> Floats:
        if name not in self._columns:
            return np.broadcast_to(np.float32(nan), self._rows)
        return self._columns[name][: self._rows]

    @property
    def times(self) -> Doubles:
        return self._times[: self._rows]

    def names(self, prefix: str = "") -> list[str]:
        """The columns whose names start with `prefix`, without it, in the order of their arrival."""
        return [name.removeprefix(prefix) for name in self._columns if name.startswith(prefix)]

    def add_zeros(self, name: str, where: str) -> None:
        """Start a column that was zero in the earlier rows that have a value in the column `where`."""
        if name not in self and len(self._columns) < MAX_COLUMNS:
            self._add_column(name)[: self._rows] = 0 * self[where]
            if where in self:
                counts = self._blocks[where][1]
                self._blocks[name][1:] = counts, np.where(counts, 0, nan)

    def append(self, at: float, values: Mapping[str, float | None]) -> None:
        if self._rows == self.capacity:
            self._forget(self.capacity // 8)
        row = self._rows
        self._make_room(row + 1)
        self._times[row] = max(at, self._times[row - 1]) if row else at
        for name in values:
            if name not in self._columns and len(self._columns) < MAX_COLUMNS:
                self._add_column(name)
        for name, column in self._columns.items():
            value = values.get(name)
            column[row] = nan if value is None else value
        self._rows += 1
        if self._rows % (16 * _BLOCK) == 0:
            self._summarise()

    def rows(self, start: float, end: float) -> slice:
        return slice(int(self.times.searchsorted(start)), int(self.times.searchsorted(end, "right")))

    def row_at(self, at: float) -> int | None:
        """The last row that is not after `at`."""
        row = int(self.times.searchsorted(at, "right")) - 1
        return row if row >= 0 else None

    def excerpt(self, rows: slice) -> Series:
        """A plain copy, quick enough for the window's thread. It is summarised when it is first plotted."""
        copy = Series(self.capacity)
        count = len(self.times[rows])
        copy._make_room(count)
        copy._times[:count] = self.times[rows]
        for name in self._columns:
            copy._add_column(name)[:count] = self[name][rows]
        copy._rows = count
        return copy

    def buckets(self, names: list[str], edges: Doubles, hold_s: float = 0.0) -> list[Buckets]:
        """Each named column between successive `edges`. A sample lasts `hold_s`, or until the next.

        Beyond 4096 rows, samples go to their buckets 64 at a time.
        """
        rows = self.rows(edges[0] - hold_s, edges[-1])
        coarse = rows.stop - rows.start > _RAW_ROWS
        if coarse:
            self._summarise()
            rows = slice(-(-rows.start // _BLOCK), -(-rows.stop // _BLOCK))
        times = self.times[:: _BLOCK if coarse else 1][rows]
        if not len(times) or not names or not self._columns:
            return [Buckets(*np.full((2, len(edges) - 1), nan)) for _ in names]
        bounds = times.searchsorted(edges)
        # reduceat gives an empty bucket the one sample at its index: point that at the sample before it.
        empty = bounds[:-1] == bounds[1:]
        before = np.maximum(bounds[:-1] - 1, 0)
        last = self.times.searchsorted(edges[1:]) - 1
        gone = empty & ((bounds[:-1] == 0) | (edges[:-1] - self.times[last] > hold_s))
        starts, filled = bounds[:-1][~empty], ~empty
        if coarse:
            nothing = np.zeros_like(next(iter(self._blocks.values())))
            parts = np.stack([self._blocks.get(name, nothing)[:, rows] for name in names], axis=1)
        else:
            parts = _parts(np.array([self[name][rows] for name in names]))
        reduced = parts[..., before]
        if len(starts):
            reduced[:2, :, filled] = np.add.reduceat(parts[:2, :, : bounds[-1]], starts, axis=-1)
            reduced[2][:, filled] = np.fmax.reduceat(parts[2, :, : bounds[-1]], starts, axis=-1)
        reduced[:, gone | (reduced[1] == 0)] = nan
        return [Buckets(total / count, peak) for total, count, peak in reduced.transpose(1, 0, 2)]

    def _make_room(self, rows: int) -> None:
        if rows <= len(self._times):
            return
        more = min(max(1 << (rows - 1).bit_length(), _FIRST_ROWS), self.capacity) - len(self._times)
        self._times = np.pad(self._times, (0, more), "empty")
        for name, column in self._columns.items():
            self._columns[name] = np.pad(column, (0, more), "empty")
            self._blocks[name] = np.pad(self._blocks[name], ((0, 0), (0, more // _BLOCK)))

    def _add_column(self, name: str) -> Floats:
        column = self._columns[name] = np.empty(len(self._times), np.float32)
        column[: self._rows] = nan
        self._blocks[name] = np.zeros((3, len(self._times) // _BLOCK))
        self._blocks[name][2, : self._summarised] = nan
        return column

    def _summarise(self) -> None:
        first = self._summarised
        starts = np.arange(0, self._rows - first * _BLOCK, _BLOCK)
        for name, blocks in self._blocks.items() if len(starts) else ():
            parts = _parts(self[name][first * _BLOCK :])
            blocks[:2, first : first + len(starts)] = np.add.reduceat(parts[:2], starts, axis=1)
            blocks[2, first : first + len(starts)] = np.fmax.reduceat(parts[2], starts)
        self._summarised = self._rows // _BLOCK

    def _forget(self, rows: int) -> None:
        self._summarise()
        self._times[:-rows] = self._times[rows:]
        for column in self._columns.values():
            column[:-rows] = column[rows:]
        for blocks in self._blocks.values():
            blocks[:, : -rows // _BLOCK] = blocks[:, rows // _BLOCK :]
        self._rows -= rows
        self._summarised -= rows // _BLOCK


def _parts(values: Floats) -> Doubles:
    """The sum, count and peak of each sample alone."""
    known = values == values
    return np.array([np.where(known, values, 0), known, values], dtype=np.float64)
