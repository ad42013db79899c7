"""A steered robot that follows a line by a downward camera."""

from __future__ import annotations

import math
from types import SimpleNamespace as Record
from typing import ClassVar

import numpy as np

from sapience_ros.body.sensors import Message
from sapience_ros.brain.jit import Doubles, kernel
from sapience_ros.worlds.world import World, drive

LINE_WIDTH_M = 0.03
POINT_SPACING_M = 0.005
BEND_POINTS = 80
BENDS = 20
SHARPEST_BEND_PER_M = 3.0
NEARBY_POINTS = 50
PIXELS = 32
VIEW_M = 0.16
LINE_SHADE, FLOOR_SHADE, PIXEL_NOISE = 0.2, 0.8, 0.05
BRIGHTNESS, BRIGHTNESS_DRIFT = (0.6, 1.2), 0.02


@kernel
def render(pose: Doubles, line: Doubles, image: Doubles) -> None:
    """Write into `image` the shade of the floor in a square that stretches ahead from under the robot."""
    cos, sin, pixel = math.cos(pose[2]), math.sin(pose[2]), VIEW_M / PIXELS
    for row in range(PIXELS):
        for column in range(PIXELS):
            ahead, left = VIEW_M - (row + 0.5) * pixel, VIEW_M / 2 - (column + 0.5) * pixel
            x, y = pose[0] + ahead * cos - left * sin, pose[1] + ahead * sin + left * cos
            closest = np.inf
            for point in range(len(line)):
                closest = min(closest, (line[point, 0] - x) ** 2 + (line[point, 1] - y) ** 2)
            floor = min(max((math.sqrt(closest) - LINE_WIDTH_M / 2) / pixel + 0.5, 0.0), 1.0)
            image[row, column] = LINE_SHADE + floor * (FLOOR_SHADE - LINE_SHADE)


class LineFollower(World):
    """A dark line of random bends, 8 m long, under light that drifts."""

    publishes: ClassVar = {"image": "sensor_msgs/msg/Image", "line_offset": "std_msgs/msg/Float64"}
    takes = "twist"

    def reset(self) -> None:
        bends = self.random.uniform(-SHARPEST_BEND_PER_M, SHARPEST_BEND_PER_M, BENDS)
        headings = np.cumsum(np.repeat(bends, BEND_POINTS)) * POINT_SPACING_M
        self.line = np.cumsum(np.column_stack([np.cos(headings), np.sin(headings)]), 0)
        self.line *= POINT_SPACING_M
        self.pose = np.array([0.0, self.random.uniform(-0.02, 0.02), self.random.uniform(-0.2, 0.2)])
        self.brightness = self.random.uniform(*BRIGHTNESS)
        self.progress = 0

    def advance(self, command: Doubles, seconds: float) -> None:
        self.pose = drive(self.pose, command, seconds)
        self.progress = max(self.progress - NEARBY_POINTS, 0) + int(self._distances().argmin())
        drifted = self.brightness + self.noise.normal(0, BRIGHTNESS_DRIFT)
        self.brightness = float(np.clip(drifted, *BRIGHTNESS))

    def readings(self) -> dict[str, Message]:
        shades = np.empty((PIXELS, PIXELS))
        render(self.pose, self._nearby(), shades)
        shades = shades * self.brightness + self.noise.normal(0, PIXEL_NOISE, shades.shape)
        return {
            "image": Record(
                height=PIXELS,
                width=PIXELS,
                encoding="mono8",
                is_bigendian=0,
                step=PIXELS,
                data=(shades.clip(0, 1) * 255).astype(np.uint8).ravel(),
            ),
            "line_offset": Record(data=float(self._distances().min())),
        }

    def position(self) -> tuple[float, float]:
        return float(self.pose[0]), float(self.pose[1])

    def _nearby(self) -> Doubles:
        return self.line[max(self.progress - NEARBY_POINTS, 0) : self.progress + NEARBY_POINTS]

    def _distances(self) -> Doubles:
        return np.asarray(np.hypot(*(self._nearby() - self.pose[:2]).T))
