"""Formulas of the robot file: arithmetic over channels, parsed against a fixed list and never `eval`ed.

A formula works on many ticks at once. Every value is an array with a row for each tick and a column for each
number, and NaN is unknown.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BeforeValidator

from sapience_ros.brain.errors import nearest
from sapience_ros.brain.jit import Doubles

MOST_CHARACTERS, MOST_DEPTH, MOST_NUMBERS = 500, 32, 4096
LARGEST = 1e30  # a result beyond this is unknown, so that its square and its weight stay finite
AT_MARGIN = 0.1

NAME = r"[A-Za-z_]\w*(?:\.\w+|\[\d+\])*|`[^`]+`"
NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
TOKEN = re.compile(rf"(?P<number>{NUMBER})|(?P<name>{NAME})|\*\*|[<>=!]=|(?u:\S)", re.ASCII)

Values = Mapping[str, Doubles]
Text = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) in (int, float) else value)]


def _truth(test: Callable[..., Any]) -> Callable[..., Doubles]:
    """Return a test that gives 1 or 0, or NaN if it was asked about something unknown."""
    return lambda *values: np.where(np.isnan(sum(map(np.abs, values))), np.nan, test(*values))


ELEMENTWISE: dict[tuple[str, int], Callable[..., Doubles]] = {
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
REDUCING: dict[str, Callable[[list[float]], float]] = {
    "norm": lambda numbers: math.hypot(*numbers),
    "sum": sum,
    "mean": lambda numbers: sum(numbers) / len(numbers),
    "min": min,
    "max": max,
}
FUNCTIONS = sorted({*REDUCING, *(name for name, _ in ELEMENTWISE)})
NOT, COMPARISON, SIGN = 3, 4, 7
# How tightly each operator binds, and what it does.
OPERATORS: dict[str, tuple[int, Callable[..., Doubles]]] = {
    "or": (1, _truth(np.logical_or)),
    "and": (2, _truth(np.logical_and)),
    "<": (COMPARISON, _truth(np.less)),
    "<=": (COMPARISON, _truth(np.less_equal)),
    ">": (COMPARISON, _truth(np.greater)),
    ">=": (COMPARISON, _truth(np.greater_equal)),
    "+": (5, np.add),
    "-": (5, np.subtract),
    "*": (6, np.multiply),
    "/": (6, np.divide),
    "**": (8, lambda base, exponent: np.where(np.isnan(base + exponent), np.nan, base**exponent)),
}
HINTS = {
    "^": "write a power as **",
    ",": "write numbers with a decimal point",
    "==": "compare with < or >",
    "=": "compare with < or >",
    "&": "write and",
    "|": "write or, or abs()",
    **dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}", "write a minus as -"),
}


class Source:
    """Something that a formula can name, such as a sensor."""

    def __init__(self, channels: list[str], *, partial: bool = False, sensor: bool = False) -> None:
        """Name its channels. A `partial` one may leave some unknown for good, and `norm` uses the rest."""
        self.channels, self.partial, self.sensor = channels, partial, sensor

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {channel: column for column, channel in enumerate(self.channels)}

    def columns(self, part: str) -> list[int]:
        """Return a channel's column, or those of the channels that begin or end with a word."""
        if part in self._columns:
            return [self._columns[part]]
        return [
            column
            for channel, column in self._columns.items()
            if channel.startswith((f"{part}.", f"{part}[")) or channel.endswith(f".{part}")
        ]


class Node(NamedTuple):
    """A part of a formula."""

    value: Callable[[Values], Doubles]
    width: int = 1
    partial: bool = False


