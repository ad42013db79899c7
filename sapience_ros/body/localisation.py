"""Placing a point of any frame in the odometry's, by TF or by a localiser's poses."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from sapience_ros.body.frames import Edge, is_base, pose_matrix, stamp_s
from sapience_ros.body.sensors import Memory, Message, SensorFaultError
from sapience_ros.brain.jit import Doubles

KEPT_POSES = 512  # a localiser's pose is for a scan of some time ago
SILENT_S = 5.0

Point = tuple[float, float, float]


class Localisation:
    """Follows one odometry topic, and what corrects it."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.frame = self._base = ""
        self._poses: deque[tuple[float, Message]] = deque(maxlen=KEPT_POSES)
        self._unpaired: Message | None = None
        self._correction: Edge | None = None  # the localiser's frame, and its pose in the odometry's

    def take_odometry(self, message: Message) -> None:
        """Take a `nav_msgs/Odometry`."""
        self.frame = message.header.frame_id.lstrip("/")
        self._base = getattr(message, "child_frame_id", "").lstrip("/")
        self._poses.append((stamp_s(message), message.pose.pose))
        if self._unpaired:
            self.take_pose(self._unpaired)

    def take_pose(self, message: Message) -> None:
        """Take a localiser's pose. It says nothing while the robot stands, so only its correction is kept."""
        self._unpaired = None if self._poses else message
        if self._poses:
            then = min(reversed(self._poses), key=lambda pose: abs(pose[0] - stamp_s(message)))[1]
            driven, true = (pose_matrix(p.position, p.orientation) for p in (then, message.pose.pose))
            if driven is None or true is None:
                raise ValueError("the localiser's pose, or the odometry's, is not a pose")
            self._correction = Edge(message.header.frame_id.lstrip("/"), driven @ np.linalg.inv(true))

    def rides_along(self, frame: str) -> bool:
        """Whether a frame moves with the robot."""
        return any(
            is_base(name) or name == self._base for name in self.memory.frames.ancestors(frame) if name
        )

    def place(self, point: Point, frame: str) -> complex | None:
        """Return where a point is on the odometry's floor, or None if nothing joins the two frames."""
        if frame == self.frame or not (frame and self.frame):
            return complex(*point[:2])
        if (pose := self._pose_of(frame)) is None:
            return None
        return complex(*(pose @ (*point, 1))[:2])

    def _pose_of(self, frame: str) -> Doubles | None:
        tree = self.memory.frames
        if self._correction and (edge := tree.lookup(frame, self._correction.parent)):
            pose = self._correction.pose @ edge.pose
        elif edge := tree.lookup(frame, self.frame):
            pose = edge.pose
        else:
            return None
        if edge.heard_s < math.inf and abs(self.memory.now_s - edge.heard_s) > SILENT_S:
            raise SensorFaultError(f"TF has not renewed the way from {self.frame!r} to {frame!r}")
        return pose
