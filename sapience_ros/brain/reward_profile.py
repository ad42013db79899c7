"""What kind of reward a task gives, which lets one setting serve very different tasks."""

from __future__ import annotations

import math

import numpy as np

from sapience_ros.brain.signals import Observation
from sapience_ros.brain.state import Stateful

EFFORT_EXPLAINS = 0.99
DENSE_SHARE = 0.25
REFIT_TICKS = 16
JUMPY, JUMP_TICKS = 0.3, 1000


class RewardProfile(Stateful):
    """The range of the rewards so far, and whether they tell of the world or only of effort."""

    saved = ("ongoing", "final", "moments", "changes", "last_reward", "informative", "jumps")

    def __init__(self) -> None:
        self.ongoing = np.array([math.inf, -math.inf])
        self.final = np.array([math.inf, -math.inf])
        self.moments = np.zeros((4, 4))
        self.changes = 0
        self.last_reward = 0.0
        self.informative = False
        self.jumps = 0.0

    @property
    def silent(self) -> bool:
        """Whether there is nothing to exploit yet: no episode has terminated, and effort explains all."""
        return not self.informative and bool(self.final[0] == math.inf)

    @property
    def dense(self) -> bool:
        """Whether reward tells of the world on most steps, so that a short horizon is enough."""
        return self.informative and bool(self.changes > DENSE_SHARE * self.moments[0, 0])

    @property
    def harmless(self) -> bool:
        """Whether no episode has ended on a worse reward than any that came before an ending."""
        return bool(self.final[0] >= self.ongoing[0])

    @property
    def immediate(self) -> float:
        """How far reward answers the last command, and not the state, from 0 to 1, by how much it jumps."""
        count = max(self.moments[0, 0], 1)
        variance = self.moments[3, 3] / count - (self.moments[0, 3] / count) ** 2
        return float(min(self.jumps / (JUMPY * variance), 1)) if variance > 0 else 0.0

    def bounds(self, discount: float) -> tuple[float, float]:
        """Return the lowest and highest return that the rewards so far could add up to."""
        low = float(min(self.ongoing[0] / (1 - discount), self.final[0]))
        high = float(max(self.ongoing[1] / (1 - discount), self.final[1]))
        if low > high:
            low = high = 0.0
        margin = 1e-6 * max(abs(low), abs(high)) + 1e-30
        return low - margin, high + margin

    def note(self, observation: Observation) -> None:
        """Take in one step."""
        reward = observation.reward
        seen = self.final if observation.terminated else self.ongoing
        seen[:] = min(seen[0], reward), max(seen[1], reward)
        if observation.terminated:
            return
        self.changes += int(reward != self.last_reward)
        self.jumps += ((reward - self.last_reward) ** 2 - self.jumps) / min(
            self.moments[0, 0] + 1, JUMP_TICKS
        )
        self.last_reward = reward
        effort = np.abs(observation.levels, dtype=float)
        step = np.array([1, effort.sum(), effort @ effort, reward])
        self.moments += step[:, None] * step
        if not self.informative and self.moments[0, 0] % REFIT_TICKS == 0:
            self.informative = not self._effort_explains_reward()

    def _effort_explains_reward(self) -> bool:
        moments = self.moments
        slopes = np.linalg.lstsq(moments[:3, :3], moments[:3, 3], rcond=1e-10)[0]
        unexplained = moments[3, 3] - slopes @ moments[:3, 3]
        spread = moments[3, 3] - moments[0, 3] ** 2 / moments[0, 0]
        return bool(unexplained <= (1 - EFFORT_EXPLAINS) * spread + 1e-10 * moments[3, 3])
