"""Reading the steps and the linear policy of checkpoint formats 1 to 3.

There the belief network kept each tick's raw inputs. The serial decision maker kept, in the same row, what
was done and earned, and its context: a sparse vector of the belief, the delay line, the cells and more. Its
policy was one table, from a context to a preference for each level.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.learning.levels import lay_out, winner
from sapience_ros.brain.learning.readout import Contexts
from sapience_ros.brain.learning.replay import BREAKS, TERMINATES
from sapience_ros.brain.signals import Floats, Gate, Observation, Source
from sapience_ros.brain.state import Arrays

FIRST_PREFERENCE = 2


class OldStep(NamedTuple):
    """One stored tick."""

    observation: Observation
    row: int


class OldSteps:
    """The stored ticks, oldest first."""

    def __init__(self, anatomy: Anatomy, belief: Arrays, serial: Arrays) -> None:
        self.anatomy, self.serial = anatomy, serial
        self.inputs, self.ticks = belief["recollection.inputs"], belief["recollection.ticks"]
        self.paid = serial["real.ticks"] == self.ticks
        self.heads = lay_out([*anatomy.shape.motors, *[len(Gate)] * anatomy.sizes.cells], FIRST_PREFERENCE)
        self.gains = Contexts(anatomy).gains[: anatomy.sizes.code]

    def __iter__(self) -> Iterator[OldStep]:
        sizes, serial, kept = self.anatomy.sizes, self.serial, np.flatnonzero(self.paid & (self.ticks >= 0))
        for row in kept[self.ticks[kept].argsort()].tolist():
            before, link = row - 1, serial["real.steps.links"][row - 1]
            linked = link != BREAKS and self.paid[before] and self.ticks[before] == self.ticks[row] - 1
            levels, gates = np.split(serial["real.steps.levels"][before], [sizes.motors])
            taught = "real.steps.taught" in serial and serial["real.steps.taught"][before]
            observation = Observation(
                sizes,
                sensors=self.inputs[row],
                gap=not linked,
                reward=serial["real.steps.rewards"][before],
                terminated=link == TERMINATES,
                source=Source.TELEOP if taught else Source.DELIBERATE,
                levels=levels,
                gates=gates,
            )
            yield OldStep(observation, row)

    def choice(self, row: int, slots: Floats, weights: Floats) -> Floats:
        """Return the old policy's levels and gates in a row, given a fresh code for its inputs."""
        rows, strengths = (
            self.serial["real.steps.rows"][row].copy(),
            self.serial["real.steps.weights"][row].copy(),
        )
        rows[: len(slots)], strengths[: len(slots)] = slots, weights * self.gains
        out = strengths @ self.serial["values.table"][rows]
        return np.array(
            [winner(self.heads, head, out) for head in range(len(self.heads.options))], np.float32
        )
