"""Reward as progress, and the levels that would make the most of it.

With many motors, which levels pay depends on the whole posture and the goal at once, and no sum of small
kernels can say that. It splits into two things that can be learned: what each motor does to the inputs,
which is the world model's B, and what a change of the inputs pays,

    r ≈ G(x) · Δx        G_i(x) = Σ weight × slope, over the kernels of the small leaves that see input i

The best levels a then follow by Frank and Wolfe's method: a moves toward sign(Bᵀ G(x + B a)), in shrinking
steps. That looks one tick ahead, so it is only advice to the serial decision maker.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.belief_network import world_model
from sapience_ros.brain.belief_network.imagination import Imagination
from sapience_ros.brain.belief_network.kernels import Code
from sapience_ros.brain.belief_network.passes import Encoder, encode_node, encode_nodes
from sapience_ros.brain.belief_network.recollection import Recollection
from sapience_ros.brain.belief_network.world_model import Models, Scratch
from sapience_ros.brain.jit import RandomState, kernel, random_state, uniform
from sapience_ros.brain.learning.levels import Heads
from sapience_ros.brain.learning.scales import OUTLIER
from sapience_ros.brain.signals import Floats, Foresight, Observation
from sapience_ros.brain.state import Stateful

SMALL_LEAF = 2  # inputs
RATE, REPLAYED = 0.3, 4
MEMORY_TICKS = 300
TRUSTED = 0.3  # its squared error, beside that of expecting the last reward or the mean one
PROVEN = 0.15  # the share of its memory that must have filled
ITERATIONS = 8
CORRECTING, KEPT = 0.8, 0.97


class Field(NamedTuple):
    """G, and its buffers."""

    slopes: Floats  # (slots of the small leaves, SMALL_LEAF): reward for a standard deviation of change
    leaves: int  # the small leaves come first in the tree
    point: Floats
    gradient: Floats
    effects: Floats  # (motors, inputs): Bᵀ
    correction: Floats  # what the last few steps have shown it to lack


@kernel
def _evaluate(field: Field, encoder: Encoder, code: Code) -> None:
    """Write G at `field.point` into `field.gradient`, and leave the small leaves' codes in `code`."""
    tree = encoder.tree
    field.gradient[:] = 0
    encode_nodes(encoder, code, np.int64(0), field.leaves, field.point)
    for leaf in range(field.leaves):
        for side, index in enumerate(tree.inputs[tree.first_input[leaf] : tree.first_input[leaf + 1]]):
            for rank in range(code.slots.shape[1]):
                slope = field.slopes[code.slots[leaf, rank], side]
                field.gradient[index] += code.weights[leaf, rank] * slope * encoder.gains[index]


@kernel
def _fit(field: Field, encoder: Encoder, code: Code, before: Floats, after: Floats, reward: float) -> float:
    """Take one normalised step toward a reward, and return the error before it."""
    tree = encoder.tree
    for index in range(len(before)):
        field.point[index] = (before[index] + after[index]) / 2
    _evaluate(field, encoder, code)
    error, energy = reward, 1e-3
    for index in range(len(before)):
        error -= field.gradient[index] * (after[index] - before[index])
    for learning in (False, True):
        for leaf in range(field.leaves):
            for side, index in enumerate(tree.inputs[tree.first_input[leaf] : tree.first_input[leaf + 1]]):
                for rank in range(code.slots.shape[1]):
                    feature = code.weights[leaf, rank] * (after[index] - before[index]) * encoder.gains[index]
                    if learning:
                        field.slopes[code.slots[leaf, rank], side] += RATE * error * feature / energy
                    else:
                        energy += feature * feature
    return error


@kernel
def _learn(
    field: Field,
    encoder: Encoder,
    code: Code,
    inputs: Floats,
    rewards: Floats,
    linked: NDArray[np.bool_],
    row: int,
    random: RandomState,
) -> float:
    """Fit the step that led to `row`, and then a few old ones. Return the first one's error."""
    error = _fit(field, encoder, code, inputs[row - 1], inputs[row], rewards[row])
    for _ in range(REPLAYED):
        old = int(uniform(random) * len(linked))
        if linked[old]:
            _fit(field, encoder, code, inputs[old - 1], inputs[old], rewards[old])
    return error


