"""Drivers that do not learn: baselines for the brain, and a demonstrator to teach it."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from sapience_ros.body.robot import Robot
from sapience_ros.brain.signals import Executed, MotorCommand, Observation, Sizes, Source
from sapience_ros.worlds.arena import Arena
from sapience_ros.worlds.simulation import Simulation, build_world

Driver = Callable[[Simulation], ArrayLike]

AVOID_WITHIN_M = 0.55


def random_driver(seed: int) -> Driver:
    """Return a driver that picks fresh random levels every tick."""
    random = np.random.default_rng(seed)
    return lambda simulation: random.uniform(-1, 1, simulation.reflex.sizes.motors)


def straight_driver(simulation: Simulation) -> ArrayLike:
    """Turn to the arena's goal and drive at it, whatever is in the way."""
    return _steer(simulation, avoiding=False)


def demonstrator(simulation: Simulation) -> ArrayLike:
    """Drive to the arena's goal, and around each pillar in the way."""
    return _steer(simulation, avoiding=True)


def _steer(simulation: Simulation, *, avoiding: bool) -> ArrayLike:
    arena = simulation.world
    assert isinstance(arena, Arena)
    place = complex(*arena.position())
    heading = complex(*arena.goal) - place
    pillars = arena.pillars @ [1, 1j] - place
    pillar = pillars[np.abs(pillars).argmin()]
    if avoiding and abs(pillar) < abs(heading):
        off_line = np.angle(heading / pillar)
        tangent = math.asin(min(AVOID_WITHIN_M / abs(pillar), 1))
        if abs(off_line) < tangent and abs(pillar) < 2 * AVOID_WITHIN_M:
            heading = pillar * np.exp(1j * math.copysign(tangent, off_line))
    bearing = math.remainder(np.angle(heading) - arena.pose[2], math.tau)
    return [np.clip(3 - 4 * abs(bearing), -1, 1), np.clip(2 * bearing, -1, 1)]


class DriverTask:
    """A driver in a built-in world, on the same fresh attempts as a brain is judged on."""

    def __init__(self, driver: Driver, robot: Robot, seed: int) -> None:
        shape = robot.shape()
        self.driver, self.sizes = driver, Sizes(shape.inputs, len(shape.motors))
        self.simulation = Simulation(robot, self.sizes, build_world(robot, seed, fresh=True))

    def tick(self) -> tuple[Observation, Executed]:
        """Run one tick, and return what was seen and done."""
        observation = self.simulation.observe()
        bid = MotorCommand(self.sizes, active=True, levels=self.driver(self.simulation))
        self.simulation.act(observation, {Source.DELIBERATE: bid})
        return observation, self.simulation.executed
