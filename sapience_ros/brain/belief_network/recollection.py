"""The raw inputs of past ticks, kept because their codes go stale as the kernels learn."""

from __future__ import annotations

import math

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.belief_network.kernels import Code
from sapience_ros.brain.belief_network.passes import Encoder, encode, novelty, write_code
from sapience_ros.brain.jit import Longs, RandomState, kernel, uniform
from sapience_ros.brain.signals import Experience, Floats, Observation
from sapience_ros.brain.state import Stateful

RECENT_TICKS, RECENT_SHARE = 30, 0.25


@kernel
def _encode_rows(
    encoder: Encoder, code: Code, inputs: Floats, slots: Floats, weights: Floats, novelties: Floats
) -> None:
    for row in range(len(inputs)):
        encode(encoder, code, inputs[row])
        write_code(encoder.tree, code, slots[row], weights[row])
        novelties[row] = novelty(encoder, code)


@kernel
def _draw(inputs: Floats, ticks: Longs, tick: int, random: RandomState, rows: Longs) -> int:
    """Put random rows whose inputs are all known in `rows`, and return how many."""
    found = 0
    for _ in range(len(rows)):
        if uniform(random) < RECENT_SHARE:
            row = (tick - int(uniform(random) * RECENT_TICKS)) % len(ticks)
        else:
            row = int(uniform(random) * len(ticks))
        known = ticks[row] >= 0
        for value in inputs[row]:
            known &= not math.isnan(value)
        if known:
            rows[found] = row
            found += 1
    return found


class Recollection(Stateful):
    """A ring of observations, in the same order as the serial decision maker's replay."""

    saved = ("inputs", "surprises", "ticks", "filled", "cursor")

    def __init__(self, anatomy: Anatomy) -> None:
        self.inputs = np.zeros((anatomy.replay_ticks, anatomy.sizes.inputs), np.float32)
        self.surprises = np.zeros(anatomy.replay_ticks, np.float32)
        self.ticks = np.full(anatomy.replay_ticks, -1, np.int64)
        self.filled = 0
        self.cursor = 0

    def store(self, observation: Observation, surprise: float) -> None:
        """Keep one tick."""
        row = observation.tick % len(self.ticks)
        self.inputs[row], self.surprises[row] = observation.sensors, surprise
        self.ticks[row] = observation.tick
        self.filled = max(self.filled, row + 1)

    def inputs_at(self, tick: int) -> Floats:
        """Return the inputs of a recent tick."""
        return np.asarray(self.inputs[tick % len(self.ticks)])

    def recall(self, encoder: Encoder, code: Code, tick: int, out: Experience) -> None:
        """Fill the recalled fields of `out` with the next few ticks, going round the ring."""
        rows = (self.cursor + np.arange(len(out.recalled_ages))) % self.filled
        self.cursor = (self.cursor + len(rows)) % self.filled
        curiosity = out.recalled_curiosity
        _encode_rows(encoder, code, self.inputs[rows], out.recalled_slots, out.recalled_weights, curiosity)
        curiosity *= self.surprises[rows]
        out.recalled_ages = np.where(self.ticks[rows] < 0, 0, tick - self.ticks[rows])

    def sample(self, count: int, tick: int, random: RandomState) -> tuple[Floats, Floats]:
        """Return the inputs and information gains of up to `count` random ticks, some of them recent."""
        rows = np.empty(count, np.int64)
        rows = rows[: _draw(self.inputs, self.ticks[: self.filled], tick % len(self.ticks), random, rows)]
        return self.inputs[rows], self.surprises[rows]
