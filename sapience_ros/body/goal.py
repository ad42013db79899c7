"""The goal sensor: where a goal pose lies, as the robot sees it."""

from __future__ import annotations

import cmath
import math
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from sapience_ros.body.names import Topic
from sapience_ros.body.sensors import Memory, Message, Sensor, SensorFaultError
from sapience_ros.body.sensors.odometry import Pose, follow_pose, within_reach
from sapience_ros.brain.shapes import SensorShape

FARTHEST_M = 1e9


class Target(NamedTuple):
    """A goal, and the frame that it was given in."""

    place: complex
    frame: str
    picked: bool = False  # by the robot itself


class Goal(Sensor):
    """The distance (m) and bearing (rad) from the odometry's pose to the newest goal pose.

    A goal that has been reached is used up, and the robot waits for the next. One in another frame than the
    odometry's is refused.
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
            memory["offered"] = Target(complex(message.pose.position.x, message.pose.position.y), frame)
        else:
            last, pose = memory.get("pose"), follow_pose(message, memory)
            memory["robot"] = pose, frame
            if last and pose.jumped:
                _carry_along(last, pose, memory)
        if "robot" not in memory:
            return [math.nan, math.nan]
        pose, robot_frame = memory["robot"]
        if "offered" in memory:
            _consider(memory.pop("offered"), robot_frame, memory)
        pose.check()
        if "goal" in memory and _objection(memory["goal"], robot_frame):  # the odometry changed its frame
            del memory["goal"]
        if "goal" not in memory and self.roam_m:
            memory["goal"] = Target(self._pick(pose.place, self.roam_m, memory), robot_frame, picked=True)
            memory.jumps += 1
        if "goal" not in memory:
            refusal = f"; {memory.remarks['refused'][0]}" if "refused" in memory.remarks else ""
            raise SensorFaultError(f"it is waiting for a goal on {self.topic}{refusal}")
        offset = (memory["goal"].place - pose.place) * np.exp(-1j * pose.yaw)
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


def _objection(goal: Target, robot_frame: str) -> str:
    if not abs(goal.place.real) + abs(goal.place.imag) < FARTHEST_M:
        return "its position is not finite"
    if goal.frame and robot_frame and goal.frame != robot_frame:
        return f"it is in the frame {goal.frame!r}, and must be in {robot_frame!r}"
    return ""


def _consider(goal: Target, robot_frame: str, memory: Memory) -> None:
    """Take up a goal, or refuse it and keep the last. One that drifts no faster than the base is not new."""
    if objection := _objection(goal, robot_frame):
        memory.remark("refused", f"a goal was refused: {objection}")
        return
    last = memory.get("goal")
    if not last or abs(goal.place - last.place) > within_reach(memory, "linear"):
        memory.jumps += 1
    memory["goal"] = goal
    memory.remarks.pop("refused", None)


def _carry_along(last: Pose, pose: Pose, memory: Memory) -> None:
    """Keep the roaming ground, and a goal picked in it, where they were on the floor when odometry jumps."""
    turn = cmath.rect(1, pose.yaw - last.yaw)
    if "home" in memory:
        memory["home"] = pose.place + (memory["home"] - last.place) * turn
    if (goal := memory.get("goal")) and goal.picked:
        memory["goal"] = goal._replace(place=pose.place + (goal.place - last.place) * turn)
