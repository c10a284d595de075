"""Walks down from the full scene, always turning the knob that saves most for the error that it adds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf, log

Steps = tuple[float, ...]
"""How far each knob is turned from the full scene."""

_MARGIN = 0.01
"""Aim this far inside a budget, so that the next measurement is inside it too."""
_LEAST_GAIN = 0.004
_TIME_NOISE = 0.01  # taken off every gain, so that luck does not turn a knob that saves nothing
_FAR = log(1.6)
_LONGEST_LANDING = 4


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

    def excess(self, cost: Cost) -> tuple[float, float]:
        """The logarithms of time and memory over their budgets: zero or less when they hold."""
        return (
            log(cost.frame_ms / self.frame_ms) if self.frame_ms else -inf,
            log(cost.gpu_bytes / self.gpu_bytes) if self.gpu_bytes else -inf,
        )

    def holds(self, cost: Cost) -> bool:
        return max(self.excess(cost)) <= 0


@dataclass(frozen=True)
class Knob:
    end: float
    whole_steps: bool = False


class Descent:
    """`measure` times and scores a candidate, and remembers it. The caller takes the best that it saw."""

    def __init__(self, measure: Callable[[Steps], Point], knobs: Sequence[Knob], budget: Budget) -> None:
        self._measure, self._knobs, self._budget = measure, knobs, budget
        self._merits = dict.fromkeys(range(len(knobs)), inf)

    def run(self, steps_beyond: int = 0) -> None:
        """Down to the budget and onto its edge, then on for a user who would rather pick a faster point."""
        here: Steps = (0.0,) * len(self._knobs)
        wanted: Sequence[int] = ()
        while over := [
            which for which, excess in enumerate(self._budget.excess(self._measure(here))) if excess > 0
        ]:
            if over != wanted:  # what a knob was worth for one budget says nothing of the other
                wanted, self._merits = over, dict.fromkeys(self._merits, inf)
            strides = (2, 4, inf) if self._excess(here) > _FAR else (1, 3, inf)
            there = self._best_step(here, wanted, strides)
            if there is None:
                return
            if self._excess(there) <= 0:
                self._settle(here, there)
            here = there
        self._merits = dict.fromkeys(self._merits, inf)
        for _ in range(steps_beyond):
            here = self._best_step(here, (0,), (1,)) or here

    def _best_step(self, here: Steps, wanted: Sequence[int], strides: Sequence[float]) -> Steps | None:
        """Returns diminish, so a knob is tried again only while its last merit is the best of all.

        A longer stride is for where noise or a plateau hides a short one's gain.
        """
        knobs = [knob for knob in self._merits if here[knob] < self._knobs[knob].end]
        for stride in strides if knobs else ():
            tried: dict[int, Steps] = {}
            while (knob := max(knobs, key=self._merits.__getitem__)) not in tried:
                tried[knob] = self._turned(here, knob, stride)
                self._merits[knob] = self._merit(here, tried[knob], wanted)
                if not any(self._merits[each] for each in knobs):
                    self._merits |= {each: inf for each in knobs if each not in tried}
            if self._merits[knob]:
                return tried[knob]
            self._merits = dict.fromkeys(self._merits, inf)
        return None

    def _settle(self, over: Steps, within: Steps) -> None:
        """Land on the budget's edge, then see whether the first knob could stand in for a step of another."""
        last = next(knob for knob in self._merits if over[knob] != within[knob])
        landings = [within, self._land(over, last, within[last] - over[last]), self._land(over, 0)]
        best = self._least_error(landings)
        for knob in range(1, len(self._knobs)):
            while best[knob]:
                before, best = best, self._least_error([best, self._land(self._turned(best, knob, -1), 0)])
                if best == before:
                    break

    def _land(self, start: Steps, knob: int, turn: float = 1.0) -> Steps | None:
        """Turn one knob until the budget just holds, by secants from a point that is over it."""
        if self._excess(start) <= 0:
            return start
        found = []
        for _ in range(3):
            steps = self._turned(start, knob, turn)
            excess, turned = self._excess(steps), steps[knob] - start[knob]
            found += [steps] if excess <= 0 else []
            gain = self._excess(start) - excess
            if -2 * _MARGIN < excess <= 0 or gain < _LEAST_GAIN or self._knobs[knob].whole_steps:
                break
            turn = min(turned * (self._excess(start) + _MARGIN) / gain, max(turned, _LONGEST_LANDING))
        return min(found, default=None)

    def _least_error(self, points: Sequence[Steps | None]) -> Steps:
        return min(filter(None, points), key=lambda steps: self._measure(steps).error)

    def _merit(self, here: Steps, there: Steps, wanted: Sequence[int]) -> float:
        before, after = self._measure(here), self._measure(there)
        time_gain = log(before.frame_ms / after.frame_ms) - _TIME_NOISE
        gains = time_gain, log(before.gpu_bytes / after.gpu_bytes)
        gain = sum(gains[which] for which in wanted)
        return gain / max(after.error - before.error, 1e-9) if gain > _LEAST_GAIN else 0.0

    def _turned(self, steps: Steps, knob: int, turn: float) -> Steps:
        position = min(max(round(steps[knob] + turn, 3), 0.0), self._knobs[knob].end)
        return (*steps[:knob], position, *steps[knob + 1 :])

    def _excess(self, steps: Steps) -> float:
        return max(self._budget.excess(self._measure(steps)))
