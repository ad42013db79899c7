"""The goal sensor: where a goal pose lies, as the robot sees it."""

from __future__ import annotations

import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from sapience_ros.body.names import Topic
from sapience_ros.body.sensors import Memory, Message, Sensor, SensorFaultError, yaw_of
from sapience_ros.brain.shapes import SensorShape


class Goal(Sensor):
    """The distance (m) and bearing (rad) from the odometry's pose to the newest goal pose.

    A goal that has been reached is used up, and the robot waits for the next.
    """

    type: Literal["goal"]
    odometry: Topic = Field("odom", description="The robot's pose, in the goal's frame.")
    roam_m: float | None = Field(
        None,
        gt=0,
        description="With no goal, pick one within this distance of where the robot started.",
    )

    def subscriptions(self) -> dict[str, str]:
        return {self.topic: "geometry_msgs/msg/PoseStamped", self.odometry: "nav_msgs/msg/Odometry"}

    def channels(self) -> list[str]:
        return ["distance", "bearing"]

    def shape(self) -> SensorShape:
        return SensorShape(shape=(2,), bearings=(1,))

    def heartbeat(self) -> str:
        return self.odometry

    def end_attempt(self, memory: Memory, *, succeeded: bool) -> None:
        if succeeded or self.roam_m:
            memory.pop("goal", None)

    def decode(self, topic: str, message: Message, memory: Memory) -> ArrayLike:
        frame = message.header.frame_id.lstrip("/")
        if topic == self.topic:
            memory["goal"] = complex(message.pose.position.x, message.pose.position.y), frame
        else:
            pose = message.pose.pose
            memory["robot"] = (
                complex(pose.position.x, pose.position.y),
                yaw_of(pose.orientation),
                frame,
            )
        if "robot" not in memory:
            return [math.nan, math.nan]
        place, yaw, robot_frame = memory["robot"]
        if "goal" not in memory and self.roam_m and np.isfinite(place):
            memory["goal"] = self._pick(place, self.roam_m, memory), robot_frame
        if "goal" not in memory:
            raise SensorFaultError(f"it is waiting for a goal on {self.topic}")
        goal, goal_frame = memory["goal"]
        if goal_frame and robot_frame and goal_frame != robot_frame:
            raise SensorFaultError(f"the goal is in the frame {goal_frame!r}, and must be in {robot_frame!r}")
        offset = (goal - place) * np.exp(-1j * yaw)
        return [np.abs(offset), np.angle(offset)]

    @staticmethod
    def _pick(place: complex, radius_m: float, memory: Memory) -> complex:
        """Return a random point of the disc around the start, at least half its radius from `place`."""
        home, random = (
            memory.setdefault("home", place),
            memory.setdefault("random", np.random.default_rng()),
        )
        points = home + radius_m * np.sqrt(random.random(64)) * np.exp(1j * math.tau * random.random(64))
        return complex(points[np.argmax(np.abs(points - place) > radius_m / 2)])
