"""Figures with their noise, and whether two of them really differ."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import hypot, inf, sqrt
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from scipy.special import stdtrit

_BATCHES = 10


@dataclass(frozen=True)
class Estimate:
    value: float
    noise: float
    """Half the width of the 95% confidence interval; infinite when there was one sample."""


@dataclass(frozen=True)
class Change:
    before: float
    after: float
    noise: float
    """Of `after - before`, as in `Estimate`."""

    @staticmethod
    def between(before: Estimate, after: Estimate) -> Change:
        return Change(before.value, after.value, hypot(before.noise, after.noise))

    @staticmethod
    def paired(before: ArrayLike, after: ArrayLike) -> Change:
        """From samples taken side by side, so that a drift which both share is not noise."""
        difference = mean_of(np.asarray(after) - np.asarray(before))
        start = float(np.mean(np.asarray(before)))
        return Change(start, start + difference.value, difference.noise)

    @property
    def difference(self) -> float:
        return self.after - self.before

    @property
    def percent(self) -> float | None:
        return 100 * self.difference / self.before if self.before else None

    @property
    def real(self) -> bool:
        return abs(self.difference) > self.noise

    def as_json(self) -> dict[str, Any]:
        return {**vars(self), "difference": self.difference, "percent": self.percent, "real": self.real}


def mean_of(samples: ArrayLike) -> Estimate:
    """The mean of independent samples, with Student's interval."""
    values = np.asarray(samples, dtype=np.float64)
    if len(values) < 2:
        return Estimate(float(values.mean()), inf)
    error = values.std(ddof=1) / sqrt(len(values))
    return Estimate(float(values.mean()), float(stdtrit(len(values) - 1, 0.975) * error))


def mean_of_run(frames: NDArray[np.floating]) -> Estimate:
    """The mean of consecutive frames.

    Neighbouring frames share their view, clock and heat, so they are not independent: the interval
    comes from the means of ten stretches of the run.
    """
    batches = np.array_split(frames, min(_BATCHES, len(frames)))
    noise = mean_of([batch.mean(dtype=np.float64) for batch in batches]).noise
    return Estimate(float(frames.mean(dtype=np.float64)), noise)


def mean_of_medians(samples: NDArray[np.floating]) -> Estimate:
    """The mean over rows of each row's median, with a bootstrap interval."""
    rows, count = samples.shape
    value = float(np.median(samples, axis=1).mean())
    if count < 3:
        return Estimate(value, inf)
    random = np.random.default_rng(0)
    means = sum(np.median(random.choice(row, (200, count)), axis=1) for row in samples) / rows
    return Estimate(value, 1.96 * float(np.std(means)))


def change_rows(changes: Mapping[str, Change]) -> list[list[str]]:
    """A table of changes in milliseconds, with its heading."""
    rows = [["", "A, ms", "B, ms", "change", "noise (95%)", "B is"]]
    for name, change in changes.items():
        percent = "" if change.percent is None else f" ({change.percent:+.1f}%)"
        verdict = "within the noise" if not change.real else "slower" if change.difference > 0 else "faster"
        noise = "unknown" if change.noise == inf else f"±{change.noise:.3f}"
        before, after = f"{change.before:.3f}", f"{change.after:.3f}"
        rows.append([name, before, after, f"{change.difference:+.3f}{percent}", noise, verdict])
    return rows
