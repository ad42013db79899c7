"""The goal sensor: where a navigation goal lies, as the robot sees it."""

from __future__ import annotations

import cmath
import math
from typing import Literal

from numpy.typing import ArrayLike
from pydantic import Field

from sapience_ros.body.names import Topic
from sapience_ros.body.navigation import Navigation
from sapience_ros.body.sensors import Memory, Message, Sensor, SensorFaultError
from sapience_ros.brain.shapes import SensorShape

GOAL_TYPE = "geometry_msgs/msg/PoseStamped"
LOCALISER_TYPE = "geometry_msgs/msg/PoseWithCovarianceStamped"


class Goal(Sensor):
    """The distance (m) and bearing (rad) from the odometry's pose to the [navigation goal](navigation.md).

    A goal that has been reached or given up is over, and the robot waits for the next. It may be in any frame
    that TF, or the `localiser`, joins to the odometry's.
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
    heading: bool = Field(False, description="Also give `heading`, the turn (rad) to the goal's orientation.")
    patience_s: float | None = Field(
        60.0, gt=0, description="Give a goal up after getting no nearer for this long. `null` for never."
    )
    action: Topic | None = Field(
        "navigate_to_pose", description="The `NavigateToPose` action to serve, given `nav2_msgs`. Or `null`."
    )

    def subscriptions(self) -> dict[str, str]:
        topics = {self.topic: GOAL_TYPE, self.odometry: "nav_msgs/msg/Odometry"}
        return topics | ({self.localiser: LOCALISER_TYPE} if self.localiser else {})

    def channels(self) -> list[str]:
        return ["distance", "bearing", *(["heading"] if self.heading else [])]

    def shape(self) -> SensorShape:
        count = len(self.channels())
        return SensorShape(shape=(count,), bearings=tuple(range(1, count)))

    def heartbeat(self) -> str:
        return self.odometry

    def navigation(self, memory: Memory) -> Navigation:
        """Return the keeper of the goal."""
        if "navigation" not in memory:
            memory["navigation"] = Navigation(memory, heading=self.heading, patience_s=self.patience_s)
        navigation: Navigation = memory["navigation"]
        return navigation

    def decode(self, topic: str, message: Message, memory: Memory) -> ArrayLike:
        navigation = self.navigation(memory)
        if topic == self.topic:
            navigation.offer(message)
        elif topic == self.localiser:
            navigation.localisation.take_pose(message)
        else:
            navigation.take_odometry(message)
        if not (pose := navigation.pose):
            return [math.nan] * len(self.channels())
        if not (goal := navigation.update(pose, self.roam_m)):
            refusal = f"; {memory.remarks['refused'][0]}" if "refused" in memory.remarks else ""
            raise SensorFaultError(f"it is waiting for a goal on {self.topic}{refusal}")
        offset = cmath.polar((goal.place - pose.place) * cmath.rect(1, -pose.yaw))
        return [*offset, math.remainder(goal.yaw - pose.yaw, math.tau)] if self.heading else offset
