"""Where a lidar sits on the base: as the robot file says, or as TF does."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from pydantic import Field

from sapience_ros.brain.jit import Doubles
from sapience_ros.brain.shapes import Strict

BASE_FRAMES = ("base_link", "base_footprint")  # REP 105 and REP 120
MOST_FRAMES = 10_000


class Mount(Strict):
    """A lidar's pose in the base's frame, which has x ahead, y to the left and 0 at the centre of turning."""

    x_m: float = Field(0.0, ge=-100, le=100, description="How far ahead of the centre it sits.")
    y_m: float = Field(0.0, ge=-100, le=100, description="How far to the left.")
    yaw: float = Field(0.0, ge=-7, le=7, description="Where the scan's zero angle points, in rad from ahead.")
    upside_down: bool = Field(False, description="Seen from above, its angles run clockwise.")

    def headings(self, angles: Doubles) -> Doubles:
        """Return the direction in the base's frame of each of a scan's angles."""
        return self.yaw - angles if self.upside_down else self.yaw + angles

    def agrees_with(self, other: Mount) -> bool:
        """Whether two mounts are the same to within 3 cm and 3 degrees."""
        return (
            self.upside_down == other.upside_down
            and math.hypot(self.x_m - other.x_m, self.y_m - other.y_m) < 0.03
            and abs(math.remainder(self.yaw - other.yaw, math.tau)) < math.radians(3)
        )


CENTRED = Mount()


class Transforms:
    """The tree of frames, from `tf2_msgs/TFMessage`s."""

    def __init__(self) -> None:
        self._parents: dict[str, tuple[str, Doubles]] = {}

    def add(self, message: Any) -> None:
        """Take a message of `/tf_static` or `/tf`. A transform that is not a rigid motion is ignored."""
        for stamped in message.transforms:
            child, pose = stamped.child_frame_id.lstrip("/"), _matrix(stamped.transform)
            if pose is not None and (child in self._parents or len(self._parents) < MOST_FRAMES):
                self._parents[child] = stamped.header.frame_id.lstrip("/"), pose

    def mount(self, frame: str) -> Mount | None:
        """Return a frame as the nearest base's frame sees it, or None if no chain joins them."""
        above = self._ancestors(frame.lstrip("/"))
        bases = [name for name in self._parents.keys() | above.keys() if is_base(name)]
        for common, pose in above.items():
            for base in sorted(bases, key=lambda name: (name != common, name)):
                if (base_pose := self._ancestors(base).get(common)) is not None:
                    return _flattened(np.linalg.inv(base_pose) @ pose)
        return None

    def _ancestors(self, frame: str) -> dict[str, Doubles]:
        """Return a frame's pose in itself and in each frame above it, nearest first."""
        poses = {frame: np.eye(4)}
        while frame in self._parents and self._parents[frame][0] not in poses:
            parent, pose = self._parents[frame]
            poses[parent], frame = pose @ poses[frame], parent
        return poses


def is_base(frame: str) -> bool:
    """Whether a frame is a base's own, under any prefix such as `robot1/`."""
    return frame.rpartition("/")[2] in BASE_FRAMES


def _matrix(transform: Any) -> Doubles | None:
    q, shift = transform.rotation, transform.translation
    length = math.hypot(q.x, q.y, q.z, q.w)
    if not (0.5 < length < 2 and math.hypot(shift.x, shift.y, shift.z) < 1e9):
        return None
    x, y, z, w = np.array([q.x, q.y, q.z, q.w]) / length
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    pose = np.eye(4)
    pose[:3, :3] += 2 * w * cross + 2 * cross @ cross
    pose[:3, 3] = shift.x, shift.y, shift.z
    return pose


def _flattened(pose: Doubles) -> Mount | None:
    x_m, y_m, yaw = np.round([pose[0, 3], pose[1, 3], math.atan2(pose[1, 0], pose[0, 0])], 6).tolist()
    if math.hypot(x_m, y_m) > 100:
        return None
    return Mount(x_m=x_m, y_m=y_m, yaw=yaw, upside_down=bool(pose[2, 2] < 0))