class Formula:
    """A checked formula. `reads` has the names of its sources, and `width` how many numbers it gives."""

    def __init__(self, text: str, sources: Mapping[str, Source], *, single: bool = True) -> None:
        """Parse a text, or raise `ValueError` with the place of the mistake.

        A `single` formula gives one number. If it only names a sensor or several channels, that is their
        Euclidean length.
        """
        parser = _Parser(text, sources)
        node, name = parser.whole(), parser.bare_name()
        if single and name and (node.width > 1 or (name in sources and sources[name].sensor)):
            node = _reduced("norm", node)
        if single and node.width > 1:
            raise ValueError(f"it gives {node.width} numbers; make one of them with {', '.join(REDUCING)}")
        if node.width > MOST_NUMBERS:
            raise ValueError(f"it gives {node.width:,} numbers, and the limit is {MOST_NUMBERS:,}")
        self._value, self.width, self.reads = node.value, node.width, parser.reads

    def __call__(self, values: Values) -> Doubles:
        """Return the result for each row of the sources. What is not finite is unknown."""
        with np.errstate(all="ignore"):
            result = self._value(values)
            known = np.where(np.abs(result) < LARGEST, result, np.nan)
        rows = len(next(iter(values.values())))
        return known if len(known) == rows else known.repeat(rows, axis=0)


def renamed(text: str, rename: Callable[[str], str]) -> str:
    """Return a formula with other names for its channels and sensors."""
    if (whole := rename(text)) != text and not re.search(r"[\s()*+]", text):
        return whole

    def replace(token: re.Match[str]) -> str:
        if not token["name"] or text[token.end() :].lstrip().startswith("("):
            return token[0]
        return f"`{rename(token[0][1:-1])}`" if token[0].startswith("`") else rename(token[0])

    return TOKEN.sub(replace, text)


def _reduced(function: str, node: Node) -> Node:
    reduce = REDUCING[function]

    def of_row(numbers: list[float]) -> float:
        known = [number for number in numbers if number == number]
        return reduce(known) if known and (node.partial or len(known) == len(numbers)) else math.nan

    return Node(lambda values: np.array([[of_row(row)] for row in node.value(values).tolist()]))


def _joined(nodes: list[Node]) -> Node:
    def value(values: Values) -> Doubles:
        parts = [node.value(values) for node in nodes]
        rows = max(map(len, parts))
        return np.hstack([np.broadcast_to(part, (rows, part.shape[1])) for part in parts])

    return Node(value, sum(node.width for node in nodes), any(node.partial for node in nodes))


