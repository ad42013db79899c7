"""Arithmetic as data: a list of operations, which can be worked out and differentiated.

A robot file's formulas are parsed into these, so one formula pays the robot and serves its imagination.
Every value is an array with a row for each tick and a column for each number, and NaN is unknown.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sapience_ros.brain.jit import Doubles

Values = Mapping[str, NDArray[np.floating[Any]]]

LARGEST = 1e30  # a result beyond this is unknown, so that its square and its weight stay finite
AT_MARGIN = 0.1
NUDGE = 1e-7  # of a value, to find a slope
NUMBER, READ, JOIN = "number", "read", "join"


def _truth(test: Callable[..., Any]) -> Callable[..., Doubles]:
    """Return a test that gives 1 or 0, or NaN if it was asked about something unknown."""
    return lambda *values: np.where(np.isnan(sum(map(np.abs, values))), np.nan, test(*values))


# Each is keyed by its name and its count of arguments.
TESTS: dict[tuple[str, int], Callable[..., Doubles]] = {
    ("or", 2): _truth(np.logical_or),
    ("and", 2): _truth(np.logical_and),
    ("not", 1): _truth(np.logical_not),
    ("<", 2): _truth(np.less),
    ("<=", 2): _truth(np.less_equal),
    (">", 2): _truth(np.greater),
    (">=", 2): _truth(np.greater_equal),
}
FUNCTIONS: dict[tuple[str, int], Callable[..., Doubles]] = {
    ("abs", 1): np.abs,
    ("sqrt", 1): np.sqrt,
    ("exp", 1): np.exp,
    ("log", 1): np.log,
    ("sin", 1): np.sin,
    ("cos", 1): np.cos,
    ("tanh", 1): np.tanh,
    ("atan2", 2): np.arctan2,
    ("min", 2): np.minimum,
    ("max", 2): np.maximum,
    ("clip", 3): np.clip,
    ("tolerance", 2): lambda error, margin: AT_MARGIN ** np.square(error / margin),
}
ELEMENTWISE: dict[tuple[str, int], Callable[..., Doubles]] = {
    **TESTS,
    **FUNCTIONS,
    ("-", 1): np.negative,
    ("+", 2): np.add,
    ("-", 2): np.subtract,
    ("*", 2): np.multiply,
    ("/", 2): np.divide,
    ("**", 2): lambda base, exponent: np.where(np.isnan(base + exponent), np.nan, base**exponent),
}


class Reduction(NamedTuple):
    """One number from each row's known numbers, and its slope by each of them, given the result."""

    value: Callable[[Doubles], Doubles]
    slope: Callable[[Doubles, Doubles], Any]


def _total(rows: Doubles) -> Doubles:
    return np.asarray(rows.sum(axis=1, keepdims=True, where=rows == rows))


def _known(rows: Doubles) -> Doubles:
    return np.asarray((rows == rows).sum(axis=1, keepdims=True))


REDUCTIONS = {
    "norm": Reduction(lambda rows: np.sqrt(_total(rows * rows)), np.divide),
    "sum": Reduction(_total, lambda rows, _: np.ones_like(rows)),
    "mean": Reduction(
        lambda rows: _total(rows) / _known(rows), lambda rows, _: (rows == rows) / _known(rows)
    ),
    "min": Reduction(lambda rows: np.fmin.reduce(rows, axis=1, keepdims=True), np.equal),
    "max": Reduction(lambda rows: np.fmax.reduce(rows, axis=1, keepdims=True), np.equal),
}


class Operation(NamedTuple):
    """One line of an expression. The last line is its result."""

    name: str
    arguments: tuple[int, ...] = ()  # earlier lines
    number: float = 0.0  # what a NUMBER gives
    source: str = ""  # what a READ takes some `columns` of
    columns: tuple[int, ...] = ()
    partial: bool = False  # whether a reduction makes do with the numbers that are known

    @property
    def key(self) -> tuple[str, int]:
        """Its place in the tables of elementwise operations."""
        return self.name, len(self.arguments)

    def value(self, arguments: list[Doubles], sources: Values) -> Doubles:
        """Return its result, which has one row if it is the same for all."""
        if self.key in ELEMENTWISE:
            return ELEMENTWISE[self.key](*arguments)
        if self.name == NUMBER:
            return np.array([[self.number]])
        if self.name == READ:
            return sources[self.source].take(self.columns, axis=1).astype(np.float64, copy=False)
        if self.name == JOIN:
            rows = max(map(len, arguments))
            return np.hstack([np.broadcast_to(part, (rows, part.shape[1])) for part in arguments])
        (numbers,) = arguments
        enough = _known(numbers) >= (1 if self.partial else numbers.shape[1])
        return np.where(enough, REDUCTIONS[self.name].value(numbers), np.nan)

    def back(self, arguments: list[Doubles], result: Doubles, slopes: Doubles) -> list[Doubles]:
        """Return the gradient of something by each argument, given its `slopes` by the result."""
        if self.name == JOIN:
            return np.hsplit(slopes, np.cumsum([part.shape[1] for part in arguments[:-1]], dtype=np.int64))
        if self.key not in ELEMENTWISE:
            return [slopes * REDUCTIONS[self.name].slope(each, result) for each in arguments]
        found = []
        for at, argument in enumerate(arguments):
            nudge = NUDGE * (np.abs(argument) + NUDGE**0.5)
            nudged = ELEMENTWISE[self.key](*arguments[:at], argument + nudge, *arguments[at + 1 :])
            slope = slopes * (nudged - result) / nudge
            found.append(slope if argument.shape[1] > 1 else slope.sum(axis=1, keepdims=True))
        return found


Expression = tuple[Operation, ...]


class Working:
    """An expression, worked out for each row of some sources. A `result` that is not finite is unknown."""

    def __init__(self, expression: Sequence[Operation], sources: Values) -> None:
        self.expression, self.sources, self.lines = expression, sources, list[Doubles]()
        with np.errstate(all="ignore"):
            for operation in expression:
                self.lines.append(operation.value(self._arguments(operation), sources))
            known = np.where(np.abs(self.lines[-1]) < LARGEST, self.lines[-1], np.nan)
        rows = len(next(iter(sources.values())))
        self.result = known if len(known) == rows else known.repeat(rows, axis=0)

    def gradient(self, source: str, slopes: Doubles) -> Doubles:
        """Return the gradient of something by a source, given its `slopes` by the result. Unknown is 0."""
        found, pending = np.zeros(self.sources[source].shape), {len(self.lines) - 1: slopes}
        with np.errstate(all="ignore"):
            for line, operation in reversed(list(enumerate(self.expression))):
                by_line = pending.pop(line)  # an expression is a tree, so each line is used once
                if operation.name == READ and operation.source == source:
                    found[:, operation.columns] += np.where(np.abs(by_line) < LARGEST, by_line, 0)
                by_argument = operation.back(self._arguments(operation), self.lines[line], by_line)
                pending.update(zip(operation.arguments, by_argument, strict=True))
        return found

    def _arguments(self, operation: Operation) -> list[Doubles]:
        return [self.lines[line] for line in operation.arguments]
