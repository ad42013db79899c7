"""A ring of the latest steps, to learn from again."""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sapience_ros.brain.jit import Longs
from sapience_ros.brain.learning.gating import AGE, Gating, contents, happens, held_at
from sapience_ros.brain.learning.model import WorldModel
from sapience_ros.brain.learning.states import StateSpace
from sapience_ros.brain.signals import Floats, Observation, Source
from sapience_ros.brain.state import Stateful

BREAKS, CONTINUES, TERMINATES = 0, 1, 2
FITTED_ROWS = 1000
CONTENDERS, APPRAISED = 16, 64
RECENT_ROWS, SHORTEST_SHARE = 2000, 1 / 3


class Scores(NamedTuple):
    """What some steps earn, or NaN if that is unknown, and how they end."""

    rewards: Floats
    terminated: NDArray[np.bool_]
    failed: NDArray[np.bool_]


Scorer = Callable[[Longs, Longs], Scores]  # from the keys that the steps start and end at


def key_of(observation: Observation) -> int:
    """Return a name for one tick. Its number is not enough, since a run that crashes goes back."""
    return observation.tick % 2**31 << 32 | zlib.crc32(observation.sensors.tobytes())


class Past(NamedTuple):
    """The stored steps as working memory sees them, oldest first."""

    rows: Longs
    steps: Floats
    features: slice  # of a step's columns; the action follows
    rewards: Floats
    links: NDArray[np.int8]


