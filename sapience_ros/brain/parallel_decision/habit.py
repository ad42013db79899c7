"""The habit itself: a small network that learns a teacher's choices by supervision."""

from __future__ import annotations

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.learning.actions import ActionCode
from sapience_ros.brain.learning.history import emphasis
from sapience_ros.brain.learning.network import Network, TrainedNetwork, youth
from sapience_ros.brain.learning.replay import refit_due
from sapience_ros.brain.learning.standardiser import Standardiser
from sapience_ros.brain.signals import Floats, Gate, Lessons
from sapience_ros.brain.state import Stateful

KEPT_TICKS, BATCH, MISS_LIMIT = 1000, 64, 0.15
RATE, SPARSITY = 1e-2, 0.1
# The newest ticks wait, so that the habit is judged on a stretch of life that it has not been fitted to.
HELD_OUT = 100
AVERAGED_SHARE, AVERAGED_UPDATES = 0.02, 20
FEWEST_KEPT = 4  # in a batch


class Habit(Stateful):
    """Maps a state to the levels of every motor and gate. It acts with a running average of its trainee."""

    saved = ("trainee", "network", "scale", "states", "actions", "kept")

    def __init__(self, anatomy: Anatomy) -> None:
        self.anatomy, width, random = anatomy, anatomy.states.width, anatomy.random("habit", 0)
        self.code = ActionCode([*anatomy.shape.motors, *[len(Gate)] * anatomy.sizes.cells])
        widths = [width, anatomy.hidden, anatomy.hidden, self.code.width]
        self.trainee, self.network = TrainedNetwork(widths, random), Network(widths, random)
        self.scale = Standardiser(width)
        self.states = np.zeros((KEPT_TICKS, width), np.float32)
        self.actions = np.zeros((KEPT_TICKS, self.code.width), np.float32)
        self.kept = 0

    def levels(self, state: Floats) -> Floats:
        """Return what it would do."""
        return self.code.decode(self.network(self.scale(state[None]))[0])

    def keep(self, state: Floats, levels: Floats) -> None:
        """Keep what the teacher chose on a tick."""
        row = self.kept % KEPT_TICKS
        self.states[row], self.actions[row] = state, self.code.encode(levels)
        self.kept += 1

    def update(self, lessons: Lessons) -> None:
        """Descend a Huber loss on a batch: the teacher's lessons if it gives any, and some kept ticks."""
        if (kept := min(self.kept, KEPT_TICKS)) < BATCH // 2 + HELD_OUT:
            return
        trainee, given = self.trainee, len(lessons.states) * bool(lessons.given)
        if refit_due(trainee.steps):
            seen = self.states[:kept]
            self.scale.fit(seen, emphasis(self.anatomy.states, seen[:-1], seen[1:]))
        random = self.anatomy.random("habit", 1 + trainee.steps)
        rows = (
            self.kept - 1 - random.integers(HELD_OUT, kept, size=max(BATCH - given, FEWEST_KEPT))
        ) % KEPT_TICKS
        states = np.concatenate([self.states[rows], lessons.states[:given]])
        wanted = np.concatenate([self.actions[rows], self.code.encode(lessons.levels[:given])])
        outputs, tape = trainee.forward(self.scale(states))
        # Beyond a limit is as good as at it.
        misses = np.where((np.abs(wanted) == 1) & (outputs * wanted > 1), 0, outputs - wanted)
        young = youth(trainee.steps)
        trainee.descend(tape, misses.clip(-MISS_LIMIT, MISS_LIMIT), RATE * young, SPARSITY * young**2)
        self.network.average(trainee, AVERAGED_SHARE, AVERAGED_UPDATES)
