"""The joint sensor."""

from __future__ import annotations

import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from sapience_ros.body.sensors import Memory, Message, Sensor, stamp_s
from sapience_ros.brain.errors import nearest


class JointState(Sensor):
    """Joints by name, merged from any number of publishers. A continuous one gives cosine and sine."""

    message_type = "sensor_msgs/msg/JointState"

    type: Literal["joint_state"]
    joints: list[str] = Field(min_length=1, description="The joints to read.")
    continuous: list[str] = Field([], description="Those of them that turn without end.")
    velocity: bool = Field(False, description="Also give velocities, derived where they are missing.")

    @model_validator(mode="after")
    def _continuous_are_read(self) -> JointState:
        for joint in self.continuous:
            if joint not in self.joints:
                raise ValueError(f"continuous: {joint!r} is not in joints; {nearest(joint, self.joints)}")
        return self

    def channels(self) -> list[str]:
        return [f"{joint}.{part}" for joint in self.joints for part in self._parts(joint)]

    def decode(self, topic: str, message: Message, memory: Memory) -> ArrayLike:
        if len(message.position) != len(message.name):
            raise ValueError("it has not one position for each name")
        now_s = stamp_s(message)
        for index, joint in enumerate(message.name):
            if joint in self.joints:
                position = message.position[index]
                speed = message.velocity[index] if index < len(message.velocity) else math.nan
                before = memory.get(joint)
                if not math.isfinite(speed) and before and now_s > before["stamp_s"]:
                    moved = position - before["position"]
                    if joint in self.continuous:
                        moved = (moved + math.pi) % math.tau - math.pi
                    speed = moved / (now_s - before["stamp_s"])
                memory[joint] = {
                    "position": position,
                    "cos": np.cos(position),
                    "sin": np.sin(position),
                    "velocity": speed,
                    "stamp_s": now_s,
                }
        newest_s = max((state["stamp_s"] for state in memory.values()), default=0.0)
        for joint in self.joints:
            if joint not in memory or newest_s - memory[joint]["stamp_s"] > (self.timeout_s or math.inf):
                raise ValueError(f"nothing arrives for the joint {joint!r}")
        return [memory[joint][part] for joint in self.joints for part in self._parts(joint)]

    def _parts(self, joint: str) -> list[str]:
        angle = ["cos", "sin"] if joint in self.continuous else ["position"]
        return [*angle, "velocity"] if self.velocity else angle
