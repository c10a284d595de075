"""Walks down from the full scene, always turning the knob that saves most for the error that it adds."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf, log

Steps = tuple[float, ...]
"""How far each knob is turned from the full scene."""

MARGIN = 0.985
"""Aim this far inside a budget, so that the next measurement is inside it too."""
_LEAST_GAIN = 0.004
_STEPS_BEYOND = 3


@dataclass(frozen=True)
class Cost:
    frame_ms: float
    gpu_bytes: int


@dataclass(frozen=True)
class Point(Cost):
    error: float
    """Mean squared, on training views, where white is 1."""


@dataclass(frozen=True)
class Budget:
    frame_ms: float | None = None
    gpu_bytes: float | None = None

    def excess(self, point: Cost) -> tuple[float, float]:
        """The logarithms of time and memory over their budgets: zero or less when they hold."""
        return (
            log(point.frame_ms / self.frame_ms) if self.frame_ms else -inf,
            log(point.gpu_bytes / self.gpu_bytes) if self.gpu_bytes else -inf,
        )

    def holds(self, point: Cost) -> bool:
        return max(self.excess(point)) <= 0


class Descent:
    """`measure` times and scores a candidate, and remembers it; `ends` is how far each knob turns."""

    def __init__(self, measure: Callable[[Steps], Point], ends: Steps, budget: Budget) -> None:
        self._measure, self._ends, self._budget = measure, ends, budget
        self._merits = dict.fromkeys(range(len(ends)), inf)

    def run(self) -> None:
        """Down to the budget, then onto its edge by each knob, then a little on, for a user to pick from."""
        here: Steps = (0.0,) * len(self._ends)
        wanted: Sequence[int] = ()
        while over := self._over(here):
            if over != wanted:  # what a knob was worth for one budget says nothing of the other
                wanted, self._merits = over, dict.fromkeys(self._merits, inf)
            there = self._best_step(here, wanted)
            if there is None:
                return
            if not self._over(there):
                for knob in self._merits:
                    self.land(here, knob)
            here = there
        for _ in range(_STEPS_BEYOND):
            here = self._best_step(here, wanted or (0,)) or here

    def land(self, start: Steps, knob: int, attempts: int = 2) -> Steps | None:
        """Turn one knob from a point that is over the budget until it just holds, by the secant method."""
        near, turn, found = (0.0, self._excess(start)), 1.0, None
        for _ in range(attempts + 1):
            steps = self._turned(start, knob, turn)
            far = (steps[knob] - start[knob], self._excess(steps))
            if far[1] <= -log(MARGIN) / 2:
                found = steps if found is None else min(found, steps)
                if far[1] > log(MARGIN) / 2:
                    break
            if far[0] == near[0] or (slope := (far[1] - near[1]) / (far[0] - near[0])) > -_LEAST_GAIN:
                break
            turn = far[0] - far[1] / slope
            if not 0 < turn <= 3:
                break
        return found

    def _best_step(self, here: Steps, wanted: Sequence[int]) -> Steps | None:
        """Returns diminish, so a knob is tried again only while its last merit is the best of all."""
        for stride in (1.0, 3.0, inf):  # a longer one, where noise or a plateau hides a short one's gain
            tried: dict[int, Steps] = {}
            knobs = [knob for knob in self._merits if here[knob] < self._ends[knob]]
            while knobs and (knob := max(knobs, key=self._merits.__getitem__)) not in tried:
                tried[knob] = self._turned(here, knob, stride)
                self._merits[knob] = self._merit(here, tried[knob], wanted)
                if not any(self._merits[each] for each in knobs):
                    self._merits |= {each: inf for each in knobs if each not in tried}
            if knobs and self._merits[knob]:
                return tried[knob]
            self._merits = dict.fromkeys(self._merits, inf)
        return None

    def _merit(self, here: Steps, there: Steps, wanted: Sequence[int]) -> float:
        before, after = self._measure(here), self._measure(there)
        gains = log(before.frame_ms / after.frame_ms), log(before.gpu_bytes / after.gpu_bytes)
        gain = sum(gains[which] for which in wanted)
        return gain / max(after.error - before.error, 1e-9) if gain > _LEAST_GAIN else 0.0

    def _turned(self, steps: Steps, knob: int, turn: float) -> Steps:
        return (*steps[:knob], min(round(steps[knob] + turn, 3), self._ends[knob]), *steps[knob + 1 :])

    def _excess(self, steps: Steps) -> float:
        return max(self._budget.excess(self._measure(steps))) - log(MARGIN)

    def _over(self, steps: Steps) -> list[int]:
        excess = self._budget.excess(self._measure(steps))
        return [which for which, amount in enumerate(excess) if amount > log(MARGIN) / 2]
