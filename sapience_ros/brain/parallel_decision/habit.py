"""The habit itself: a small network that learns a teacher's latest choices by supervision."""

from __future__ import annotations

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.learning.actions import ActionCode
from sapience_ros.brain.learning.network import TrainedNetwork
from sapience_ros.brain.learning.replay import refit_due
from sapience_ros.brain.learning.standardiser import Standardiser
from sapience_ros.brain.signals import Floats, Gate
from sapience_ros.brain.state import Stateful

KEPT_LESSONS, BATCH, HIDDEN, RATE, MISS_LIMIT = 1000, 32, 64, 2e-3, 0.3
# The newest lessons wait, so that the habit is judged on a stretch of life that it has not been fitted to.
HELD_OUT = 100


class Habit(Stateful):
    """Maps a state to the levels of every motor and gate."""

    saved = ("network", "scale", "states", "actions", "lessons")

    def __init__(self, anatomy: Anatomy) -> None:
        self.anatomy, width = anatomy, anatomy.states.width
        self.code = ActionCode([*anatomy.shape.motors, *[len(Gate)] * anatomy.sizes.cells])
        self.network = TrainedNetwork([width, HIDDEN, HIDDEN, self.code.width], anatomy.random("habit", 0))
        self.scale = Standardiser(width, anatomy.states.emphasis)
        self.states = np.zeros((KEPT_LESSONS, width), np.float32)
        self.actions = np.zeros((KEPT_LESSONS, self.code.width), np.float32)
        self.lessons = 0

    def levels(self, state: Floats) -> Floats:
        """Return what it would do."""
        return self.code.decode(self.network(self.scale(state[None]))[0])

    def keep(self, state: Floats, levels: Floats) -> None:
        """Keep a lesson."""
        row = self.lessons % KEPT_LESSONS
        self.states[row], self.actions[row] = state, self.code.encode(levels)
        self.lessons += 1

    def update(self) -> None:
        """Descend a Huber loss on one batch of lessons."""
        if (kept := min(self.lessons, KEPT_LESSONS)) < BATCH + HELD_OUT:
            return
        if refit_due(self.network.steps):
            self.scale.fit(self.states[:kept])
        ages = self.anatomy.random("habit", 1 + self.network.steps).integers(HELD_OUT, kept, size=BATCH)
        rows = (self.lessons - 1 - ages) % KEPT_LESSONS
        outputs, tape = self.network.forward(self.scale(self.states[rows]))
        # Beyond a limit is as good as at it.
        wanted = self.actions[rows]
        misses = np.where((np.abs(wanted) == 1) & (outputs * wanted > 1), 0, outputs - wanted)
        self.network.descend(tape, misses.clip(-MISS_LIMIT, MISS_LIMIT), RATE)
