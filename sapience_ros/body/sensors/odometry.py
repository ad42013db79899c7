"""The odometry sensor, and how a jump in a pose is told from driving."""

from __future__ import annotations

import cmath
import math
from typing import Literal, NamedTuple

from numpy.typing import ArrayLike
from pydantic import Field

from sapience_ros.body.frames import stamp_s
from sapience_ros.body.sensors.base import Memory, Message, Sensor, SensorFaultError

SLACK = {"linear": 0.05, "angular": 0.3}  # m and rad, for noise
SPEED_FACTOR = 1.5
SHORTEST_STEP_S = 0.1  # messages may come in bursts
DOUBTFUL_JUMP_M = 0.5


def yaw_of(q: Message) -> float:
    """Return the heading of a quaternion."""
    return math.atan2(2 * (q.w * q.z + q.x * q.y), 1 - 2 * (q.y * q.y + q.z * q.z))


def sideways_speed(twist: Message) -> float:
    """Return a twist's speed to the left. Like any field of a message, it is 0 if it was left out."""
    return float(getattr(twist.linear, "y", 0.0))


class Pose(NamedTuple):
    """One report of where the base is."""

    place: complex
    yaw: float
    came_s: float
    stamp_s: float
    jumped: bool = False
    doubtful: bool = False  # it jumped so far that it counts only once the next report agrees

    def check(self) -> None:
        """Raise `SensorFaultError` if it cannot be relied on."""
        if not cmath.isfinite(self.place + self.yaw):
            raise SensorFaultError("the odometry's pose is not finite")
        if self.doubtful:
            raise SensorFaultError("the odometry's pose has just jumped")


def within_reach(memory: Memory, axis: str, seconds: float = 0.0, speed: float = 0.0) -> float:
    """Return how far the base can go (`linear`) or turn (`angular`) in some time, and no further."""
    top = max(memory.top_speeds.get(axis, 1.0), min(abs(speed), 10.0))
    return SLACK[axis] + SPEED_FACTOR * top * max(SHORTEST_STEP_S, seconds)


def follow_pose(odometry: Message, memory: Memory) -> Pose:
    """Return the pose in a message, and note a jump. `memory["pose"]` keeps the last finite one."""
    position, twist = odometry.pose.pose.position, odometry.twist.twist
    place, yaw = complex(position.x, position.y), yaw_of(odometry.pose.pose.orientation)
    if not abs(position.x) + abs(position.y) + abs(yaw) < 1e12:
        return Pose(complex(math.nan), math.nan, memory.now_s, 0.0)
    pose = Pose(place, yaw, memory.now_s, stamp_s(odometry))
    if last := memory.get("pose"):
        seconds = max(pose.came_s - last.came_s, min(pose.stamp_s - last.stamp_s, 1.0))
        moved, turned = abs(place - last.place), abs(math.remainder(yaw - last.yaw, math.tau))
        speed = math.hypot(twist.linear.x, sideways_speed(twist))
        if not moved and not turned and (speed or twist.angular.z):  # a repeat: time runs on
            pose = pose._replace(came_s=max(last.came_s, pose.came_s - 1.0))
        elif moved > within_reach(memory, "linear", seconds, speed) or turned > within_reach(
            memory, "angular", seconds, twist.angular.z
        ):
            memory.jump(f"the odometry jumped by {moved:.2f} m and {turned:.2f} rad")
            if not memory.between_attempts:
                pose = pose._replace(jumped=True, doubtful=moved > DOUBTFUL_JUMP_M)
    memory["pose"] = pose
    return pose


class Odometry(Sensor):
    """The base's forward (m/s) and turning (rad/s) speed."""

    message_type = "nav_msgs/msg/Odometry"

    type: Literal["odometry"]
    pose: bool = Field(False, description="Also give x, y and the heading's cosine and sine.")
    all_speeds: bool = Field(
        False, description="Also give the speeds along y and z, and about x and y, as a legged robot needs."
    )

    def channels(self) -> list[str]:
        others = ("sideways", "upward", "rolling", "pitching") if self.all_speeds else ()
        return ["linear", "angular", *others, *(("x", "y", "cos", "sin") if self.pose else ())]

    def decode(self, topic: str, message: Message, memory: Memory) -> ArrayLike:
        linear, angular = message.twist.twist.linear, message.twist.twist.angular
        speeds = [linear.x, angular.z]
        if self.all_speeds:
            speeds += [linear.y, linear.z, angular.x, angular.y]
        if not self.pose:
            return speeds
        pose = follow_pose(message, memory)
        pose.check()
        return [*speeds, pose.place.real, pose.place.imag, math.cos(pose.yaw), math.sin(pose.yaw)]
