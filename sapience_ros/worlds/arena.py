"""A TurtleBot-sized lidar robot among pillars."""

from __future__ import annotations

import cmath
import math
from types import SimpleNamespace as Record
from typing import ClassVar

import numpy as np

from sapience_ros.body.frames import pose_message
from sapience_ros.body.sensors import Message
from sapience_ros.brain.jit import Doubles, kernel
from sapience_ros.worlds.world import World, drive

HALF_SIDE_M = 2.0
PILLARS = np.array([[0.0, 0.0], [1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]])
PILLAR_RADIUS_M = 0.2
ROBOT_RADIUS_M = 0.12
PLACEMENT_CLEARANCE_M = 0.3
GOAL_DISTANCE_M = 1.0
BEAMS = 360
BEAM_STEP = float(np.float32(math.tau / BEAMS))
RANGE_MIN_M, RANGE_MAX_M = float(np.float32(0.12)), 3.5
RANGE_NOISE_M = 0.01


@kernel
def cast_beams(pose: Doubles, pillars: Doubles, ranges: Doubles) -> None:
    """Write the distance along each beam to the first wall or pillar into `ranges`."""
    for beam in range(BEAMS):
        dx, dy = math.cos(pose[2] + beam * BEAM_STEP), math.sin(pose[2] + beam * BEAM_STEP)
        hit = min(
            (HALF_SIDE_M - pose[0] * math.copysign(1, dx)) / max(abs(dx), 1e-12),
            (HALF_SIDE_M - pose[1] * math.copysign(1, dy)) / max(abs(dy), 1e-12),
        )
        for pillar in range(len(pillars)):
            east, north = pillars[pillar, 0] - pose[0], pillars[pillar, 1] - pose[1]
            along, across = east * dx + north * dy, east * dy - north * dx
            if along > 0 and abs(across) < PILLAR_RADIUS_M:
                hit = min(hit, along - math.sqrt(PILLAR_RADIUS_M**2 - across**2))
        ranges[beam] = hit


def odometry_message(pose: Doubles, speeds: Doubles) -> Message:
    """Return the `nav_msgs/Odometry` of a pose, and of the speeds forward, turning and maybe sideways."""
    forward, turning, sideways = np.append(speeds, 0.0)[:3].tolist()
    return Record(
        header=Record(frame_id="odom"),
        child_frame_id="base_link",
        pose=Record(pose=pose_message(pose)),
        twist=Record(twist=Record(linear=Record(x=forward, y=sideways), angular=Record(z=turning))),
    )


class Arena(World):
    """A 4 x 4 m room with five pillars, and goals at least 1 m from the start."""

    publishes: ClassVar = {
        "scan": "sensor_msgs/msg/LaserScan",
        "odom": "nav_msgs/msg/Odometry",
        "goal_pose": "geometry_msgs/msg/PoseStamped",
        "bumper": "std_msgs/msg/Bool",
    }
    takes = "twist"
    pillars = PILLARS

    def reset(self) -> None:
        self.pose = np.append(self._free_place(), self.random.uniform(-math.pi, math.pi))
        self._set_goal()

    def next_attempt(self) -> None:
        if self.robot.simulator and self.robot.simulator.teleport:
            self.reset()
        else:
            self._set_goal()

    def _set_goal(self) -> None:
        self.goal = self._free_place()
        while math.dist(self.goal, self.pose[:2]) < GOAL_DISTANCE_M:
            self.goal = self._free_place()
        # Only if it counts, so that a seed gives every other robot the same attempts.
        faces = any(getattr(sensor, "heading", False) for sensor in self.robot.sensors.values())
        self.goal_yaw = self.random.uniform(-math.pi, math.pi) if faces else 0.0
        self.speeds = np.zeros(2)
        self.contact = False

    def advance(self, command: Doubles, seconds: float) -> None:
        pose = drive(self.pose, command, seconds)
        if self.clearance(pose[:2]) < ROBOT_RADIUS_M:
            self.contact, self.speeds = True, np.zeros(2)
        else:
            self.pose, self.speeds = pose, command

    def ranges(self) -> Doubles:
        """Return what the lidar reads."""
        ranges = np.empty(BEAMS)
        mount = self.mount
        place = complex(*self.pose[:2]) + complex(mount.x_m, mount.y_m) * cmath.rect(1, self.pose[2])
        cast_beams(np.array([place.real, place.imag, self.pose[2] + mount.yaw]), self.pillars, ranges)
        if mount.upside_down:
            ranges = np.roll(ranges[::-1], 1)
        ranges += self.noise.normal(0, RANGE_NOISE_M, BEAMS)
        return np.where(ranges > RANGE_MAX_M, np.inf, ranges)

    def readings(self) -> dict[str, Message]:
        return {
            "scan": Record(
                header=Record(frame_id="base_link"),
                angle_min=0.0,
                angle_max=BEAM_STEP * (BEAMS - 1),
                angle_increment=BEAM_STEP,
                range_min=RANGE_MIN_M,
                range_max=RANGE_MAX_M,
                ranges=self.ranges().astype(np.float32),
            ),
            "goal_pose": self.goal_message("odom"),
            "odom": odometry_message(self.pose, self.speeds),
            "bumper": Record(data=self.contact),
        }

    def goal_message(self, frame: str) -> Message:
        """Return the goal's `PoseStamped`, given what the room's own frame is called."""
        return Record(header=Record(frame_id=frame), pose=pose_message(np.append(self.goal, self.goal_yaw)))

    def position(self) -> tuple[float, float]:
        return float(self.pose[0]), float(self.pose[1])

    def clearance(self, place: Doubles) -> float:
        """Return the distance from a place to the nearest wall or pillar."""
        to_pillar = np.hypot(*(self.pillars - place).T).min() - PILLAR_RADIUS_M
        return float(min(to_pillar, HALF_SIDE_M - np.abs(place).max()))

    def _free_place(self) -> Doubles:
        while True:
            place = self.random.uniform(-HALF_SIDE_M, HALF_SIDE_M, 2)
            if self.clearance(place) > PLACEMENT_CLEARANCE_M:
                return place
