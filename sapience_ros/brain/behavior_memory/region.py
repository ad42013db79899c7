"""Behaviour memory: going back to a place or pose with no reward, after Ogma's UBL (2019)."""

from __future__ import annotations

import math
from enum import IntEnum

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.behavior_memory.goals import BEST, Goals
from sapience_ros.brain.behavior_memory.layers import Layer
from sapience_ros.brain.behavior_memory.pursuit import approach, learn_effects
from sapience_ros.brain.behavior_memory.search import charge
from sapience_ros.brain.behavior_memory.whereabouts import Whereabouts
from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.jit import random_state
from sapience_ros.brain.learning.levels import random_level
from sapience_ros.brain.priority import HALT
from sapience_ros.brain.region import Region
from sapience_ros.brain.signals import Floats, MotorCommand, Observation, Source

SETTLE_S, WANDER_S, DETOUR_S = 0.5, 0.5, 3.0
THERE = 0.01  # in squared radii
PAY_STEPS = 20
RECENT = 0.6


class Status(IntEnum):
    """How the pursuit of a goal stands."""

    IDLE = 0
    PURSUING = 1
    ARRIVED = 2
    GAVE_UP = 3


class BehaviorMemory(Region):
    """Learns routes from whoever drives. Given a goal, it drives there and then holds the robot still."""

    saved = (
        "last_tick", "random", "whereabouts", "layer", "effects", "pay", "paid_best", "goals", "goal",
        "status", "fatigue", "tolls", "pursued", "first_far", "least_far", "waited", "levels", "driven",
    )  # fmt: skip

    def __init__(self, anatomy: Anatomy) -> None:
        super().__init__(anatomy)
        self.random = random_state(anatomy.seed, "behavior_memory")
        self.whereabouts = Whereabouts(anatomy)
        inputs, motors = len(self.whereabouts.gains), self.sizes.motors
        outputs = 2 if self.whereabouts.compass else motors  # a direction, or levels
        self.layer = Layer(anatomy, self.whereabouts)
        coarse = len(self.layer.top.places.gaps)
        self.effects = np.zeros((coarse, 1 + motors, inputs), np.float32)
        self.pay = np.zeros(coarse, np.float32)
        self.goals = Goals(len(self.whereabouts.watched))
        self.goal = np.zeros(len(self.whereabouts.watched), np.float32)
        self.paid_best = np.zeros((coarse, len(self.goal)), np.float32)
        self.status = int(Status.IDLE)
        self.fatigue = self.layer.new_fatigue()
        self.tolls = np.zeros(len(self.fatigue), np.float32)
        self.pursued = self.waited = 0
        self.first_far = self.least_far = 0.0
        self.levels, self.driven = np.zeros(motors, np.float32), np.zeros(outputs, np.float32)
        self._change: Floats | None = None

    def view(self, sensors: Floats) -> Floats:
        """Return the goal for a whole observation."""
        if not np.isfinite(goal := sensors[self.whereabouts.watched]).any():
            raise SapienceError("a goal needs an observation with some known input")
        return goal

    def named(self, name: str) -> Floats:
        """Return a recorded goal, or for `BEST` the top layer's place that has paid most."""
        if name != BEST:
            return self.goals.recall(name)
        pay = self.pay[: self.layer.top.places.used[0]]
        if not pay.size or pay.max() == pay.min():
            raise SapienceError("no place has paid better than another yet")
        return np.array(self.paid_best[pay.argmax()])

    def set_goal(self, goal: Floats | None) -> None:
        """Start to pursue a goal, or with None let the other regions drive again."""
        self.status = int(Status.IDLE if goal is None else Status.PURSUING)
        if goal is not None:
            self.goal[:] = goal
        self.fatigue[:] = self.tolls[:] = 0
        self.pursued = self.waited = 0

    def pursue(self, observation: Observation) -> MotorCommand:
        """Bid for the motors if there is a goal. The confidence is the share of the way that is done."""
        linked = observation.tick == self.last_tick + 1
        linked &= not observation.gap or observation.source == Source.RECOVERY
        sound = not (observation.fault or observation.stale)
        self.last_tick = observation.tick if sound and not observation.ends_episode else -2
        self._change = self.whereabouts.follow(
            observation.sensors,
            observation.physical,
            linked=linked and sound,
            learning=bool(observation.learning),
        )
        may_move = observation.armed and not observation.fault and not observation.ends_episode
        if self.status == Status.PURSUING and may_move:
            self._steer(observation.sensors)
        if self.status == Status.IDLE:
            return MotorCommand(self.sizes)
        progress = 1 - self.least_far / self.first_far if self.pursued else 0
        return MotorCommand(
            self.sizes,
            active=1 if self.status == Status.PURSUING and may_move else HALT,
            confidence=1 if self.status == Status.ARRIVED else progress,
            levels=self.levels,
        )

    def learn(self, observation: Observation) -> None:
        """Pair the last few places with this one. A reflex's moves teach as well as anyone's."""
        where, change, levels = self.whereabouts, self._change, observation.physical
        if change is None:
            self.layer.restart()
            self.driven[:] = 0
            if not observation.learning or observation.fault:
                return
        if where.compass:
            if not where.compass.going(levels):
                return
            levels = np.array([math.cos(where.opening), -math.sin(where.opening)], np.float32)
        self.driven += (levels - self.driven) * (1 if where.exact else RECENT)
        still = change is not None and not np.count_nonzero(change)
        self.layer.learn(where.values, where.gains, self.driven, still=still)
        if change is not None:
            place = self.layer.top.locate(where.values, where.gains)
            learn_effects(self.effects[place], observation.physical, change)
            if observation.reward >= self.pay[place] or not np.count_nonzero(self.paid_best[place]):
                self.paid_best[place] = observation.sensors[where.watched]
            self.pay[place] += (observation.reward - self.pay[place]) / PAY_STEPS

    def _steer(self, sensors: Floats) -> None:
        where, layer = self.whereabouts, self.layer
        goal = where.of_goal(self.goal)
        offset = np.nan_to_num(goal - where.values)
        radii = float(np.square(offset * where.gains).sum() / layer.places.radius[0])
        target, cost = layer.aim(where.values, goal, where.gains, self.pursued)
        near = where.gains.any() and (radii < 1 or (cost == 0 and radii < 4))
        far = radii / 4 if near else 1.0 + cost
        if not self.pursued:
            self.first_far = self.least_far = max(far, 1e-9)
        self.pursued += 1
        self.waited = 0 if far < 0.95 * self.least_far or far <= self.least_far - 1 else self.waited + 1
        self.least_far = min(self.least_far, far)
        settled = radii < THERE or self.waited > self.anatomy.ticks(SETTLE_S)
        detour = self.waited // math.ceil(self.anatomy.ticks(DETOUR_S))
        if near and (settled or where.exact or where.compass):
            self.status = int(Status.ARRIVED)
        elif self.waited > self.anatomy.ticks(self.anatomy.settings.behavior_memory.patience_s):
            self.status = int(Status.GAVE_UP)
        elif near or (detour % 2 and not where.exact and not where.compass):  # stuck: try the straight way
            approach(
                self.effects[layer.top.locate(where.values, where.gains)], offset, where.gains, self.levels
            )
        elif where.compass and (way := self._way(target, stuck=detour > 0)) is not None:
            where.compass.steer(way + where.opening, sensors[where.watched[where.plain :]], self.levels)
        elif where.compass or not layer.move(target, self.fatigue, self.levels):
            self._wander()

    def _way(self, target: int, *, stuck: bool) -> float | None:
        """Return the direction to take. Once stuck it searches, and then new ground counts as progress."""
        searching = stuck or self.tolls.any()
        fresh = searching and charge(self.tolls, self.layer.further(), 1 / self.anatomy.shape.rate_hz)
        way = self.layer.way(target, self.tolls)
        if fresh and way is not None:
            self.waited = 0
        return way

    def _wander(self) -> None:
        """With no route known from here, move about until there is one."""
        if self.layer.exact or self.pursued % math.ceil(self.anatomy.ticks(WANDER_S)) == 0:
            self.levels[:] = [random_level(options, self.random) for options in self.anatomy.shape.motors]
