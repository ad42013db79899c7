"""A simulated robot as a Gymnasium environment, so that any learner can try the same task."""

from __future__ import annotations

from typing import Any

import gymnasium
import numpy as np

from sapience_ros.body.reward import Outcome
from sapience_ros.body.robot import Robot
from sapience_ros.brain.signals import Floats, MotorCommand, Sizes, Source
from sapience_ros.worlds.simulation import Simulation, build_world


class RobotEnv(gymnasium.Env[Floats, Floats]):
    """The observations, levels, reward and reflex are those that the brain gets."""

    def __init__(self, robot: Robot) -> None:
        shape = robot.shape()
        self.robot = robot
        self.sizes = Sizes(shape.inputs, len(shape.motors))
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (shape.inputs,))
        self.action_space = gymnasium.spaces.Box(-1, 1, (len(shape.motors),))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        world = build_world(self.robot, int(self.np_random.integers(2**31)))
        self.simulation = Simulation(self.robot, self.sizes, world)
        self._observation = self.simulation.observe()
        return self._observation.sensors, {}

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        bid = MotorCommand(self.sizes, active=True, levels=action)
        self.simulation.act(self._observation, {Source.DELIBERATE: bid})
        self._observation = seen = self.simulation.observe()
        info = {"is_success": seen.outcome == Outcome.SUCCESS, "failed": seen.outcome == Outcome.FAILURE}
        return seen.sensors, seen.reward, bool(seen.terminated), bool(seen.truncated), info
