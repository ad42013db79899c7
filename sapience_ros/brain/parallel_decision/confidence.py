"""How far to trust the habit: where it has agreed with its teacher, and whether much has changed."""

from __future__ import annotations

import math

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.jit import Longs
from sapience_ros.brain.learning.actions import ActionCode
from sapience_ros.brain.signals import Belief, Floats
from sapience_ros.brain.state import Stateful

FORGETTING, DOUBT = 0.05, 0.02  # a kernel with no more evidence than `DOUBT` is half trusted, at best
TOLERANCE, STRAY_TICKS = 0.3, 200
DOUBT_S, DOUBT_LIMIT = 5.0, 0.6
TRIFLE = 0.05  # of the usual reward
STRANGE = 3.5  # the world model's error on some feature, over its usual one


class Agreement(Stateful):
    """For each kernel of the belief tree, how well the habit has lately agreed with its teacher there.

    A miss counts for what it would cost. The teacher strays furthest from its best level where that costs
    least, so each motor's miss is measured against its usual stray. Any other option is a full miss.
    """

    saved = ("agreed", "evidence", "births", "strays")

    def __init__(self, anatomy: Anatomy, code: ActionCode) -> None:
        self.code, self.nodes = code, anatomy.nodes
        self.agreed, self.evidence, self.births = np.zeros((3, anatomy.slots), np.float32)
        self.strays = np.zeros(code.continuous, np.float32)  # mean squares

    @property
    def overall(self) -> float:
        """The mean agreement, wherever the robot has been."""
        return float(self.agreed.sum() / (self.evidence.sum() + DOUBT))

    def confidence(self, belief: Belief) -> float:
        """Return the mean agreement of some kernels, by weight. A new one has none."""
        slots, weights = belief.slots.astype(np.int64), belief.weights.clip(0, 1)
        reborn = (self.births[slots] != belief.births) & (weights > 0)
        self.forget(slots[reborn])
        self.births[slots[reborn]] = belief.births[reborn]
        return float(self.agreed[slots] / (self.evidence[slots] + DOUBT) @ weights) / self.nodes

    def between(self, own: Floats, best: Floats) -> float:
        """Return how well the habit's levels agree with its teacher's, from 0 to 1."""
        count, (own, best) = self.code.continuous, self.code.encode(np.stack([own, best]))
        cost = float((np.square(own - best)[:count] / (self.strays + TOLERANCE**2)).sum()) / max(count, 1)
        return math.exp(-cost) * np.array_equal(own[count:], best[count:])

    def note(self, slots: Longs, weights: Floats, agreement: float, strays: Floats) -> None:
        """Take in a tick's agreement at some kernels, and how far the teacher strayed on each motor."""
        self.strays += (np.square(strays[self.code.sliders]) - self.strays) / STRAY_TICKS
        slots, weights = slots[weights > 0], weights[weights > 0]
        for sums, value in ((self.agreed, agreement), (self.evidence, 1)):
            sums[slots] += weights * (np.float32(value) - np.float32(FORGETTING) * sums[slots])

    def forget(self, slots: Longs | slice) -> None:
        """Have the habit earn its confidence again at some kernels."""
        self.agreed[slots] = self.evidence[slots] = 0


class Alarm(Stateful):
    """Rings while things go worse than the teacher expects, or differently from what the model does."""

    saved = ("disappointment", "surprise", "stakes")

    def __init__(self, anatomy: Anatomy) -> None:
        self.forgetting = 1 / anatomy.ticks(DOUBT_S)
        self.disappointment = self.surprise = self.stakes = 0.0

    @property
    def disappointed(self) -> bool:
        """Whether recent surprises have been mostly bad, and no trifle."""
        return self.disappointment > max(DOUBT_LIMIT * self.surprise, TRIFLE * self.stakes)

    def rings(self, strangeness: float) -> bool:
        """Whether the teacher should drive."""
        return self.disappointed or strangeness > STRANGE

    def note(self, reward: float, dopamine: float, *, answerable: bool) -> None:
        """Take in a tick. Disappointment begins only if the habit is `answerable`, and then lasts."""
        blame = -dopamine if answerable or self.disappointed else 0.0
        self.disappointment += self.forgetting * (blame - self.disappointment)
        self.surprise += self.forgetting * (abs(dopamine) - self.surprise)
        self.stakes += self.forgetting * (abs(reward) - self.stakes)
