"""A planar arm that reaches for a target."""

from __future__ import annotations

import math
from types import SimpleNamespace as Record
from typing import ClassVar

import numpy as np

from sapience_ros.body.sensors import Message
from sapience_ros.brain.jit import Doubles
from sapience_ros.worlds.world import World

LENGTH_M = 1.0
START_SPREAD_RAD = 0.1


class Reacher(World):
    """An arm of equal links, one for each motor. It starts nearly straight.

    Targets are uniform over the disc that it can reach, and their offset from the tip is given in the
    frame of the base.
    """

    publishes: ClassVar = {
        "joint_states": "sensor_msgs/msg/JointState",
        "target_offset": "geometry_msgs/msg/Vector3",
    }
    takes = "velocity"

    def reset(self) -> None:
        self.angles = self.random.uniform(-START_SPREAD_RAD, START_SPREAD_RAD, len(self.robot.motors.axes()))
        radius, bearing = (
            LENGTH_M * math.sqrt(self.random.random()),
            self.random.uniform(0, math.tau),
        )
        self.goal = radius * np.array([math.cos(bearing), math.sin(bearing)])

    def advance(self, command: Doubles, seconds: float) -> None:
        self.angles = self.angles + command * seconds

    def readings(self) -> dict[str, Message]:
        x, y = (self.goal - self.position()).tolist()
        names = [f"joint{number}" for number in range(1, len(self.angles) + 1)]
        return {
            "joint_states": Record(name=names, position=self.angles.tolist(), velocity=[]),
            "target_offset": Record(x=x, y=y),
        }

    def position(self) -> tuple[float, float]:
        headings = np.cumsum(self.angles)
        return float(LENGTH_M * np.cos(headings).mean()), float(LENGTH_M * np.sin(headings).mean())
