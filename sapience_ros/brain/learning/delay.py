"""The delay from a command to its effect: the commands still on their way, and how late they land."""

from __future__ import annotations

import copy
import math

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.jit import Doubles, kernel
from sapience_ros.brain.signals import Floats, Observation, Source
from sapience_ros.brain.state import Stateful

LONGEST_ESTIMATE_S = 0.7
WATCHED_INPUTS, WATCHED_MOTORS = 20, 2
MEMORY_TICKS = 3000
REFIT_TICKS = 50
OUTLIER = 3.0
EVIDENCE, LEAD = 8.0, 2.5
FLUKE = 24.0  # chance gives one slope such a t² once in a million fits


@kernel
def _push(commands: Floats, source: float, levels: Floats, physical: Floats, rows: int) -> None:
    """Move every command down a row, and then write one into the first `rows`."""
    motors = len(levels)
    for row in range(len(commands) - 1, -1, -1):
        commands[row, 0] = source if row < rows else commands[row - 1, 0]
        for motor in range(motors):
            for column, level in ((1 + motor, levels[motor]), (1 + motors + motor, physical[motor])):
                commands[row, column] = level if row < rows else commands[row - 1, column]


class Pending(Stateful):
    """The latest commands, newest first. Each row is a source, its levels and the physical levels."""

    saved = ("commands",)

    def __init__(self, anatomy: Anatomy) -> None:
        self.motors = anatomy.sizes.motors
        self.commands = np.zeros((anatomy.longest_delay + 1, 1 + 2 * self.motors), np.float32)

    @property
    def physical(self) -> Floats:
        """What was sent to the motors on each tick."""
        return self.commands[:, 1 + self.motors :]

    def note(self, observation: Observation) -> None:
        """Take in what was executed last tick. A stop is taken to have emptied the way."""
        rows = len(self.commands) if observation.source == Source.STOP else 1
        _push(self.commands, observation.source, observation.levels, observation.physical, rows)

    def landed(self, observation: Observation, delay: float) -> Observation:
        """Return the observation with the command that really acted in place of the last one sent."""
        return self.sent(observation, int(delay)) if delay >= 1 else observation

    def sent(self, observation: Observation, age: int) -> Observation:
        """Return the observation with the command from `age` ticks before the last one sent."""
        row, seen = self.commands[min(age, len(self.commands) - 1)], copy.copy(observation)
        seen.data = observation.data.copy()
        seen.source, seen.levels, seen.physical = row[0], row[1 : 1 + self.motors], row[1 + self.motors :]
        return seen


@kernel
def _lay_out(
    commands: Floats, lags: int, motors: int, values: Floats, state: tuple[Doubles, ...], step: Doubles
) -> bool:
    """Write 1, the commands, the last inputs, their last change and this one. Return if all are known."""
    origin, before, change = state
    step[0], at, inputs = 1, 1 + lags * motors, len(values)
    for entry in range(lags * motors):
        step[1 + entry] = commands[entry // motors, entry % motors]
    for index in range(inputs):
        value = values[index] - origin[index]
        step[at + index], step[at + inputs + index] = before[index], change[index]
        step[at + 2 * inputs + index] = value - before[index]
        before[index], change[index] = value, 0
    return math.isfinite(step.sum())


@kernel
def _accumulate(sums: Doubles, step: Doubles, inputs: int, count: int) -> None:
    """Add a step's outer product to the running means. Its last `inputs` numbers, changes, are clipped."""
    share = 1 / min(count, MEMORY_TICKS)
    for index in range(len(step) - inputs, len(step)):
        if count > 10 and sums[index, index] > 0:
            limit = OUTLIER * math.sqrt(sums[index, index])
            step[index] = min(max(step[index], -limit), limit)
    for row in range(len(step)):
        for column in range(len(step)):
            sums[row, column] += share * (step[row] * step[column] - sums[row, column])


class DelayEstimate(Stateful):
    """Finds which of the recent commands explains the change of the inputs.

    The change is regressed on the inputs, their last change and the commands of every lag at once. A lag's
    score is the mean t² of its slopes, which is about 1 by chance. The estimate moves only to a lag that
    scores well above chance and above the present estimate.
    """

    saved = ("ticks", "sums", "count", "before", "change", "origin")

    def __init__(self, anatomy: Anatomy) -> None:
        inputs = anatomy.sizes.inputs
        self.watched = np.random.default_rng(0).permutation(inputs)[:WATCHED_INPUTS]
        self.lags = math.ceil(anatomy.ticks(LONGEST_ESTIMATE_S)) + 1
        self.motors = min(anatomy.sizes.motors, WATCHED_MOTORS)
        self.before, self.change, self.origin = np.zeros((3, len(self.watched)))
        self.sums = np.zeros((1 + self.lags * self.motors + 3 * len(self.watched),) * 2)
        self.ticks = self.count = 0
        self._step = np.zeros(len(self.sums))

    def learn(self, observation: Observation, pending: Pending, *, follows: bool) -> None:
        """Take in one tick."""
        values, step = observation.sensors[self.watched], self._step
        if not self.count:
            self.origin[:] = np.nan_to_num(values)
        state = self.origin, self.before, self.change
        if _lay_out(pending.physical, self.lags, self.motors, values, state, step) and follows:
            self.count += 1
            _accumulate(self.sums, step, len(values), self.count)
            self.change[:] = step[-len(values) :]
            if self.count % REFIT_TICKS == 0 and self.count > 1.5 * len(step):
                scores, chance = self._scores(), 1 + FLUKE / (len(values) * self.motors)
                if scores.max() > max(EVIDENCE, chance, LEAD * scores[self.ticks]):
                    self.ticks = int(scores.argmax())

    def _scores(self) -> Doubles:
        outputs = len(self.watched)
        spread = np.sqrt(self.sums.diagonal()) + 1e-100
        moments = self.sums / spread / spread[:, None]
        inverse = np.linalg.inv(moments[:-outputs, :-outputs] + 1e-6 * np.eye(len(moments) - outputs))
        slopes = inverse @ moments[:-outputs, -outputs:]
        unexplained = np.maximum(1 - (slopes * moments[:-outputs, -outputs:]).sum(axis=0), 0.01)
        freedom = min(self.count, MEMORY_TICKS) - len(inverse)
        t_squared = freedom * slopes**2 / unexplained / inverse.diagonal()[:, None]
        commanded = t_squared[1 : 1 + self.lags * self.motors]
        return np.asarray(commanded.reshape(self.lags, -1).mean(axis=1))
