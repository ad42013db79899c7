"""The camera sensor."""

from __future__ import annotations

from functools import cache
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from sapience_ros.body.pixels import compressed_grid, raw_grid
from sapience_ros.body.sensors import Memory, Message, Sensor
from sapience_ros.brain.shapes import SensorShape

COMPRESSED_TYPE = "sensor_msgs/msg/CompressedImage"


@cache
def _numerals(count: int) -> list[str]:
    return list(map(str, range(count)))


class Image(Sensor):
    """Pixels in the camera's own units, sampled on a grid."""

    message_type = "sensor_msgs/msg/Image"

    type: Literal["image"]
    width: int = Field(32, ge=1, le=256, description="Columns of the grid.")
    height: int = Field(32, ge=1, le=256, description="Rows of the grid.")
    colour: bool = Field(False, description="Keep red, green and blue apart.")
    compressed: bool | None = Field(
        None,
        description="The topic is a `CompressedImage`. "
        "By default it is if its name ends in `/compressed` or `/compressedDepth`.",
    )

    def subscriptions(self) -> dict[str, str]:
        named = self.topic.rpartition("/")[2] in ("compressed", "compressedDepth")
        compressed = named if self.compressed is None else self.compressed
        return {self.topic: COMPRESSED_TYPE if compressed else self.message_type}

    def channels(self) -> list[str]:
        size = self.shape().size
        return _numerals(1 << size.bit_length())[:size]

    def shape(self) -> SensorShape:
        return SensorShape(kind="image", shape=(self.height, self.width, 3 if self.colour else 1))

    def decode(self, topic: str, message: Message, memory: Memory) -> ArrayLike:
        read = raw_grid if hasattr(message, "encoding") else compressed_grid
        grid = read(message, self.height, self.width)
        if self.colour:
            return np.broadcast_to(grid, (self.height, self.width, 3)).ravel()
        return np.asarray(grid.mean(axis=2).ravel())
