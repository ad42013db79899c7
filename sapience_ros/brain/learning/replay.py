"""A ring of the latest steps, to learn from again."""

from __future__ import annotations

import zlib
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from sapience_ros.brain.jit import Longs
from sapience_ros.brain.signals import Floats, Observation, Source
from sapience_ros.brain.state import Stateful

BREAKS, CONTINUES, TERMINATES = 0, 1, 2
FITTED_ROWS = 1000
CONTENDERS = 16
RECENT_ROWS, SHORTEST_SHARE = 2000, 1 / 3

# From the keys that some steps start and end at: their rewards, NaN if unknown, and whether they terminate.
Scorer = Callable[[Longs, Longs], tuple[Floats, NDArray[np.bool_]]]


def key_of(observation: Observation) -> int:
    """Return a name for one tick. Its number is not enough, since a run that crashes goes back."""
    return observation.tick % 2**31 << 32 | zlib.crc32(observation.sensors.tobytes())


class Replay(Stateful):
    """Row i is a state, what was done in it, and how that led to the next row."""

    saved = ("states", "actions", "rewards", "links", "taught", "lasts", "keys", "stored")

    def __init__(self, capacity: int, state_width: int, action_width: int) -> None:
        self.states = np.zeros((capacity, state_width), np.float32)
        self.actions = np.zeros((capacity, action_width), np.float32)
        self.rewards = np.zeros(capacity, np.float32)
        self.links = np.zeros(capacity, np.int8)
        self.taught = np.zeros(capacity, np.bool_)  # whether a person chose the action
        self.lasts = np.zeros(capacity, np.bool_)  # whether an episode ended in the state
        self.keys = np.zeros(capacity, np.int64)
        self.stored = 0

    @property
    def filled(self) -> int:
        """The number of rows in use."""
        return min(self.stored, len(self.links))

    def store(self, state: Floats, observation: Observation, action: Floats | None) -> int:
        """Keep a state, and the step to it from the last one unless `action` is None. Return its row."""
        row = self.stored % len(self.links)
        self.links[row], self.taught[row], self.states[row] = BREAKS, False, state
        self.lasts[row] = observation.ends_episode
        self.keys[row] = key_of(observation)
        if action is not None and self.stored:
            self.actions[row - 1], self.rewards[row - 1] = action, observation.reward
            self.taught[row - 1] = observation.source == Source.TELEOP
            self.links[row - 1] = TERMINATES if observation.terminated else CONTINUES
        self.stored += 1
        return row

    def steps(self, since: int = 0) -> Longs:
        """Return the rows that start a step, oldest first, among those stored after the first `since`."""
        stored, capacity = self.stored, len(self.links)
        count = stored - max(since, stored - capacity)
        first = (stored - count) % capacity
        older, newer = self.links[first : first + count], self.links[: max(first + count - capacity, 0)]
        return np.concatenate([first + np.flatnonzero(older != BREAKS), np.flatnonzero(newer != BREAKS)])

    def promising(self, steps: Longs, count: int, random: np.random.Generator) -> Longs:
        """Return some steps, each from the best-paying state of a few.

        A clumsy robot is seldom where it wants to be, and would otherwise never learn to stay there.
        """
        drawn = steps[random.integers(len(steps), size=(count, CONTENDERS))]
        return np.asarray(drawn[np.arange(count), self.rewards[drawn - 1].argmax(axis=1)])

    def horizon(self, longest: float) -> float:
        """Return the ticks that are worth looking ahead: a recent episode's length, within bounds.

        Beyond that, small errors in the learned reward add up until never finishing seems to pay.
        """
        count = min(self.filled, RECENT_ROWS)
        episodes = np.count_nonzero(self.lasts.take(np.arange(self.stored - count, self.stored), mode="wrap"))
        return max(min(count / episodes if episodes else longest, longest), SHORTEST_SHARE * longest, 1.0)

    def rescore(self, score: Scorer) -> bool:
        """Give the steps new rewards and endings, and drop those that get none. If most would go, refuse."""
        steps = self.steps()
        rewards, ends = score(self.keys[steps], self.keys[self.after(steps)])
        if 2 * np.count_nonzero(known := ~np.isnan(rewards)) <= len(steps):
            return False
        self.rewards[steps] = np.nan_to_num(rewards)
        self.links[steps] = np.where(known, np.where(ends, TERMINATES, CONTINUES), BREAKS)
        return True

    def after(self, rows: Longs) -> Longs:
        """Return the rows that follow some rows."""
        return (rows + 1) % len(self.links)

    def payoffs(self, rows: Longs) -> Floats:
        """Return each step's reward in one of two columns, the second if it terminated. The other is NaN."""
        ended, rewards = self.links[rows] == TERMINATES, self.rewards[rows]
        return np.column_stack([np.where(ended, np.nan, rewards), np.where(ended, rewards, np.nan)])


def spread_out(rows: Longs) -> Longs:
    """Return enough of some rows to measure scales on, evenly spaced."""
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), FITTED_ROWS)).astype(np.int64)]


def refit_due(updates: int) -> bool:
    """Whether scales should be measured again before an update: often at first, and then now and then."""
    return updates % (20 if updates < 400 else 100 if updates < 5000 else 500) == 0
