"""The plan of one brain, from which each region builds itself."""

from __future__ import annotations

import math

import numpy as np

from sapience_ros.brain.learning.actions import ActionCode
from sapience_ros.brain.learning.courier import signal_sizes
from sapience_ros.brain.learning.states import StateSpace
from sapience_ros.brain.settings import Settings
from sapience_ros.brain.shapes import BodyShape
from sapience_ros.brain.signals import Floats, Observation, Sizes
from sapience_ros.brain.tree import build_tree, plan_leaves

REPLAY_TICKS, REPLAY_BYTES = 50_000, 24_000_000
FEWEST_LESSONS, MOST_LESSONS, LESSON_FLOATS = 4, 64, 8000  # a tick, for the habit
LONGEST_DELAY_S = 2.0
HORIZON_S, HORIZON_TICKS = 15.0, 150.0  # by default; the critic's errors add up with each further tick
NARROWEST, WIDEST, WIDTH_PER_ROOT = 64, 128, 28  # a hidden layer grows with the root of the body's size


class Anatomy:
    """What follows from a body's shape, the settings and a seed."""

    def __init__(self, shape: BodyShape, settings: Settings, seed: int) -> None:
        self.shape, self.settings, self.seed = shape, settings, seed
        belief, cells = settings.belief_network, settings.working_memory.cells
        self.tree = build_tree(plan_leaves(shape.sensors, belief), belief.parent_capacity)
        self.nodes = len(self.tree.first_slot) - 1
        self.slots = int(self.tree.first_slot[-1])
        self.actions = ActionCode(shape.motors)
        self.states = StateSpace(shape, cells, self.actions.width)
        width = WIDTH_PER_ROOT * math.sqrt(self.states.features + self.actions.width)
        self.hidden = min(max(32 * round(width / 32), NARROWEST), WIDEST)
        weights, scales = signal_sizes(self.states, self.actions.width, self.hidden)
        self.sizes = Sizes(
            inputs=shape.inputs,
            motors=len(shape.motors),
            cells=cells,
            slots=self.slots,
            code=self.nodes * belief.active,
            active=belief.active,
            root=int(np.diff(self.tree.first_slot)[-1]),
            taps=settings.sequential_memory.taps,
            features=self.states.features,
            action=self.actions.width,
            state=self.states.width,
            weights=weights,
            scales=scales,
            lessons=min(max(LESSON_FLOATS // self.states.width, FEWEST_LESSONS), MOST_LESSONS),
            levels=len(shape.motors) + cells,
            held=self.states.width - self.states.action.stop,
            gating=self.states.gating,
        )
        # No gradient flows through a symbol, so imagination gets the other inputs' share of the updates.
        self.smooth_share = sum(each.size for each in shape.sensors if each.kind != "symbols") / shape.inputs
        self.longest_delay = math.ceil(self.ticks(LONGEST_DELAY_S))
        self.replay_ticks = min(REPLAY_TICKS, REPLAY_BYTES // (4 * self.states.width))

    @property
    def horizon(self) -> float:
        """How many ticks ahead reward counts, at most."""
        stated_s = self.settings.serial_decision.horizon_s
        return max(self.ticks(stated_s) if stated_s else min(self.ticks(HORIZON_S), HORIZON_TICKS), 1.0)

    def capacity(self) -> tuple[object, ...]:
        """Return what two brains of one shape must share, for one to take the other's state."""
        recall = self.settings.behavior_memory
        return self.sizes, self.settings.profile, recall.places, recall.layers

    def ticks(self, seconds: float) -> float:
        """Return a time in ticks."""
        return seconds * self.shape.rate_hz

    def random(self, stream: str, count: int) -> np.random.Generator:
        """Return the random numbers for one use of a named stream. They need no state to be saved."""
        return np.random.default_rng([self.seed, int.from_bytes(stream.encode(), "big"), count])

    def action(self, observation: Observation) -> Floats:
        """Return what was done on the last tick.

        Where nobody chose, as in a stop, the levels are those that were physically sent.
        """
        return self.actions.encode(observation.levels if observation.chosen else observation.physical)
