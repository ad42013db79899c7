"""Formulas of the robot file: arithmetic over channels, parsed against a fixed list and never `eval`ed."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Annotated, NamedTuple

from pydantic import BeforeValidator

from sapience_ros.brain.errors import nearest
from sapience_ros.brain.expressions import (
    FUNCTIONS,
    JOIN,
    NUMBER,
    READ,
    REDUCTIONS,
    Operation,
    Values,
    Working,
)
from sapience_ros.brain.jit import Doubles

MOST_CHARACTERS, MOST_DEPTH, MOST_NUMBERS = 500, 32, 4096

NAME = r"[A-Za-z_]\w*(?:\.\w+|\[\d+\])*|`[^`]+`"
DIGITS = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
TOKEN = re.compile(rf"(?P<number>{DIGITS})|(?P<name>{NAME})|\*\*|[<>=!]=|(?u:\S)", re.ASCII)

Text = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) in (int, float) else value)]

CALLABLE = sorted({*REDUCTIONS, *(name for name, _ in FUNCTIONS)})
NOT, COMPARISON, SIGN = 3, 4, 7
# How tightly each operator binds.
OPERATORS = {"or": 1, "and": 2, "+": 5, "-": 5, "*": 6, "/": 6, "**": 8}
OPERATORS |= dict.fromkeys(("<", "<=", ">", ">="), COMPARISON)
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

    line: int  # of the expression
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
            node = parser.reduced("norm", node)
        if single and node.width > 1:
            raise ValueError(f"it gives {node.width} numbers; make one of them with {', '.join(REDUCTIONS)}")
        if node.width > MOST_NUMBERS:
            raise ValueError(f"it gives {node.width:,} numbers, and the limit is {MOST_NUMBERS:,}")
        self.expression, self.width, self.reads = tuple(parser.lines), node.width, parser.reads

    def __call__(self, values: Values) -> Doubles:
        """Return the result for each row of the sources. What is not finite is unknown."""
        return Working(self.expression, values).result


def renamed(text: str, rename: Callable[[str], str]) -> str:
    """Return a formula with other names for its channels and sensors."""
    if (whole := rename(text)) != text and not re.search(r"[\s()*+]", text):
        return whole

    def replace(token: re.Match[str]) -> str:
        if not token["name"] or text[token.end() :].lstrip().startswith("("):
            return token[0]
        return f"`{rename(token[0][1:-1])}`" if token[0].startswith("`") else rename(token[0])

    return TOKEN.sub(replace, text)


class _Parser:
    """Precedence climbing, with Python's precedences."""

    def __init__(self, text: str, sources: Mapping[str, Source]) -> None:
        if len(text) > MOST_CHARACTERS:
            raise ValueError(f"a formula has at most {MOST_CHARACTERS} characters")
        self.text, self.sources = text.strip(), sources
        self.reads: set[str] = set()
        self.lines: list[Operation] = []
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

    def reduced(self, function: str, node: Node) -> Node:
        return Node(self._add(Operation(function, (node.line,), partial=node.partial)))

    def _add(self, operation: Operation) -> int:
        self.lines.append(operation)
        return len(self.lines) - 1

    def _combined(self, name: str, nodes: list[Node], width: int) -> Node:
        line = self._add(Operation(name, tuple(node.line for node in nodes)))
        return Node(line, width, any(node.partial for node in nodes))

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
        while (word := self._next()) in OPERATORS and OPERATORS[word] > binding:
            own, at = OPERATORS[word], self.at
            if own == COMPARISON and compared:
                raise self._mistake("join two comparisons with and")
            self.at, compared = at + 1, own == COMPARISON
            node = self._applied(word, [node, self._expression(SIGN if word == "**" else own)], at)
        self.depth -= 1
        return node

    def _operand(self) -> Node:
        at = self.at
        if self._take("-"):
            return self._applied("-", [self._expression(SIGN)], at)
        if self._take("+"):
            return self._expression(SIGN)
        if "not" not in self.sources and self._take("not"):
            return self._applied("not", [self._expression(NOT)], at)
        if self._take("["):
            parts = self._listed("]")
            if (width := sum(part.width for part in parts)) > MOST_NUMBERS:
                raise self._mistake(f"a list has at most {MOST_NUMBERS:,} numbers", at)
            return self._combined(JOIN, parts, width)
        if self._take("("):
            node = self._expression(0)
            self._close(")")
            return node
        if not self._next() or not self.tokens[at].lastgroup:
            raise self._mistake(HINTS.get(self._next().strip(","), "a number or a name is missing"))
        self.at += 1
        word = self.tokens[at][0]
        if self.tokens[at]["number"] or (word == "pi" and word not in self.sources):
            return Node(self._add(Operation(NUMBER, number=math.pi if word == "pi" else float(word))))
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
        if name not in CALLABLE:
            raise self._mistake(f"no sensor or function {name!r}; {nearest(name, CALLABLE)}", at)
        arguments = self._listed(")")
        if name in REDUCTIONS and len(arguments) == 1:
            return self.reduced(name, arguments[0])
        if (name, len(arguments)) not in FUNCTIONS:
            counts = ["1"] * (name in REDUCTIONS) + [str(count) for each, count in FUNCTIONS if each == name]
            wanted = " or ".join(counts) + " value" + "s" * (counts != ["1"])
            raise self._mistake(f"{name} takes {wanted}, not {len(arguments)}", at)
        return self._applied(name, arguments, at)

    def _applied(self, name: str, nodes: list[Node], at: int) -> Node:
        widths = sorted({node.width for node in nodes} - {1})
        if len(widths) > 1:
            raise self._mistake(f"{widths[0]} numbers do not pair up with {widths[1]}", at)
        return self._combined(name, nodes, max(widths, default=1))

    def _channels(self, path: str, at: int) -> Node:
        name, _, part = path.partition(".")
        if name not in self.sources:
            raise self._mistake(f"no sensor {name!r}; {nearest(name, self.sources)}", at)
        source = self.sources[name]
        self.reads.add(name)
        columns = source.columns(part) if part else range(len(source.channels))
        if not columns:
            raise self._mistake(f"{name} has no channel {part!r}; {nearest(part, source.channels)}", at)
        line = self._add(Operation(READ, source=name, columns=tuple(columns)))
        return Node(line, len(columns), source.partial and not part)
