"""The arena in Gazebo, with a user's own model as its robot."""

from __future__ import annotations

import cmath
import math
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace as Record
from typing import ClassVar

import numpy as np

from sapience_ros.body.frames import pose_message
from sapience_ros.body.mount import Mount
from sapience_ros.body.robot import Robot
from sapience_ros.body.sensors import LaserScan, Message
from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.jit import Doubles
from sapience_ros.worlds.arena import Arena, odometry_message
from sapience_ros.worlds.gazebo.client import Gazebo
from sapience_ros.worlds.gazebo.model import read_model
from sapience_ros.worlds.gazebo.worlds import InGazebo

STILL = [0.0, 0.0, 0.0]
LANDING_S, BRAKING_S = 2.0, 0.4
UPDATE_M, UPDATE_RAD = 0.25, 0.2  # how far AMCL, by default, lets a robot go between corrections


class ModelArena(Arena, InGazebo):
    """The model's own plugin drives it, and gives the odometry, which drifts.

    Goals are in `map`, the room's frame. A transform joins that to `odom`, as a localiser's would. It comes
    from the true pose, each time that the robot has moved some way or has been put somewhere else.
    """

    publishes: ClassVar = {topic: kind for topic, kind in Arena.publishes.items() if topic != "bumper"}
    localises = True

    @classmethod
    def require_fit(cls, robot: Robot, name: str) -> None:
        assert robot.simulator
        super().require_fit(robot, "Gazebo model's")
        read_model(Path(str(robot.simulator.model)))

    @cached_property
    def gazebo(self) -> Gazebo:
        """The server, once the model has landed and its lidar is known to be where the robot file says."""
        assert self.robot.simulator
        gazebo = Gazebo("arena", 1 / self.robot.rate_hz, model=Path(str(self.robot.simulator.model)))
        gazebo.run(LANDING_S, find_lidar=True)
        x_m, y_m, yaw, roll = (round(value, 3) + 0.0 for value in gazebo.state["lidar"])
        seen = Mount(x_m=x_m, y_m=y_m, yaw=yaw, upside_down=abs(roll) > math.pi / 2)
        for name, sensor in self.robot.sensors.items():
            if isinstance(sensor, LaserScan) and not seen.agrees_with(self.mount):
                keys = ", ".join(f"{key}: {str(value).lower()}" for key, value in seen if value)
                raise SapienceError(f"sensors.{name}.mount: the model's lidar needs {{{keys}}}")
        return gazebo

    def reset(self) -> None:
        self.gazebo.run(BRAKING_S, twist=STILL)
        super().reset()
        self._settle(robot=[*self.pose, self.gazebo.state["height"]])
        self._correct()

    def next_attempt(self) -> None:
        super().next_attempt()
        self._settle()

    def advance(self, command: Doubles, seconds: float) -> None:
        self.gazebo.run(seconds, twist=[*command.tolist(), 0.0][:3])
        self._read_poses()
        x, y, yaw = self.odometry - self._corrected_at
        if math.hypot(x, y) > UPDATE_M or abs(math.remainder(yaw, math.tau)) > UPDATE_RAD:
            self._correct()

    def ranges(self) -> Doubles:
        return np.array(self.gazebo.state["scan"]["ranges"])

    def readings(self) -> dict[str, Message]:
        scan = self.gazebo.state["scan"] | {"ranges": self.ranges().astype(np.float32)}
        pose = pose_message(self.correction)
        transform = Record(translation=pose.position, rotation=pose.orientation)
        return {
            "tf": Record(
                transforms=[Record(header=Record(frame_id="map"), child_frame_id="odom", transform=transform)]
            ),
            "scan": Record(header=Record(frame_id="base_link"), **scan),
            "goal_pose": self.goal_message("map"),
            "odom": odometry_message(self.odometry, self.speeds),
        }

    def _settle(self, **places: list[float]) -> None:
        self.gazebo.settle(places={"goal": [*self.goal, 0, 0], **places}, twist=STILL)
        self._read_poses()

    def _read_poses(self) -> None:
        state = self.gazebo.state
        self.pose = np.array(state["pose"])
        self.odometry, self.speeds = np.array(state["odom"]["pose"]), np.array(state["odom"]["speeds"])

    def _correct(self) -> None:
        """Set `correction`, the pose of `odom` in `map`."""
        yaw = self.pose[2] - self.odometry[2]
        origin = complex(*self.pose[:2]) - complex(*self.odometry[:2]) * cmath.rect(1, yaw)
        self.correction, self._corrected_at = np.array([origin.real, origin.imag, yaw]), self.odometry
