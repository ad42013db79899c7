"""The plan of one brain, from which each region builds itself."""

from __future__ import annotations

import itertools
import math

import numpy as np

from sapience_ros.brain.jit import Longs
from sapience_ros.brain.learning.levels import Heads, lay_out
from sapience_ros.brain.settings import Settings
from sapience_ros.brain.shapes import BodyShape
from sapience_ros.brain.signals import TREND_GRID, Sizes
from sapience_ros.brain.tree import build_tree, plan_leaves

REPLAY_BYTES = 48_000_000
FULL_WORK_CODE = 400  # with a longer code, less is recalled and replayed each tick
STRETCH, SHORTEST_STRETCH = 32, 4  # of replayed steps
FULL_STRETCH_CODE = 1000  # with a longer code, stretches are shorter too
TREND_INPUTS, CROSSED_INPUTS = 8, 4
LONGEST_DELAY_S = 2.0
MAX_PRODUCTS, MAX_REGRESSORS = 40, 72


def count_regressors(inputs: int, heads: Heads) -> int:
    """Return the length of the vector that the world model regresses on."""
    products = inputs * len(heads.options)
    return int(heads.first[-1]) + (products if products <= MAX_PRODUCTS else 0)


def trend_pairs(inputs: int) -> Longs:
    """Return pairs among the inputs and then their changes: each with its own, and if few, all the others."""
    own = [(index, inputs + index) for index in range(inputs)]
    every = itertools.combinations(range(2 * inputs), 2) if inputs <= CROSSED_INPUTS else ()
    return np.array(own + [pair for pair in every if pair not in own], np.int64).reshape(-1, 2)


class Anatomy:
    """What follows from a body's shape, the settings and a seed."""

    def __init__(self, shape: BodyShape, settings: Settings, seed: int) -> None:
        self.shape, self.settings, self.seed = shape, settings, seed
        belief = settings.belief_network
        leaves, self.host = plan_leaves(shape.sensors, belief)
        if count_regressors(shape.inputs, lay_out(shape.motors, 1 + shape.inputs)) > MAX_REGRESSORS:
            self.host = -1
        self.tree = build_tree(leaves, belief.parent_capacity)
        self.nodes = len(self.tree.first_slot) - 1
        self.slots = int(self.tree.first_slot[-1])
        # A model of inputs that its kernels do not see is too rough to learn values from.
        sees_all = self.host >= 0 and len(leaves[self.host].inputs) == shape.inputs
        self.trend_pairs = trend_pairs(shape.inputs if sees_all and shape.inputs <= TREND_INPUTS else 0)
        code = self.nodes * belief.active
        self.work_share = min(FULL_WORK_CODE / code, 1.0)
        self.stretch = max(int(STRETCH * min(FULL_STRETCH_CODE / code, 1.0) ** 2), SHORTEST_STRETCH)
        self.sizes = Sizes(
            inputs=shape.inputs,
            motors=len(shape.motors),
            cells=settings.working_memory.cells,
            slots=self.slots,
            code=code,
            leaf_code=len(leaves) * belief.active,
            active=belief.active,
            root=int(np.diff(self.tree.first_slot)[-1]),
            taps=settings.sequential_memory.taps,
            recalled=int(belief.recalled * self.work_share),
            imagined=belief.imagined if sees_all else 0,
            trend=4 * len(self.trend_pairs),
            tiles=TREND_GRID**2 * len(self.trend_pairs),
        )
        self.advised = self.sizes.imagined > 0 and not any(shape.motors)
        self.hindsight = settings.working_memory.hindsight and settings.working_memory.cells > 0
        self.longest_delay = math.ceil(self.ticks(LONGEST_DELAY_S))
        affordable = REPLAY_BYTES // (8 * code + 4 * shape.inputs)
        self.replay_ticks = max(min(settings.serial_decision.replay_ticks, affordable), 2)

    def capacity(self) -> tuple[object, ...]:
        """Return what two brains of one shape must share, for one to take the other's state."""
        recall = self.settings.behavior_memory
        return (
            self.sizes,
            self.replay_ticks,
            self.settings.serial_decision.dopamine,
            recall.places,
            recall.layers,
        )

    def ticks(self, seconds: float) -> float:
        """Return a time in ticks."""
        return seconds * self.shape.rate_hz