@kernel
def _advise(
    field: Field,
    encoder: Encoder,
    code: Code,
    host: int,
    models: Models,
    scratch: Scratch,
    heads: Heads,
    values: Floats,
    levels: Floats,
    stakes: Floats,
) -> None:
    """Find the best `levels`, and the mean of |Bᵀ G| on the way there. Both are 0 on entry."""
    encode_node(encoder, code, host, values)
    for motor in range(len(levels)):
        for index in range(len(values)):
            field.effects[motor, index] = field.correction[motor, index]
        for level in (-1.0, 1.0):
            levels[motor] = level
            world_model.predict(
                models, scratch, heads, code, host, encoder.tree.first_slot[host], values, levels
            )
            for index in range(len(values)):
                field.effects[motor, index] += level / 2 * scratch.outputs[index]
        levels[motor] = 0
    for iteration in range(ITERATIONS):
        for index in range(len(values)):
            field.point[index] = values[index]
            for motor in range(len(levels)):
                field.point[index] += levels[motor] * field.effects[motor, index]
        _evaluate(field, encoder, code)
        for motor in range(len(levels)):
            slope = 0.0
            for index in range(len(values)):
                slope += field.effects[motor, index] * field.gradient[index]
            levels[motor] += (np.sign(slope) - levels[motor]) / (iteration + 2)
            stakes[motor] += abs(slope) / ITERATIONS


class Progress(Stateful):
    """Silent unless it foretells a reward much better than a simple guess does."""

    saved = ("slopes", "rewards", "linked", "record", "random", "correction", "before", "mending")

    def __init__(self, anatomy: Anatomy, imagination: Imagination) -> None:
        tree, sizes = anatomy.tree, anatomy.sizes
        leaves = int((np.diff(tree.first_input) <= SMALL_LEAF).sum())
        self.imagination = imagination
        self.slopes = np.zeros((tree.first_slot[leaves], SMALL_LEAF), np.float32)
        point, gradient = np.zeros((2, sizes.inputs), np.float32)
        effects, self.correction = np.zeros((2, sizes.motors, sizes.inputs), np.float32)
        self.before = np.zeros(sizes.inputs, np.float32)
        self.mending = False
        self._next_tick: int | None = None  # unknown after a load
        self.field = Field(self.slopes, leaves, point, gradient, effects, self.correction)
        self.rewards = np.zeros(anatomy.replay_ticks, np.float32)  # of the step to each recollection
        self.linked = np.zeros(anatomy.replay_ticks, np.bool_)  # whether there was such a step
        self.record = np.zeros(5)  # recent means of 1, r, r², the square of r's jump, and of the error
        self.random = random_state(anatomy.seed, "progress")

    @property
    def trusted(self) -> bool:
        """Whether the reward has shown itself to be progress."""
        weight, mean, square, jump, error = self.record.tolist()
        return bool(weight > PROVEN and error < TRUSTED * min(jump, square - mean**2 / weight))

    def learn(self, observation: Observation, recollection: Recollection, *, follows: bool) -> None:
        """Take in the tick that `recollection` has just stored. An ending's reward is not progress."""
        rewards, row = self.rewards, observation.tick % len(self.rewards)
        self.linked[row] = self.linked[(row + 1) % len(rewards)] = False
        change = observation.sensors - recollection.inputs[row - 1]
        if not follows or observation.terminated or math.isnan(change.sum()):
            return
        rewards[row] = reward = observation.reward
        self.linked[row] = True
        world, linked = self.imagination, self.linked[: recollection.filled]
        error = _learn(
            self.field, world.encoder, world.code, recollection.inputs, rewards, linked, row, self.random
        )
        if self.trusted:  # a sensor's glitch must not cost minutes of trust
            error = min(abs(error), OUTLIER * math.sqrt(self.record[2]))
        if self.linked[row - 1]:
            jump = reward - rewards.item(row - 1)
            self.record += ((1, reward, reward**2, jump**2, error**2) - self.record) / MEMORY_TICKS

    def forget_rewards(self) -> None:
        """Fall silent until it has proved itself on new steps."""
        self.linked[:], self.record[:], self.slopes[:] = False, 0, 0

    def correct(self, landed: Observation) -> None:
        """Mend B from the step just taken, by Broyden's rule.

        Where B is wrong, the advice would swing to and fro for ever. The correction fades within seconds,
        and is no part of learning, so a frozen brain makes it too.
        """
        follows = self.mending and self._next_tick in (None, landed.tick) and not landed.gap
        self.mending, self._next_tick = False, landed.tick + 1
        if not self.trusted:
            return
        levels = landed.physical
        missed = landed.sensors - self.imagination.predict(self.before, levels) - levels @ self.correction
        if follows and np.abs(missed * self.imagination.encoder.gains).max() < OUTLIER:
            step = CORRECTING / (1 + levels @ levels) * np.outer(levels, missed)
            self.correction[:] = KEPT * self.correction + step
        else:
            self.correction[:] = 0
        self.mending = not (landed.stale or math.isnan(landed.sensors.sum()))
        self.before[:] = np.nan_to_num(landed.sensors)

    def advise(self, values: Floats, out: Foresight) -> None:
        """Fill the advice of `out`, for a command that will land on the inputs `values`."""
        if self.trusted and np.isfinite(values).all():
            world = self.imagination
            _advise(
                self.field, world.encoder, world.code, world.host, world.models, world.scratch, world.heads,
                values, out.advice, out.stakes,
            )  # fmt: skip
