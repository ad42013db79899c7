"""Sensors that measure distances: lidars and single rangers."""

from __future__ import annotations

import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from sapience_ros.body.frames import is_base
from sapience_ros.body.mount import CENTRED, Mount, mount_of
from sapience_ros.body.sensors.base import Memory, Message, Sensor
from sapience_ros.body.sensors.scan import distances, read_scan
from sapience_ros.brain.shapes import SensorShape

NEAREST_M = 0.05


class LaserScan(Sensor):
    """The nearness (1/m) of the closest return in each sector around the base, anticlockwise from ahead."""

    message_type = "sensor_msgs/msg/LaserScan"
    may_be_partial = True

    type: Literal["laser_scan"]
    sectors: int = Field(16, ge=1, le=4096, description="Equal sectors of the full circle.")
    mount: Mount | None = Field(None, description="Where the lidar sits. By default, where TF says.")

    def channels(self) -> list[str]:
        return [str(sector) for sector in range(self.sectors)]

    def shape(self) -> SensorShape:
        return SensorShape(kind="ring", shape=(self.sectors,))

    def decode(self, topic: str, message: Message, memory: Memory) -> ArrayLike:
        scan = read_scan(message, self._mount(message.header.frame_id, memory), memory)
        headings, ranges = scan.beams.headings, scan.ranges
        if scan.beams.origin:
            headings, ranges, ended = headings.copy(), ranges.copy(), np.isfinite(ranges)
            points = scan.points(ended)
            headings[ended], ranges[ended] = np.angle(points) % math.tau, np.abs(points)
        sectors = (headings * (self.sectors / math.tau)).astype(int) % self.sectors
        nearness = np.full(self.sectors, np.nan)
        np.fmax.at(nearness, sectors, 1 / np.maximum(ranges, NEAREST_M))
        return nearness

    def _mount(self, frame: str, memory: Memory) -> Mount:
        """Return the file's mount, or else TF's, or else the base's centre."""
        seen = None if is_base(frame) else mount_of(frame, memory.transforms)
        mount = self.mount or seen or CENTRED
        if memory.stated_mount:
            mount = mount.model_copy(update=memory.stated_mount)
        if seen and not mount.agrees_with(seen):
            memory.remark("mount", f"the robot file's mount is used, but TF has the lidar at {seen}")
        elif not (seen or self.mount or memory.stated_mount or is_base(frame)):
            memory.remark(
                "mount",
                f"neither its `mount` key nor TF places the frame {frame!r}, "
                "so the lidar is taken to sit upright at the centre, facing ahead",
            )
        if (last := memory.get("mount", mount)) is not mount and not mount.agrees_with(last):
            memory.jump("its mount changed")
        memory["mount"] = mount
        return mount


class Range(Sensor):
    """The nearness (1/m) of what one ranger sees."""

    message_type = "sensor_msgs/msg/Range"

    type: Literal["range"]

    def channels(self) -> list[str]:
        return ["nearness"]

    def decode(self, topic: str, message: Message, memory: Memory) -> ArrayLike:
        # By REP 117, one with equal limits only tells whether something is nearer than that.
        most = message.max_range if message.max_range != message.min_range else 2 * message.max_range
        return 1 / np.maximum(distances(np.array([message.range], float), message.min_range, most), NEAREST_M)
