"""Sensors whose channels are a message's own numbers."""

from __future__ import annotations

import math
import re
from typing import Any, Literal

from numpy.typing import ArrayLike
from pydantic import Field

from sapience_ros.body.frames import roll_and_pitch, rotation_matrix
from sapience_ros.body.names import FieldPath, MessageType
from sapience_ros.body.sensors.base import Memory, Message, Sensor, SensorFaultError


class Imu(Sensor):
    """Turning speeds (rad/s) and accelerations (m/s²) about and along the three axes."""

    message_type = "sensor_msgs/msg/Imu"
    may_be_partial = True

    type: Literal["imu"]
    acceleration: bool = Field(True, description="Give the accelerations. On legs they are mostly jolts.")
    orientation: bool = Field(
        False, description="Also give the direction of gravity in its frame, and its roll and pitch (rad)."
    )

    def channels(self) -> list[str]:
        kinds = ["turn", *["acceleration"] * self.acceleration, *["gravity"] * self.orientation]
        return [f"{kind}.{axis}" for kind in kinds for axis in "xyz"] + ["roll", "pitch"] * self.orientation

    def decode(self, topic: str, message: Message, memory: Memory) -> ArrayLike:
        parts = (
            (message.angular_velocity, message.angular_velocity_covariance),
            (message.linear_acceleration, message.linear_acceleration_covariance),
        )[: 1 + self.acceleration]
        # A covariance that starts with -1 means that the device does not measure that part.
        values = [math.nan if spread[0] == -1 else getattr(v, axis) for v, spread in parts for axis in "xyz"]
        if not self.orientation:
            return values
        rotation = None if message.orientation_covariance[0] == -1 else rotation_matrix(message.orientation)
        if rotation is None:
            raise SensorFaultError("it gives no orientation; run a filter such as imu_filter_madgwick")
        return [*values, *-rotation[2], *roll_and_pitch(rotation)]


class Fields(Sensor):
    """Numeric fields of any message."""

    type: Literal["fields"]
    message: MessageType = Field(description="The topic's type.")
    paths: list[FieldPath] = Field(min_length=1, description="Such as `twist.linear.x` or `data[2]`.")

    @property
    def message_type(self) -> str:  # type: ignore[override]
        return self.message

    def channels(self) -> list[str]:
        return self.paths

    def decode(self, topic: str, message: Message, memory: Memory) -> ArrayLike:
        return [self._follow(path, message) for path in self.paths]

    def _follow(self, path: str, value: Any) -> float:
        try:
            for step in re.findall(r"\w+", path):
                value = value[int(step)] if step.isdigit() else getattr(value, step)
            return float(value + 0)
        except (AttributeError, IndexError, TypeError):
            raise ValueError(f"the {self.message} has no number at {path}") from None
