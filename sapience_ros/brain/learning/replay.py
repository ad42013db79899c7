"""Rings of steps for the serial decision maker to learn from again."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sapience_ros.brain.jit import Ints
from sapience_ros.brain.learning.readout import Context
from sapience_ros.brain.signals import Experience, Floats, Observation, Source
from sapience_ros.brain.state import Stateful

BREAKS, CONTINUES, TERMINATES = 0, 1, 2
REMEMBERED_ENDINGS = 128


class Steps(NamedTuple):
    """Row i is a context, what was done in it, and how that leads to row i + 1."""

    rows: Ints
    weights: Floats
    levels: Floats  # motors, then gates if the step was real
    rewards: Floats  # what the levels earned
    curiosity: Floats  # what arriving in this context earned
    links: NDArray[np.int8]
    taught: NDArray[np.bool_]  # whether a person chose the levels


def new_steps(capacity: int, width: int, heads: int) -> Steps:
    """Return an empty ring."""
    return Steps(
        rows=np.zeros((capacity, width), np.int32),
        weights=np.zeros((capacity, width), np.float32),
        levels=np.zeros((capacity, heads), np.float32),
        rewards=np.zeros(capacity, np.float32),
        curiosity=np.zeros(capacity, np.float32),
        links=np.zeros(capacity, np.int8),
        taught=np.zeros(capacity, np.bool_),
    )


class RealSteps(Stateful):
    """The latest ticks, each in the row of its number, so that the belief network can refresh them."""

    saved = ("steps", "ticks", "first", "filled", "endings", "endings_seen")

    def __init__(self, capacity: int, width: int, heads: int) -> None:
        self.steps = new_steps(capacity, width, heads)
        self.ticks = np.full(capacity, -1, np.int64)
        self.first = self.filled = 0  # the rows in use, going round the ring
        self.endings = np.zeros(REMEMBERED_ENDINGS, np.int64)
        self.endings_seen = 0

    def store(self, observation: Observation, context: Context, curiosity: float, *, linked: bool) -> int:
        """Keep a tick, and the step that led to it if `linked`. Return its row."""
        steps, row = self.steps, observation.tick % len(self.ticks)
        steps.rows[row], steps.weights[row] = context
        steps.curiosity[row], self.ticks[row] = curiosity, observation.tick
        steps.links[row] = steps.links[row - 1] = BREAKS
        steps.taught[row] = False
        self.filled = max(self.filled, (row - self.first) % len(self.ticks) + 1)
        if linked and self.ticks[row - 1] == observation.tick - 1:
            steps.links[row - 1] = TERMINATES if observation.terminated else CONTINUES
            steps.rewards[row - 1] = observation.reward
            steps.levels[row - 1] = observation.taken
            steps.taught[row - 1] = observation.source == Source.TELEOP
            if observation.terminated:
                self.endings[self.endings_seen % REMEMBERED_ENDINGS] = row
                self.endings_seen += 1
        return row

    def clear(self) -> None:
        """Forget every step."""
        self.first, self.filled, self.endings_seen = int(self.ticks.max() + 1) % len(self.ticks), 0, 0
        self.ticks[:], self.steps.links[:], self.steps.taught[:] = -1, BREAKS, False

    def refresh(self, experience: Experience, gains: Floats) -> None:
        """Replace the codes of the ticks that were recalled."""
        if not np.count_nonzero(experience.recalled_ages):
            return
        ticks = experience.tick - experience.recalled_ages.astype(np.int64)
        held = (ticks < experience.tick) & (self.ticks[ticks % len(self.ticks)] == ticks)
        rows, code = ticks[held] % len(self.ticks), experience.recalled_slots.shape[1]
        self.steps.rows[rows, :code] = experience.recalled_slots[held]
        self.steps.weights[rows, :code] = experience.recalled_weights[held] * gains[:code]
        self.steps.curiosity[rows] = experience.recalled_curiosity[held]

    def ending(self, share: float) -> int:
        """Return the row of the termination that lies `share` of the way through those remembered."""
        return int(self.endings[int(share * min(self.endings_seen, REMEMBERED_ENDINGS))])


class ImaginedSteps(Stateful):
    """The latest imagined steps. Replaying one costs far less than imagining another."""

    saved = ("steps", "stored")

    def __init__(self, capacity: int, width: int, motors: int) -> None:
        self.steps = new_steps(capacity, width, motors)
        self.stored = 0

    def clear(self) -> None:
        """Forget every step."""
        self.steps.links[:], self.stored = BREAKS, 0

    @property
    def filled(self) -> int:
        """The number of rows in use."""
        return min(self.stored, len(self.steps.links))

    def store(self, experience: Experience) -> int:
        """Keep an experience's roll-outs, and return the row of the last step."""
        steps, count = self.steps, int(experience.imagined)
        rows = (self.stored + np.arange(count)) % len(steps.links)
        steps.rows[rows], steps.weights[rows] = experience.slots[:count], experience.weights[:count]
        for name in ("levels", "rewards", "curiosity", "links"):
            getattr(steps, name)[rows] = getattr(experience, name)[:count]
        self.stored += count
        return int(rows[-1])
