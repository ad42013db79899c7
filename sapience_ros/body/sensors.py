"""Sensor codecs: each kind's keys in the robot file, and how its messages become numbers.

Messages are read by attribute, so those of rclpy, of bags and of the built-in simulators all work. A
channel whose value is unknown is NaN. A message that cannot be used raises `ValueError`.
"""

from __future__ import annotations

import math
import re
from abc import abstractmethod
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from sapience_ros.body.mount import Mount
from sapience_ros.body.names import FieldPath, MessageType, Topic
from sapience_ros.brain.jit import Doubles
from sapience_ros.brain.shapes import SensorShape, Strict

Message = Any
Memory = dict[str, Any]

NEAREST_M = 0.05


class SensorFaultError(ValueError):
    """A message that shows the sensor itself to be at fault."""


class Sensor(Strict):
    """What every kind of sensor has."""

    message_type: ClassVar[str]

    topic: Topic = Field(description="Where its messages arrive.")
    hidden: bool = Field(False, description="Use it for reward only, and keep it from the brain.")
    timeout_s: float | None = Field(
        0.35,
        gt=0,
        description="Silence for this long stops the robot. `null` for a topic of rare events.",
    )

    def subscriptions(self) -> dict[str, str]:
        """Return the message type of each topic that it reads."""
        return {self.topic: self.message_type}

    @abstractmethod
    def channels(self) -> list[str]:
        """Return the name of each number that it gives."""

    @abstractmethod
    def decode(self, topic: str, message: Message, memory: Memory) -> ArrayLike:
        """Return every channel's value. `memory` is kept from one message to the next."""

    def shape(self) -> SensorShape:
        """Return how the channels relate to each other."""
        return SensorShape(shape=(len(self.channels()),))

    def heartbeat(self) -> str:
        """Return the topic that must keep arriving."""
        return self.topic

    def end_attempt(self, memory: Memory, *, succeeded: bool) -> None:
        """Forget whatever belonged to the attempt that is over."""


def stamp_s(message: Message) -> float:
    """Return the time in a message's header, or 0 if it has none."""
    stamp = getattr(getattr(message, "header", None), "stamp", None)
    return float(stamp.sec + stamp.nanosec * 1e-9) if stamp else 0.0


def yaw_of(q: Message) -> float:
    """Return the heading of a quaternion."""
    return math.atan2(2 * (q.w * q.z + q.x * q.y), 1 - 2 * (q.y * q.y + q.z * q.z))


def distances(ranges: ArrayLike, least: float, most: float) -> Doubles:
    """Read ranges by REP 117: NaN and 0 are unknown, and beyond `most` is infinitely far.

    Negative infinity, or a positive reading under `least`, is as near as the sensor can tell.
    """
    values = np.asarray(ranges, np.float64)
    known = (values > 0) | (values == -np.inf)
    return np.where(known, np.where(values > most, np.inf, np.fmax(values, least)), np.nan)


def scan_points(scan: Message) -> tuple[Doubles, Doubles]:
    """Return the angle and range of each beam that says something."""
    ranges = distances(scan.ranges, scan.range_min, scan.range_max)
    if not ranges.size or not math.isfinite(scan.angle_min + scan.angle_increment):
        raise ValueError("the scan has no beams, or no angles")
    known = np.flatnonzero(~np.isnan(ranges))
    return scan.angle_min + scan.angle_increment * known, ranges[known]


class LaserScan(Sensor):
    """The nearness (1/m) of the closest return in each sector, anticlockwise from the scan's zero."""

    message_type = "sensor_msgs/msg/LaserScan"

    type: Literal["laser_scan"]
    sectors: int = Field(16, ge=1, le=4096, description="Equal sectors of the full circle.")
    mount: Mount | None = Field(None, description="Where the lidar sits. By default, where TF says.")

    def channels(self) -> list[str]:
        return [str(sector) for sector in range(self.sectors)]

    def shape(self) -> SensorShape:
        return SensorShape(kind="ring", shape=(self.sectors,))

    def decode(self, topic: str, message: Message, memory: Memory) -> ArrayLike:
        angles, ranges = scan_points(message)
        if not (ranges > message.range_min).any():
            raise SensorFaultError("it is blind: every ray reads the minimum, or nothing")
        sectors = (angles % math.tau * (self.sectors / math.tau)).astype(int) % self.sectors
        nearness = np.full(self.sectors, -1.0)
        np.maximum.at(nearness, sectors, 1 / np.maximum(ranges, NEAREST_M))
        return np.where(nearness < 0, np.nan, nearness)


class Range(Sensor):
    """The nearness (1/m) of what one ranger sees."""

    message_type = "sensor_msgs/msg/Range"

    type: Literal["range"]

    def channels(self) -> list[str]:
        return ["nearness"]

    def decode(self, topic: str, message: Message, memory: Memory) -> ArrayLike:
        return 1 / np.maximum(distances([message.range], message.min_range, message.max_range), NEAREST_M)


class Imu(Sensor):
    """Turning speeds (rad/s) and accelerations (m/s²) about and along the three axes."""

    message_type = "sensor_msgs/msg/Imu"

    type: Literal["imu"]

    def channels(self) -> list[str]:
        return [f"{kind}.{axis}" for kind in ("turn", "acceleration") for axis in "xyz"]

    def decode(self, topic: str, message: Message, memory: Memory) -> ArrayLike:
        parts = (
            (message.angular_velocity, message.angular_velocity_covariance),
            (message.linear_acceleration, message.linear_acceleration_covariance),
        )
        # A covariance that starts with -1 means that the device does not measure that part.
        return [math.nan if spread[0] == -1 else getattr(v, axis) for v, spread in parts for axis in "xyz"]


class Odometry(Sensor):
    """The base's forward (m/s) and turning (rad/s) speed."""

    message_type = "nav_msgs/msg/Odometry"

    type: Literal["odometry"]
    pose: bool = Field(False, description="Also give x, y and the heading's cosine and sine.")

    def channels(self) -> list[str]:
        return ["linear", "angular", *(("x", "y", "cos", "sin") if self.pose else ())]

    def decode(self, topic: str, message: Message, memory: Memory) -> ArrayLike:
        twist, pose = message.twist.twist, message.pose.pose
        yaw = yaw_of(pose.orientation)
        values = (
            twist.linear.x,
            twist.angular.z,
            pose.position.x,
            pose.position.y,
            np.cos(yaw),
            np.sin(yaw),
        )
        return values[: len(self.channels())]


class Fields(Sensor):
    """Numeric fields of any message."""

    type: Literal["fields"]
    message: MessageType = Field(description="The topic's type.")
    paths: list[FieldPath] = Field(min_length=1, description="Such as `twist.linear.x` or `data[2]`.")

    def subscriptions(self) -> dict[str, str]:
        return {self.topic: self.message}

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