class Replay(Stateful):
    """Row i is a state, what was done in it, and how that led to the next row."""

    saved = (
        "states",
        "actions",
        "rewards",
        "promises",
        "links",
        "failed",
        "taught",
        "ages",
        "lasts",
        "keys",
        "gatings",
        "stored",
    )

    def __init__(self, capacity: int, space: StateSpace) -> None:
        self.space = space
        self.states = np.zeros((capacity, space.width), np.float32)
        self.actions = np.zeros((capacity, space.action.stop - space.action.start), np.float32)
        self.rewards = np.zeros(capacity, np.float32)
        self.promises = np.zeros(
            capacity, np.float32
        )  # what the world model says that reaching the state pays
        self.links = np.zeros(capacity, np.int8)
        self.failed = np.zeros(capacity, np.bool_)  # whether a step that terminates is a declared failure
        self.taught = np.zeros(capacity, np.bool_)  # whether a person chose the action
        self.ages = np.zeros(capacity, np.float32)  # the ticks since the episode began
        self.lasts = np.zeros(capacity, np.bool_)  # whether an episode ended in the state
        self.keys = np.zeros(capacity, np.int64)
        # Working memory's rule, and the one by which the stored states' cells were filled.
        self.gatings = np.zeros((2, space.gating), np.float32)
        self.gating = self.gatings[0]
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
        self.ages[row] = 0 if observation.gap or not self.stored else self.ages[row - 1] + 1
        self.promises[row] = observation.reward
        self.keys[row] = key_of(observation)
        if action is not None and self.stored:
            self.actions[row - 1], self.rewards[row - 1] = action, observation.reward
            self.taught[row - 1] = observation.source == Source.TELEOP
            self.links[row - 1] = TERMINATES if observation.terminated else CONTINUES
            self.failed[row - 1] = observation.outcome < 0
        self.stored += 1
        return row

    def steps(self, since: int = 0) -> Longs:
        """Return the rows that start a step, oldest first, among those stored after the first `since`."""
        stored, capacity = self.stored, len(self.links)
        count = stored - max(since, stored - capacity)
        first = (stored - count) % capacity
        older, newer = self.links[first : first + count], self.links[: max(first + count - capacity, 0)]
        return np.concatenate([first + np.flatnonzero(older != BREAKS), np.flatnonzero(newer != BREAKS)])

    def past(self) -> Past:
        """Return what is stored, in order."""
        rows, features = (
            np.arange(self.stored - self.filled, self.stored) % len(self.links),
            self.space.features,
        )
        steps = np.empty((len(rows), 1 + features + self.actions.shape[1]), np.float32)
        steps[:, AGE], steps[:, 1 : 1 + features] = self.ages[rows], self.states[rows, :features]
        steps[:, 1 + features :], links = self.actions[rows], self.links[rows]
        return Past(rows, steps, slice(1, 1 + features), self.rewards[rows] * (links != BREAKS), links)

    def recollect(self) -> bool:
        """Fill the stored cells anew if working memory's rule has changed, and return whether it had."""
        if np.array_equal(*self.gatings):
            return False
        self.gatings[1] = self.gating
        gating, (rows, steps, *_) = Gating(self.gatings[1]), self.past()
        cells = np.zeros((len(rows), len(gating.owners)), np.float32)
        for place, (events, depth, columns) in gating.stripes().items():
            held = held_at(np.arange(len(rows)), happens(events, steps), depth, steps)
            cells[:, gating.registers(place)] = contents(held, columns, steps)
        self.states[rows, self.space.action.stop :] = cells
        return True

    def appraise(self, model: WorldModel, turn: int) -> None:
        """Work out the promises of the newest rows, and of the others whose turn it is.

        The rewards themselves would not do. Where they are partly luck, the lucky steps would be picked.
        """
        newest = self.stored - 1 - np.arange(min(APPRAISED // 8, self.filled))
        rows = np.append(newest % len(self.links), (turn * APPRAISED + np.arange(APPRAISED)) % self.filled)
        outcomes = model.judge(self.states[rows])
        self.promises[rows] = outcomes.rewards - outcomes.bonuses

    def promising(self, steps: Longs, count: int, random: np.random.Generator) -> Longs:
        """Return some steps, each from the best-paying state of a few.

        A clumsy robot is seldom where it wants to be, and would otherwise never learn to stay there.
        """
        drawn = steps[random.integers(len(steps), size=(count, CONTENDERS))]
        return np.asarray(drawn[np.arange(count), self.promises[drawn].argmax(axis=1)])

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
        rewards, ends, failed = score(self.keys[steps], self.keys[self.after(steps)])
        if 2 * np.count_nonzero(known := ~np.isnan(rewards)) <= len(steps):
            return False
        self.rewards[steps], self.failed[steps] = np.nan_to_num(rewards), failed
        self.links[steps] = np.where(known, np.where(ends, TERMINATES, CONTINUES), BREAKS)
        return True

    def after(self, rows: Longs) -> Longs:
        """Return the rows that follow some rows."""
        return (rows + 1) % len(self.links)

    def payoffs(self, rows: Longs, longest: float) -> Floats:
        """Return each step's reward in one of two columns, the second if it terminated. The other is NaN.

        Where every tick costs, failing would be a way out. So a failure also pays the least of its last
        costs, for the whole horizon. `longest` is as for `horizon`.
        """
        ended, rewards = self.links[rows] == TERMINATES, self.rewards[rows]
        if (failed := ended & self.failed[rows]).any():
            span = math.ceil(SHORTEST_SHARE * longest)
            rewards[failed] -= self._least_cost(rows[failed], span) * self.horizon(longest)
        return np.column_stack([np.where(ended, np.nan, rewards), np.where(ended, rewards, np.nan)])

    def _least_cost(self, rows: Longs, span: int) -> Floats:
        """Return the least that one of an episode's `span` steps before each row cost, or 0 if one paid."""
        back = np.arange(1, span + 1)
        before = (rows[:, None] - back) % len(self.links)
        counted = (back <= self.ages[rows, None]) & (self.links[before] == CONTINUES)
        best = self.rewards[before].max(axis=1, where=counted, initial=-np.inf)
        return np.where(counted.any(axis=1), -best.clip(max=0), 0)


def spread_out(rows: Longs) -> Longs:
    """Return enough of some rows to measure scales on, evenly spaced."""
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), FITTED_ROWS)).astype(np.int64)]


def refit_due(updates: int) -> bool:
    """Whether scales should be measured again before an update: often at first, and then now and then."""
    return updates % (20 if updates < 400 else 100 if updates < 5000 else 500) == 0
