"""The goal sensor: where a goal pose lies, as the robot sees it."""

from __future__ import annotations

import cmath
import math
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from sapience_ros.body.localisation import Localisation, Point
from sapience_ros.body.names import Topic
from sapience_ros.body.sensors import Memory, Message, Sensor, SensorFaultError
from sapience_ros.body.sensors.odometry import SLACK, Pose, follow_pose, within_reach
from sapience_ros.brain.shapes import SensorShape

FARTHEST_M = 1e9
GOAL_TYPE = "geometry_msgs/msg/PoseStamped"
LOCALISER_TYPE = "geometry_msgs/msg/PoseWithCovarianceStamped"


class Target(NamedTuple):
    """A goal as it was given, and where that is now in the odometry's frame."""

    point: Point
    frame: str
    place: complex = 0j
    picked: bool = False  # by the robot itself


class Goal(Sensor):
    """The distance (m) and bearing (rad) from the odometry's pose to the newest goal pose.

    A goal that has been reached is used up, and the robot waits for the next. It may be in any frame that TF,
    or the `localiser`, joins to the odometry's.
    """

    type: Literal["goal"]
    odometry: Topic = Field("odom", description="The robot's `nav_msgs/Odometry`.")
    localiser: Topic | None = Field(
        None, description="A `PoseWithCovarianceStamped`, such as `amcl_pose`, to use in place of TF."
    )
    roam_m: float | None = Field(
        None,
        gt=0,
        description="With no goal, pick one within this distance of where the robot started.",
    )

    def subscriptions(self) -> dict[str, str]:
        topics = {self.topic: GOAL_TYPE, self.odometry: "nav_msgs/msg/Odometry"}
        return topics | ({self.localiser: LOCALISER_TYPE} if self.localiser else {})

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
        if "localisation" not in memory:
            memory["localisation"] = Localisation(memory)
        localisation = memory["localisation"]
        if topic == self.topic:
            at, frame = message.pose.position, message.header.frame_id.lstrip("/")
            memory["offered"] = Target((at.x, at.y, getattr(at, "z", 0.0)), frame)
        elif topic == self.localiser:
            localisation.take_pose(message)
        else:
            last, memory["robot"] = memory.get("pose"), follow_pose(message, memory)
            localisation.take_odometry(message)
            if last and memory["robot"].jumped:
                _carry_along(last, memory["robot"], memory)
        if "robot" not in memory:
            return [math.nan, math.nan]
        pose = memory["robot"]
        if "offered" in memory:
            _consider(memory.pop("offered"), localisation, memory)
        pose.check()
        if "goal" in memory:
            _follow(memory["goal"], localisation, memory)
        if "goal" not in memory and self.roam_m:
            place = self._pick(pose.place, self.roam_m, memory)
            memory["goal"] = _target_at(place, localisation.frame, picked=True)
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


def _consider(goal: Target, localisation: Localisation, memory: Memory) -> None:
    """Take up a goal, or refuse it and keep the last. One that drifts no faster than the base is not new."""
    try:
        if (place := localisation.place(goal.point, goal.frame)) is None:
            raise SensorFaultError(
                f"it is in the frame {goal.frame!r}, which no transform joins to {localisation.frame!r}"
            )
        if not abs(place.real) + abs(place.imag) < FARTHEST_M:
            raise SensorFaultError("its position is not finite")
    except SensorFaultError as error:
        memory.remark("refused", f"a goal was refused: {error}")
        return
    if localisation.rides_along(goal.frame):  # or else the robot would chase it for ever
        goal = _target_at(place, localisation.frame)
    last = memory.get("goal")
    if not last or abs(place - last.place) > within_reach(memory, "linear"):
        memory.jumps += 1
    memory["goal"] = goal._replace(place=place)
    memory.remarks.pop("refused", None)


def _follow(goal: Target, localisation: Localisation, memory: Memory) -> None:
    """Move a goal with its frame, as a localiser corrects the odometry."""
    if (place := localisation.place(goal.point, goal.frame)) is None:  # the odometry changed its frame
        del memory["goal"]
        return
    if (moved := abs(place - goal.place)) > SLACK["linear"]:
        memory.jump(f"the frame {goal.frame!r} moved the goal by {moved:.2f} m")
    memory["goal"] = goal._replace(place=place)


def _target_at(place: complex, frame: str, *, picked: bool = False) -> Target:
    return Target((place.real, place.imag, 0.0), frame, place, picked)


def _carry_along(last: Pose, pose: Pose, memory: Memory) -> None:
    """Keep the roaming ground, and a goal picked in it, where they were on the floor when odometry jumps."""
    turn = cmath.rect(1, pose.yaw - last.yaw)
    if "home" in memory:
        memory["home"] = pose.place + (memory["home"] - last.place) * turn
    if (goal := memory.get("goal")) and goal.picked:
        memory["goal"] = _target_at(pose.place + (goal.place - last.place) * turn, goal.frame, picked=True)
