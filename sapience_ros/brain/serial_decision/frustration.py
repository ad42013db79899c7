"""Getting out of a rut: a bump in the values can hold a greedy choice in one poor place for ever."""

from __future__ import annotations

import math

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.jit import RandomState, kernel, uniform
from sapience_ros.brain.learning.levels import winner
from sapience_ros.brain.learning.readout import Context
from sapience_ros.brain.serial_decision.actor_critic import Learner
from sapience_ros.brain.signals import Floats
from sapience_ros.brain.state import Stateful

MEMORY_S = 1.0
STRENGTH_S = 60.0
SAME = 0.96
POOR = 0.25
PATIENCE_S, GIVE_UP_S = 1.0, 6.0


@kernel
def _sameness(trace: Floats, context: Context, forgetting: float) -> float:
    """Return the cosine between a context and the trace of recent ones, then add it to the trace."""
    shared = energy = 0.0
    for entry in range(len(context.rows)):
        shared += trace[context.rows[entry]] * context.weights[entry]
        energy += context.weights[entry] ** 2
    past, keep = np.float32(1e-12), np.float32(1 - forgetting)
    for row in range(len(trace)):
        past += trace[row] * trace[row]
        trace[row] = trace[row] * keep if trace[row] > np.float32(1e-6) else np.float32(0)
    for entry in range(len(context.rows)):
        trace[context.rows[entry]] += forgetting * context.weights[entry]
    return shared / math.sqrt(energy * past + 1e-12)


@kernel
def _lean(learner: Learner, whims: Floats, strengths: Floats, tilt: float, forgetting: float) -> None:
    """Track the usual slope of each continuous motor's preferences, and add `tilt` times as much."""
    for motor in range(learner.motors):
        if not learner.heads.options[motor]:
            slope = learner.heads.first[motor]
            strengths[motor] += forgetting * (abs(learner.out[slope]) - strengths[motor])
            learner.out[slope] += tilt * whims[motor] * strengths[motor]
            learner.greedy[motor] = winner(learner.heads, motor, learner.out)


@kernel
def _fancy(greedy: Floats, usual: Floats, whims: Floats, forgetting: float, random: RandomState) -> None:
    """Track each motor's usual level, and draw it a whim that is weaker the nearer that is to a limit."""
    for motor in range(len(usual)):
        usual[motor] += forgetting * (greedy[motor] - usual[motor])
        whims[motor] = math.copysign(1 - abs(usual[motor]), uniform(random) - 0.5)


class Frustration(Stateful):
    """Grows while nothing changes and reward is well below the best rate yet, and tilts the choice.

    A motor that has been held at a limit is left alone, so a robot that has stopped at a wall turns away
    and does not drive into it.
    This is part of how the brain acts, so it goes on when learning is frozen.
    """

    saved = ("trace", "stuck_s", "usual", "whims", "strengths", "rate", "best", "worst")

    def __init__(self, anatomy: Anatomy, rows: int, random: RandomState) -> None:
        self.anatomy, self.random = anatomy, random
        self.trace = np.zeros(rows, np.float32)
        self.stuck_s = 0.0
        self.usual, self.whims, self.strengths = np.zeros((3, anatomy.sizes.motors), np.float32)
        self.forget_rewards()

    def forget_rewards(self) -> None:
        """Know nothing of what rate of reward is poor."""
        self.rate, self.best, self.worst = 0.0, -math.inf, math.inf

    @property
    def tilting(self) -> bool:
        """Whether patience has run out."""
        return self.stuck_s > PATIENCE_S

    def reset(self) -> None:
        """Start an episode."""
        self.trace[:], self.stuck_s = 0, 0.0

    def tilt(self, learner: Learner, context: Context, reward: float, share: float) -> None:
        """Take in a step, and change the winners in the context that `learner` has just appraised."""
        period_s = 1 / self.anatomy.shape.rate_hz
        step = period_s / MEMORY_S
        self.rate = reward if self.best < self.worst else self.rate + step * (reward - self.rate)
        self.best, self.worst = max(self.best, self.rate), min(self.worst, self.rate)
        unchanged = _sameness(self.trace, context, step) > SAME
        stuck = unchanged and self.rate < self.best - POOR * (self.best - self.worst)
        if not self.tilting:
            _fancy(learner.greedy, self.usual, self.whims, step, self.random)
        self.stuck_s = max(self.stuck_s + (period_s if stuck else -period_s), 0.0)
        if self.stuck_s > GIVE_UP_S:
            self.stuck_s = PATIENCE_S
        tilt = share * max(self.stuck_s - PATIENCE_S, 0.0)
        _lean(learner, self.whims, self.strengths, tilt, period_s / STRENGTH_S)
