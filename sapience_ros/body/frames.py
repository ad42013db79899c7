"""The tree of coordinate frames, as TF gives it."""

from __future__ import annotations

import math
from types import SimpleNamespace as Record
from typing import Any, NamedTuple

import numpy as np

from sapience_ros.brain.jit import Doubles

TRANSFORMS_TYPE = "tf2_msgs/msg/TFMessage"
BASE_FRAMES = ("base_link", "base_footprint")  # REP 105 and REP 120
MOST_FRAMES = 10_000


class Edge(NamedTuple):
    """A frame's newest pose in its parent. A static one never ages, so its times are infinite."""

    parent: str
    pose: Doubles
    stamp_s: float = math.inf
    heard_s: float = math.inf


class Transforms:
    """The newest transforms of some `tf2_msgs/TFMessage`s."""

    def __init__(self) -> None:
        self.edges: dict[str, Edge] = {}

    def add(self, message: Any, now_s: float | None = None) -> None:
        """Take a message of `/tf` with its time, or one of `/tf_static`. Only rigid motions count."""
        for stamped in message.transforms:
            child, transform = stamped.child_frame_id.lstrip("/"), stamped.transform
            pose = pose_matrix(transform.translation, transform.rotation)
            if pose is not None and (child in self.edges or len(self.edges) < MOST_FRAMES):
                times = () if now_s is None else (stamp_s(stamped) or now_s, now_s)
                self.edges[child] = Edge(stamped.header.frame_id.lstrip("/"), pose, *times)

    def lookup(self, frame: str, seen_from: str) -> Edge | None:
        """Return a frame's pose in another, with the times of the chain's oldest link, if they are joined."""
        others = self.ancestors(seen_from)
        for common, up in self.ancestors(frame).items():
            if down := others.get(common):
                pose = np.linalg.inv(down.pose) @ up.pose
                return Edge(seen_from, pose, min(up.stamp_s, down.stamp_s), min(up.heard_s, down.heard_s))
        return None

    def ancestors(self, frame: str) -> dict[str, Edge]:
        """Return a frame as it is seen from itself and from each frame above it, nearest first."""
        frame = frame.lstrip("/")
        found = {frame: Edge(frame, np.eye(4))}
        while (edge := self.edges.get(frame)) and edge.parent not in found:
            below, frame = found[frame], edge.parent
            times = min(edge.stamp_s, below.stamp_s), min(edge.heard_s, below.heard_s)
            found[frame] = Edge(frame, edge.pose @ below.pose, *times)
        return found


def stamp_s(message: Any) -> float:
    """Return the time in a message's header, or 0 if it has none."""
    stamp = getattr(getattr(message, "header", None), "stamp", None)
    return float(stamp.sec + stamp.nanosec * 1e-9) if stamp else 0.0


def is_base(frame: str) -> bool:
    """Whether a frame is a base's own, under any prefix such as `robot1/`."""
    return frame.rpartition("/")[2] in BASE_FRAMES


def rotation_matrix(q: Any) -> Doubles | None:
    """Return the rotation of a quaternion, or None if it is far from being one."""
    if not 0.5 < (length := math.hypot(q.x, q.y, q.z, q.w)) < 2:
        return None
    x, y, z, w = q.x / length, q.y / length, q.z / length, q.w / length
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.asarray(np.eye(3) + (2 * w * cross + 2 * cross @ cross))


def pose_matrix(shift: Any, q: Any) -> Doubles | None:
    """Return the 4 x 4 matrix of a position and a quaternion, or None if they are no rigid motion."""
    if (rotation := rotation_matrix(q)) is None or not math.hypot(shift.x, shift.y, shift.z) < 1e9:
        return None
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotation, (shift.x, shift.y, shift.z)
    return pose


def pose_message(pose: Doubles) -> Any:
    """Return the `geometry_msgs/Pose` of (x, y, yaw)."""
    x, y, yaw = pose.tolist()
    facing = Record(x=0.0, y=0.0, z=math.sin(yaw / 2), w=math.cos(yaw / 2))
    return Record(position=Record(x=x, y=y, z=0.0), orientation=facing)


def roll_and_pitch(rotation: Doubles) -> list[float]:
    """Return the angles about x and y, as REP 103 has them."""
    x, y, z = rotation[2].tolist()
    return [math.atan2(y, z), math.atan2(-x, math.hypot(y, z))]
