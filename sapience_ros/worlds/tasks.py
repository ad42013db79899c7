"""The two kinds of task that a `Brain` can be run on in one process: a simulated robot, and Gymnasium."""

from __future__ import annotations

from typing import Any, Protocol

import gymnasium

from sapience_ros.body.robot import Robot
from sapience_ros.brain.brain import Brain
from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.signals import Executed, Observation
from sapience_ros.worlds.simulation import Simulation, build_world


class Task(Protocol):
    """Something that a brain is run on."""

    def tick(self) -> tuple[Observation, Executed]:
        """Run one tick, and return what was seen and done."""


class RobotTask:
    """A brain in a built-in world."""

    def __init__(
        self, brain: Brain, robot: Robot, seed: int, *, fresh: bool = False, gazebo: bool = False
    ) -> None:
        self.brain = brain
        world = build_world(robot, seed, 0 if fresh else brain.ticks, fresh=fresh, gazebo=gazebo)
        self.simulation = Simulation(robot, brain.sizes, world)
        self.senses = self.simulation.senses

    def tick(self) -> tuple[Observation, Executed]:
        """Run one tick, and return what was seen and done."""
        observation = self.simulation.observe()
        self.simulation.act(observation, self.brain.think(observation))
        return observation, self.simulation.executed


def make_gym(name: str) -> gymnasium.Env[Any, Any]:
    """Return a registered Gymnasium environment."""
    if ":" in name:  # Gymnasium would import the part before it, and the name may come from a run's folder
        raise SapienceError(f"--gym: {name!r} is not a registered environment")
    try:
        return gymnasium.make(name)
    except gymnasium.error.Error as error:
        raise SapienceError(f"--gym: {error}") from None


class GymTask:
    """A brain in a Gymnasium environment."""

    def __init__(self, brain: Brain, env: gymnasium.Env[Any, Any], seed: int) -> None:
        self.brain, self.env = brain, env
        brain.interrupt()
        self._step: tuple[Any, float, bool, bool] = env.reset(seed=seed)[0], 0.0, False, False

    def tick(self) -> tuple[Observation, Executed]:
        """Run one tick, and return what was seen and done."""
        action = self.brain.step(*self._step)
        if any(self._step[2:]):
            self._step = self.env.reset()[0], 0.0, False, False
        else:
            sensors, reward, terminated, truncated, _ = self.env.step(action)
            self._step = sensors, float(reward), terminated, truncated
        return self.brain.signals["observation"], self.brain.signals["executed"]
