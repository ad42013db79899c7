"""What is worth remembering: the states whose having been seen predicts a later reward.

For a step from root kernel k under levels a, and each kernel j seen earlier in the episode,

    y = r - mean[k, a]                     what the present leaves unexplained
    told = mean of y for k, a, j           and `blind` the same without a; both by how recent j is
    worth[j] = the lesser of mean(y²) and mean((y - blind)²), less mean((y - told)²)

So j must bear on which choice is right. Each mean is tested on a step before it learns from it, so chance
gains nothing.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sapience_ros.brain.jit import Doubles, Ints, Longs, kernel
from sapience_ros.brain.learning.levels import option_of
from sapience_ros.brain.signals import Floats, Gate, Sizes
from sapience_ros.brain.state import Stateful

MEANS = 32_749  # a prime, for hashing
MEAN_STEPS, PRIOR_STEPS = 30, 2
MEMORY_STEPS = 2000
EXPLAINED = 0.08  # the share of y² that makes memory worth using
MATTERS = 0.015  # it must also be this share of the reward's variance
EVIDENCE_STEPS = 15  # and y² must come from about so many steps
CONTENDER = 0.3  # a kernel is stored if it has this share of the best one's worth


@kernel
def _test_and_learn(means: Floats, key: int, value: float, prior: int) -> float:
    """Return a key's mean, shrunk by `prior` steps of 0, and then move it toward `value`."""
    entry = means[key % MEANS]
    mean = entry[1] * entry[0] / (entry[0] + prior) if entry[0] else 0.0
    entry[0] = min(entry[0] + 1, MEAN_STEPS)
    entry[1] += (value - entry[1]) / entry[0]
    return float(mean)


@kernel
def _judge(
    means: Floats,
    worth: Doubles,
    surprises: Doubles,
    earlier: Ints,
    state: int,
    options: Longs,
    levels: Floats,
    reward: float,
) -> None:
    """Credit each of the `earlier` kernels for one step, and then put `state` first among them."""
    key = state + 1
    for motor in range(len(levels)):
        key = (key * 1031 + option_of(levels[motor], options[motor] or 2)) % 2_147_483_647
    left = 0.0
    if state != earlier[0]:  # while a state lasts, each step's reward gives away the next
        known = means[0, key % MEANS, 0] > 0
        left = known * (reward - _test_and_learn(means[0], key, reward, 0))
        for earlier_state in range(worth.shape[1]):
            worth[0, earlier_state] *= 1 - 1 / MEMORY_STEPS
            worth[1, earlier_state] *= 1 - 1 / MEMORY_STEPS
        for rank in range(len(earlier)):
            if earlier[rank] < 0 or not known:
                break
            seen = 4 * earlier[rank] + (rank if rank < 2 else 2 if rank < 4 else 3)
            told = _test_and_learn(means[1], key * 4099 + seen, left, PRIOR_STEPS)
            blind = _test_and_learn(means[2], state * 4099 + seen, left, PRIOR_STEPS)
            worth[0, earlier[rank]] += left**2 - (left - told) ** 2
            worth[1, earlier[rank]] += (left - blind) ** 2 - (left - told) ** 2
        surprises[0] += left**2 - surprises[0] / MEMORY_STEPS
        surprises[1] += left**4 - surprises[1] / MEMORY_STEPS
    carried = state
    for rank in range(len(earlier)):
        earlier[rank], carried = carried, earlier[rank]
        if carried == state or carried < 0:
            break


@kernel
def _needed(worth: Doubles, surprises: Doubles, rewards: Doubles, reward: float, needed: bool) -> bool:
    """Add a reward to the sums, and return whether any kernel is worth storing. It takes less to stay so."""
    for power in range(len(rewards)):
        rewards[power] += reward**power - rewards[power] / MEMORY_STEPS
    spread, best = rewards[2] - rewards[1] ** 2 / rewards[0], -np.inf
    for state in range(worth.shape[1]):
        best = max(best, min(worth[0, state], worth[1, state]))
    enough = needed or surprises[0] ** 2 > EVIDENCE_STEPS * surprises[1]
    return bool(enough and best > max(EXPLAINED * surprises[0], MATTERS * spread) / (4 if needed else 1))


class Hindsight(Stateful):
    """Gates one cell, from reward alone. The cell stays empty on a task that needs no memory."""

    saved = ("means", "worth", "surprises", "rewards", "earlier", "needed")

    def __init__(self, sizes: Sizes, options: Longs) -> None:
        self.options = options
        self.means = np.zeros((3, MEANS, 2), np.float32)
        self.worth = np.zeros((2, sizes.root))
        self.surprises = np.zeros(2)  # Σ y² and Σ y⁴
        self.rewards = np.zeros(3)  # Σ 1, Σ r and Σ r²
        self.earlier = np.full(sizes.root, -1, np.int32)
        self.needed = False

    def learn(self, state: int, levels: Floats, reward: float) -> None:
        """Take in a step from a root kernel."""
        _judge(self.means, self.worth, self.surprises, self.earlier, state, self.options, levels, reward)
        self.needed = _needed(self.worth, self.surprises, self.rewards, reward, self.needed)

    def end_episode(self) -> None:
        """Forget what has been seen."""
        self.earlier[:] = -1

    def gates(self, states: NDArray[np.integer[Any]]) -> Floats:
        """Return the gate's level at each of some root kernels."""
        stores = self.needed & (self.worth[0, states] > CONTENDER * self.worth[0].max())
        return np.where(stores, np.float32(Gate.WRITE), np.float32(Gate.READ))
