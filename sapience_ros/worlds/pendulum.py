"""A pendulum whose motor is too weak to lift it in one go."""

from __future__ import annotations

import math
from types import SimpleNamespace as Record
from typing import ClassVar

from sapience_ros.body.sensors import Message
from sapience_ros.brain.jit import Doubles
from sapience_ros.worlds.world import World

MASS_KG, LENGTH_M, DAMPING, GRAVITY = 0.57, 0.5, 0.1, 9.81
SUBSTEPS = 20


class Pendulum(World):
    """A point mass on a rod, at angle 0 when it hangs. Each attempt starts from near rest there."""

    publishes: ClassVar = {"joint_states": "sensor_msgs/msg/JointState"}
    takes = "effort"

    def reset(self) -> None:
        self.angle, self.speed = self.random.uniform(-0.1, 0.1), 0.0

    def advance(self, command: Doubles, seconds: float) -> None:
        for _ in range(SUBSTEPS):
            torque = (
                float(command[0]) - DAMPING * self.speed - MASS_KG * GRAVITY * LENGTH_M * math.sin(self.angle)
            )
            self.speed += torque / (MASS_KG * LENGTH_M**2) * seconds / SUBSTEPS
            self.angle += self.speed * seconds / SUBSTEPS

    def readings(self) -> dict[str, Message]:
        return {"joint_states": Record(name=["pivot"], position=[self.angle], velocity=[self.speed])}

    def position(self) -> tuple[float, float]:
        return LENGTH_M * math.sin(self.angle), -LENGTH_M * math.cos(self.angle)
