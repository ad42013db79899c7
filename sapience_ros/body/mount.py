"""Where a lidar sits on the base: as the robot file says, or as TF does."""

from __future__ import annotations

import math

import numpy as np
from pydantic import Field

from sapience_ros.body.frames import Transforms, is_base
from sapience_ros.brain.jit import Doubles
from sapience_ros.brain.shapes import Strict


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


def mount_of(frame: str, tree: Transforms) -> Mount | None:
    """Return a frame as the nearest base's frame sees it, or None if no chain joins them."""
    above = tree.ancestors(frame)
    bases = [name for name in tree.edges.keys() | above.keys() if is_base(name)]
    for common, edge in above.items():
        for base in sorted(bases, key=lambda name: (name != common, name)):
            if base_edge := tree.ancestors(base).get(common):
                return _flattened(np.linalg.inv(base_edge.pose) @ edge.pose)
    return None


def _flattened(pose: Doubles) -> Mount | None:
    x_m, y_m, yaw = np.round([pose[0, 3], pose[1, 3], math.atan2(pose[1, 0], pose[0, 0])], 6).tolist()
    if math.hypot(x_m, y_m) > 100:
        return None
    return Mount(x_m=x_m, y_m=y_m, yaw=yaw, upside_down=bool(pose[2, 2] < 0))
