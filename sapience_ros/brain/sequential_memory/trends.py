"""Trends: the inputs beside their last changes, for a body that senses where things are and not how fast.

They are tiled in pairs. A critic needs the crossed ones to see, say, that a lean is what stops a drift.
"""

from __future__ import annotations

import math

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.jit import Doubles, Longs, kernel
from sapience_ros.brain.learning.delay import Pending
from sapience_ros.brain.signals import TREND_GRID, Floats, Foresight, Observation, Trend
from sapience_ros.brain.state import Stateful

REACH = 2.5  # the grid's edge, in standard deviations
JUDGED_AFTER, MEMORY_TICKS, REFIT_TICKS = 400, 200, 20
POOR_MODEL = 0.2
CROSSED_SHARE = 0.5


@kernel
def _follow(moments: Doubles, last: Doubles, values: Floats, count: int) -> float:
    """Take in a step. Return the share of the changes' variance that repeating the last change missed.

    `moments` is each input's mean and variance, and its change's mean square. `last` is its value and change.
    """
    missed = 0.0
    for index in range(len(values)):
        offset, change = values[index] - moments[0, index], values[index] - last[0, index]
        moments[0, index] += offset / count
        moments[1, index] += (offset * (values[index] - moments[0, index]) - moments[1, index]) / count
        moments[2, index] += (change * change - moments[2, index]) / count
        missed += min((change - last[1, index]) ** 2 / (moments[2, index] + 1e-300), 1.0)
        last[1, index] = change
    return missed / len(values)


@kernel
def _on_grid(moments: Doubles, last: Doubles, feature: int) -> float:
    """Return where an input lies on a grid's side or, counting on past the inputs, where its change does."""
    changed, index = divmod(feature, last.shape[1])
    offset = last[1, index] if changed else last[0, index] - moments[0, index]
    deviations = offset / math.sqrt(moments[1 + changed, index] + 1e-300)
    return float((min(max(deviations / REACH, -1.0), 0.999) + 1) / 2 * (TREND_GRID - 1))


@kernel
def _tile(moments: Doubles, last: Doubles, pairs: Longs, slots: Floats, weights: Floats) -> None:
    """Write the four corners around each pair's point, weighted bilinearly."""
    for pair in range(len(pairs)):
        down, across = _on_grid(moments, last, pairs[pair, 0]), _on_grid(moments, last, pairs[pair, 1])
        share = 1.0 if pair < last.shape[1] else CROSSED_SHARE
        for corner in range(4):
            row, column = int(down) + corner // 2, int(across) + corner % 2
            slots[4 * pair + corner] = (pair * TREND_GRID + row) * TREND_GRID + column
            weights[4 * pair + corner] = share * (1 - abs(down - row)) * (1 - abs(across - column))


class Trends(Stateful):
    """Silent until the last change has foretold the next better than the world model does; then for good.

    Where the inputs are the whole state, trends add nothing and slow learning. Under a delay, a linear
    predictor of the next change is fed its own output, to give the trends for when a command will land.
    """

    saved = ("moments", "last", "count", "errors", "needed", "pending", "sums", "slopes")

    def __init__(self, anatomy: Anatomy) -> None:
        self.sizes, self.pairs = anatomy.sizes, anatomy.trend_pairs
        inputs = self.sizes.inputs if self.sizes.trend else 0
        self.moments, self.last = np.zeros((3, inputs)), np.zeros((2, inputs))
        self.count = 0
        self.errors = np.zeros(2)  # of the world model, and of repeating the last change
        self.needed = False
        self.pending = Pending(anatomy)
        regressors = 1 + 2 * inputs + self.sizes.motors
        self.sums, self.slopes = np.zeros((regressors, regressors + inputs)), np.zeros((regressors, inputs))

    def track(self, observation: Observation, foresight: Foresight, *, follows: bool) -> Trend:
        """Take in one tick's inputs, and return their trends if they are needed."""
        trend, values = Trend(self.sizes), observation.sensors
        if not self.sizes.trend or not math.isfinite(values.sum()):
            return trend
        if self.needed:
            self.pending.note(observation)
        commands = self.pending.physical[: 1 + max(int(foresight.delay), 0)]
        if follows and observation.learning and not observation.fault:
            if self.needed:
                self._fit(self._regressors(self.last, commands[-1]), values - self.last[0])
            self.count += 1
            missed = _follow(self.moments, self.last, values, self.count)
            self.errors += ((foresight.model_error, missed) - self.errors) / min(self.count, MEMORY_TICKS)
            self.needed |= bool(
                self.errors[0] > max(POOR_MODEL, self.errors[1]) and self.count > JUDGED_AFTER
            )
        else:
            self.last[1] = values - self.last[0] if follows else 0
        self.last[0] = values
        if self.needed:
            trend.needed, ahead = True, self.last.copy()
            _tile(self.moments, ahead, self.pairs, trend.slots, trend.weights)
            for levels in commands[-2::-1]:
                ahead[1] = self._regressors(ahead, levels) @ self.slopes
                ahead[0] += ahead[1]
            _tile(self.moments, np.nan_to_num(ahead), self.pairs, trend.ahead_slots, trend.ahead_weights)
        return trend

    def _regressors(self, state: Doubles, levels: Floats) -> Doubles:
        scaled = (state[0] - self.moments[0], state[1]) / np.sqrt(self.moments[1:] + 1e-300)
        return np.concatenate(((1,), scaled.ravel(), levels))

    def _fit(self, regressors: Doubles, change: Doubles) -> None:
        self.sums += (regressors[:, None] * np.append(regressors, change) - self.sums) / MEMORY_TICKS
        if self.count % REFIT_TICKS == 0:
            size = len(regressors)
            self.slopes[:] = np.linalg.solve(self.sums[:, :size] + 1e-4 * np.eye(size), self.sums[:, size:])
