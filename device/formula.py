"""Sizes and counts that an executor works out from a plan's variables."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import IntEnum


class Operator(IntEnum):
    """Arithmetic on unsigned 64-bit values. Subtraction stops at 0, and dividing by 0 gives 0."""

    ADD = 0
    SUBTRACT = 1
    MULTIPLY = 2
    DIVIDE = 3
    MIN = 4
    MAX = 5


_APPLY: dict[Operator, Callable[[int, int], int]] = {
    Operator.ADD: lambda a, b: a + b,
    Operator.SUBTRACT: lambda a, b: max(a - b, 0),
    Operator.MULTIPLY: lambda a, b: a * b,
    Operator.DIVIDE: lambda a, b: a // b if b else 0,
    Operator.MIN: min,
    Operator.MAX: max,
}


class _Arithmetic:
    def __add__(self, other: Formula) -> Operation:
        return self._with(Operator.ADD, other)

    def __sub__(self, other: Formula) -> Operation:
        return self._with(Operator.SUBTRACT, other)

    def __mul__(self, other: Formula) -> Operation:
        return self._with(Operator.MULTIPLY, other)

    def __floordiv__(self, other: Formula) -> Operation:
        return self._with(Operator.DIVIDE, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def _with(self, operator: Operator, other: Formula) -> Operation:
        assert isinstance(self, Var | Operation)
        return Operation(operator, self, other)


@dataclass(frozen=True)
class Var(_Arithmetic):
    """The current value of a built-in variable, or of one that the plan declares."""

    name: str


@dataclass(frozen=True)
class Operation(_Arithmetic):
    operator: Operator
    left: Formula
    right: Formula


Formula = int | Var | Operation


def evaluate(formula: Formula, values: Mapping[str, int]) -> int:
    if isinstance(formula, Var):
        return values[formula.name]
    if isinstance(formula, Operation):
        return _APPLY[formula.operator](evaluate(formula.left, values), evaluate(formula.right, values))
    return formula


def least(a: Formula, b: Formula) -> Operation:
    return Operation(Operator.MIN, a, b)


def greatest(a: Formula, b: Formula) -> Operation:
    return Operation(Operator.MAX, a, b)


def divide(a: Formula, b: Formula) -> Operation:
    return Operation(Operator.DIVIDE, a, b)


def divide_up(a: Formula, b: Formula) -> Operation:
    return divide(a + b - 1, b)
