"""What a robot file's formulas can name, and those formulas, checked."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from sapience_ros.body.formula import Formula, Source
from sapience_ros.brain.expressions import NUMBER, READ, TESTS, Operation
from sapience_ros.brain.jit import Doubles
from sapience_ros.brain.shapes import INPUTS, KnownTerm
from sapience_ros.brain.signals import LARGEST

if TYPE_CHECKING:
    from sapience_ros.body.reward import Term
    from sapience_ros.body.robot import Robot

MOTORS, ACTION_RATE, PROTECTIVE_STOP, TARGET = "motors", "action_rate", "protective_stop", "target"


class Quantities:
    """Raises `ValueError`, with the key, if a formula has a mistake.

    `measured` has the number of channels of all that is not itself a formula. A sensor keeps its name, even
    if that is one of those above.
    """

    def __init__(self, robot: Robot) -> None:
        self._target = list(robot.attempts.target)
        if self._target and TARGET in robot.sensors:
            raise ValueError(f"attempts.target: a sensor is already named {TARGET}; rename that")
        self._sources = {
            MOTORS: Source(list(robot.motors.named_axes())),
            ACTION_RATE: Source(["0"]),
            PROTECTIVE_STOP: Source(["0"]),
            **({TARGET: Source(self._target)} if self._target else {}),
            **{
                name: Source(sensor.channels(), partial=sensor.may_be_partial, sensor=True)
                for name, sensor in robot.sensors.items()
            },
        }
        self.measured = {name: len(source.channels) for name, source in self._sources.items()}
        self.inputs: dict[str, Formula] = {}
        for name, text in robot.inputs.items():
            if name in self._sources:
                raise ValueError(f"inputs.{name}: that name is taken")
            self.inputs[name] = formula = self._parsed(f"inputs.{name}", text, single=False)
            self._sources[name] = Source(list(map(str, range(formula.width))))
        self.terms = {t.of: self._parsed(f"reward.terms.{n}.of", t.of) for n, t in robot.reward.terms.items()}
        self.ready = self._parsed("attempts.ready", robot.attempts.ready) if robot.attempts.ready else None
        self._seen = [
            *(name for name, sensor in robot.sensors.items() if not sensor.hidden),
            *self.made_inputs(),
        ]

    def made_inputs(self) -> dict[str, int]:
        """Return the width of each thing that the brain gets after the sensors."""
        target = {TARGET: len(self._target)} if self._target else {}
        return target | {name: formula.width for name, formula in self.inputs.items()}

    def with_inputs(self, measured: Mapping[str, Doubles]) -> dict[str, Doubles]:
        """Return some ticks' measured values, and the `inputs` that follow from them."""
        values = dict(measured)
        for name, formula in self.inputs.items():
            if formula.reads <= values.keys():
                result = formula(values)
                values[name] = np.where(np.abs(result) < LARGEST, result, np.nan)
        return values

    def seen(self, values: Mapping[str, Doubles]) -> Doubles:
        """Return the brain's inputs, from the values of one tick."""
        return np.concatenate([values[name][0] for name in self._seen])

    def known(self, terms: Iterable[Term]) -> Iterator[KnownTerm]:
        """Return the terms that read only the brain's inputs, and hold no test, which would have no slope."""
        starts = np.cumsum([0, *(len(self._sources[name].channels) for name in self._seen)]).tolist()
        first = dict(zip(self._seen, starts, strict=False))
        for term in terms:
            formula = self.terms[term.of]
            smooth = term.below is term.above is None and all(e.key not in TESTS for e in formula.expression)
            if (
                smooth
                and formula.reads <= first.keys()
                and np.isfinite([e.number for e in formula.expression]).all()
            ):
                lines = [
                    line._replace(
                        source=INPUTS, columns=tuple(first[line.source] + at for at in line.columns)
                    )
                    if line.name == READ
                    else line
                    for line in formula.expression
                ]
                if term.squared:
                    lines += Operation(NUMBER, number=2), Operation("**", (len(lines) - 1, len(lines)))
                yield KnownTerm(of=tuple(lines), weight=term.weight, progress=term.progress)

    def _parsed(self, key: str, text: str, *, single: bool = True) -> Formula:
        try:
            return Formula(text, self._sources, single=single)
        except ValueError as error:
            raise ValueError(f"{key}: {error}") from None
