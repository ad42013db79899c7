"""The built-in worlds' tasks and topics, with Gazebo's physics and lidar."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from sapience_ros.body.robot import Robot
from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.jit import Doubles
from sapience_ros.worlds.arena import ROBOT_RADIUS_M, Arena
from sapience_ros.worlds.gazebo.client import Gazebo
from sapience_ros.worlds.pendulum import Pendulum
from sapience_ros.worlds.world import World

WHEEL_RADIUS_M, TRACK_M = 0.033, 0.16
TOUCH_M = 0.002


class InGazebo(World):
    """A world that Gazebo moves."""

    @cached_property
    def gazebo(self) -> Gazebo:
        """The server. Its lidar scans once a tick."""
        assert self.robot.simulator
        return Gazebo(self.robot.simulator.world, 1 / self.robot.rate_hz, self.mount)

    def show(self) -> None:
        self.gazebo.show()


class GazeboArena(Arena, InGazebo):
    """The odometry is the true pose, so that it survives a teleport. The bumper is judged from that."""

    @classmethod
    def require_fit(cls, robot: Robot, name: str) -> None:
        super().require_fit(robot, name)
        if getattr(robot.motors, "sideways", None):
            raise SapienceError("motors.sideways: the base in Gazebo has two wheels, and cannot slide")

    def reset(self) -> None:
        super().reset()
        self._settle(robot=[*self.pose, 0])

    def next_attempt(self) -> None:
        super().next_attempt()
        self._settle()

    def advance(self, command: Doubles, seconds: float) -> None:
        left, right = (command[0] + command[1] * np.array([-0.5, 0.5]) * TRACK_M) / WHEEL_RADIUS_M
        self.gazebo.run(seconds, speeds={"left": left, "right": right})
        before, self.pose = self.pose, np.array(self.gazebo.state["pose"])
        moved = complex(*(self.pose - before)[:2]) * np.exp(-1j * before[2])
        self.speeds = np.array([moved.real, math.remainder(self.pose[2] - before[2], math.tau)]) / seconds
        self.contact |= self.clearance(self.pose[:2]) < ROBOT_RADIUS_M + TOUCH_M

    def ranges(self) -> Doubles:
        return np.array(self.gazebo.state["scan"]["ranges"])

    def _settle(self, **places: list[float]) -> None:
        self.gazebo.settle(places={"goal": [*self.goal, 0, 0], **places}, speeds={"left": 0, "right": 0})
        self.pose = np.array(self.gazebo.state["pose"])


class GazeboPendulum(Pendulum, InGazebo):
    """The joint's own limit holds the torque to 1.5 N m."""

    def reset(self) -> None:
        super().reset()
        self.gazebo.settle(angles={"pivot": self.angle}, efforts={"pivot": 0})
        self.angle, self.speed = self.gazebo.state["joints"]["pivot"]

    def advance(self, command: Doubles, seconds: float) -> None:
        self.gazebo.run(seconds, efforts={"pivot": float(command[0])})
        self.angle, self.speed = self.gazebo.state["joints"]["pivot"]


GAZEBO_WORLDS: dict[str, type[World]] = {"arena": GazeboArena, "pendulum": GazeboPendulum}
