"""The camera sensor."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from sapience_ros.body.sensors import Memory, Message, Sensor
from sapience_ros.brain.shapes import SensorShape

# For each encoding: the type of a sample, the samples in a pixel, and where red, green and blue are.
ENCODINGS = {
    "mono8": ("u1", 1, [0]),
    "8UC1": ("u1", 1, [0]),
    "mono16": ("u2", 1, [0]),
    "16UC1": ("u2", 1, [0]),
    "32FC1": ("f4", 1, [0]),
    "rgb8": ("u1", 3, [0, 1, 2]),
    "bgr8": ("u1", 3, [2, 1, 0]),
    "rgba8": ("u1", 4, [0, 1, 2]),
    "bgra8": ("u1", 4, [2, 1, 0]),
}


class Image(Sensor):
    """Pixels in the camera's own units, sampled on a grid."""

    message_type = "sensor_msgs/msg/Image"

    type: Literal["image"]
    width: int = Field(32, ge=1, le=256, description="Columns of the grid.")
    height: int = Field(32, ge=1, le=256, description="Rows of the grid.")
    colour: bool = Field(False, description="Keep red, green and blue apart.")

    def channels(self) -> list[str]:
        return [str(index) for index in range(self.shape().size)]

    def shape(self) -> SensorShape:
        return SensorShape(kind="image", shape=(self.height, self.width, 3 if self.colour else 1))

    def decode(self, topic: str, message: Message, memory: Memory) -> ArrayLike:
        if message.encoding not in ENCODINGS:
            raise ValueError(f"the encoding {message.encoding!r} is none of {', '.join(ENCODINGS)}")
        code, depth, order = ENCODINGS[message.encoding]
        dtype = np.dtype((">" if message.is_bigendian else "<") + code)
        height, width, step = int(message.height), int(message.width), int(message.step)
        if not 0 < width * depth * dtype.itemsize <= step or not 0 < height * step <= len(message.data):
            raise ValueError(
                f"{len(message.data)} bytes are not {height} rows of {width} pixels, step {step}"
            )
        strides = step, depth * dtype.itemsize, dtype.itemsize
        pixels: NDArray[Any] = np.ndarray((height, width, depth), dtype, message.data, strides=strides)
        rows = (2 * np.arange(self.height) + 1) * height // (2 * self.height)
        columns = (2 * np.arange(self.width) + 1) * width // (2 * self.width)
        grid = pixels[np.ix_(rows, columns, np.array(order))]
        if self.colour:
            return np.broadcast_to(grid, (self.height, self.width, 3)).ravel()
        return np.asarray(grid.mean(axis=2).ravel())