class _Parser:
    """Precedence climbing, with Python's precedences."""

    def __init__(self, text: str, sources: Mapping[str, Source]) -> None:
        if len(text) > MOST_CHARACTERS:
            raise ValueError(f"a formula has at most {MOST_CHARACTERS} characters")
        self.text, self.sources = text.strip(), sources
        self.reads: set[str] = set()
        source, _, channel = self.text.partition(".")
        if source in sources and (not channel or sources[source].columns(channel)):
            self.tokens = list(re.finditer(r"(?P<number>(?!))|(?P<name>.+)", self.text))  # any joint's name
        else:
            self.tokens = list(TOKEN.finditer(self.text))
        self.at = self.depth = 0

    def whole(self) -> Node:
        node = self._expression(0)
        if self._next():
            raise self._mistake(HINTS.get(self._next(), "an operator is missing, or a bracket is spare"))
        return node

    def bare_name(self) -> str:
        """Return the name that is the whole formula, if one is."""
        return (self.tokens[0]["name"] or "").strip("`") if len(self.tokens) == 1 else ""

    def _next(self) -> str:
        return self.tokens[self.at][0] if self.at < len(self.tokens) else ""

    def _take(self, word: str) -> bool:
        found = self._next() == word
        self.at += found
        return found

    def _mistake(self, problem: str, at: int | None = None) -> ValueError:
        at = self.at if at is None else at
        if len(self.tokens) == 1 and at == 0:
            return ValueError(problem)
        if at >= len(self.tokens):
            return ValueError(f"{problem}, at the end")
        start = self.tokens[at].start()
        return ValueError(f"{problem}, at character {start + 1}: {self.text[start : start + 20]!r}")

    def _expression(self, binding: int) -> Node:
        """Parse as far as the operators bind more tightly than `binding`."""
        self.depth += 1
        if self.depth > MOST_DEPTH:
            raise self._mistake(f"it nests more than {MOST_DEPTH} deep")
        node, compared = self._operand(), False
        while (word := self._next()) in OPERATORS and OPERATORS[word][0] > binding:
            (own, function), at = OPERATORS[word], self.at
            if own == COMPARISON and compared:
                raise self._mistake("join two comparisons with and")
            self.at, compared = at + 1, own == COMPARISON
            node = self._applied(function, [node, self._expression(SIGN if word == "**" else own)], at)
        self.depth -= 1
        return node

    def _operand(self) -> Node:
        at = self.at
        if self._take("-"):
            return self._applied(np.negative, [self._expression(SIGN)], at)
        if self._take("+"):
            return self._expression(SIGN)
        if "not" not in self.sources and self._take("not"):
            return self._applied(_truth(np.logical_not), [self._expression(NOT)], at)
        if self._take("["):
            if (node := _joined(self._listed("]"))).width > MOST_NUMBERS:
                raise self._mistake(f"a list has at most {MOST_NUMBERS:,} numbers", at)
            return node
        if self._take("("):
            node = self._expression(0)
            self._close(")")
            return node
        if not self._next() or not self.tokens[at].lastgroup:
            raise self._mistake(HINTS.get(self._next().strip(","), "a number or a name is missing"))
        self.at += 1
        word = self.tokens[at][0]
        if self.tokens[at]["number"] or (word == "pi" and word not in self.sources):
            number = np.array([[math.pi if word == "pi" else float(word)]])
            return Node(lambda _: number)
        return self._call(word, at) if self._take("(") else self._channels(word.strip("`"), at)

    def _listed(self, bracket: str) -> list[Node]:
        nodes = [self._expression(0)]
        while self._take(","):
            nodes.append(self._expression(0))
        self._close(bracket)
        return nodes

    def _close(self, bracket: str) -> None:
        if not self._take(bracket):
            raise self._mistake(HINTS.get(self._next(), f"an operator or {bracket} is missing"))

    def _call(self, name: str, at: int) -> Node:
        if name not in FUNCTIONS:
            raise self._mistake(f"no sensor or function {name!r}; {nearest(name, FUNCTIONS)}", at)
        arguments = self._listed(")")
        if name in REDUCING and len(arguments) == 1:
            return _reduced(name, arguments[0])
        if (name, len(arguments)) not in ELEMENTWISE:
            counts = ["1"] * (name in REDUCING) + [str(count) for each, count in ELEMENTWISE if each == name]
            raise self._mistake(f"{name} takes {' or '.join(counts)} values, not {len(arguments)}", at)
        return self._applied(ELEMENTWISE[name, len(arguments)], arguments, at)

    def _applied(self, function: Callable[..., Doubles], nodes: list[Node], at: int) -> Node:
        widths = sorted({node.width for node in nodes} - {1})
        if len(widths) > 1:
            raise self._mistake(f"{widths[0]} numbers do not pair up with {widths[1]}", at)
        return Node(
            lambda values: function(*[node.value(values) for node in nodes]),
            max(widths, default=1),
            any(node.partial for node in nodes),
        )

    def _channels(self, path: str, at: int) -> Node:
        name, _, part = path.partition(".")
        if name not in self.sources:
            raise self._mistake(f"no sensor {name!r}; {nearest(name, self.sources)}", at)
        source = self.sources[name]
        self.reads.add(name)
        if not part:
            return Node(lambda values: values[name], len(source.channels), source.partial)
        if not (columns := source.columns(part)):
            raise self._mistake(f"{name} has no channel {part!r}; {nearest(part, source.channels)}", at)
        return Node(lambda values: values[name][:, columns], len(columns))
