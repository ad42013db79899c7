"""What kind of reward a task gives, which lets one setting serve very different tasks."""

from __future__ import annotations

import math

import numpy as np

from sapience_ros.brain.jit import Doubles, kernel
from sapience_ros.brain.signals import Floats, Observation
from sapience_ros.brain.state import Stateful

EFFORT_EXPLAINS = 0.99
DENSE_SHARE = 0.25
REFIT_TICKS = 16
JUMPY, JUMP_TICKS = 0.3, 1000


@kernel
def _accumulate(moments: Doubles, levels: Floats, reward: float) -> None:
    """Add the outer product of (1, Σ |level|, Σ level², reward)."""
    effort = squares = 0.0
    for level in levels:
        effort += abs(level)
        squares += np.float64(level) ** 2
    step = 1.0, effort, squares, reward
    for row in range(len(step)):
        for column in range(len(step)):
            moments[row, column] += step[row] * step[column]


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
        return not self.informative and self.final.item(0) == math.inf

    @property
    def dense(self) -> bool:
        """Whether reward tells of the world on most steps, so that a short horizon is enough."""
        return self.informative and self.changes > DENSE_SHARE * self.moments.item(0)

    @property
    def harmless(self) -> bool:
        """Whether no episode has ended on a worse reward than any that came before an ending."""
        return bool(self.final.item(0) >= self.ongoing.item(0))

    @property
    def immediate(self) -> float:
        """How far reward answers the last command, and not the state, from 0 to 1, by how much it jumps."""
        count = max(self.moments.item(0), 1)
        variance = self.moments.item(3, 3) / count - (self.moments.item(0, 3) / count) ** 2
        return float(min(self.jumps / (JUMPY * variance), 1)) if variance > 0 else 0.0

    def bounds(self, discount: float) -> tuple[float, float]:
        """Return the lowest and highest return that the rewards so far could add up to."""
        low = min(self.ongoing.item(0) / (1 - discount), self.final.item(0))
        high = max(self.ongoing.item(1) / (1 - discount), self.final.item(1))
        if low > high:
            low = high = 0.0
        margin = 1e-6 * max(abs(low), abs(high)) + 1e-30
        return low - margin, high + margin

    def note(self, observation: Observation) -> None:
        """Take in one step."""
        reward, count = observation.reward, self.moments.item(0) + 1
        seen = self.final if observation.terminated else self.ongoing
        seen[0], seen[1] = min(seen.item(0), reward), max(seen.item(1), reward)
        if observation.terminated:
            return
        self.changes += int(reward != self.last_reward)
        self.jumps += ((reward - self.last_reward) ** 2 - self.jumps) / min(count, JUMP_TICKS)
        self.last_reward = reward
        _accumulate(self.moments, observation.levels, reward)
        if not self.informative and count % REFIT_TICKS == 0:
            self.informative = not self._effort_explains_reward()

    def _effort_explains_reward(self) -> bool:
        moments = self.moments
        slopes = np.linalg.lstsq(moments[:3, :3], moments[:3, 3], rcond=1e-10)[0]
        unexplained = moments[3, 3] - slopes @ moments[:3, 3]
        spread = moments[3, 3] - moments[0, 3] ** 2 / moments[0, 0]
        return bool(unexplained <= (1 - EFFORT_EXPLAINS) * spread + 1e-10 * moments[3, 3])
