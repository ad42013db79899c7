"""The transform sensor: one frame as seen from another."""

from __future__ import annotations

import math
from typing import Literal

from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from sapience_ros.body.frames import TRANSFORMS_TYPE
from sapience_ros.body.names import Topic
from sapience_ros.body.sensors.base import Memory, Message, Sensor, SensorFaultError
from sapience_ros.brain.errors import nearest


class Transform(Sensor):
    """Where one frame is (m) as seen from another, by the newest transforms of TF."""

    message_type = TRANSFORMS_TYPE

    type: Literal["transform"]
    topic: Topic = Field("tf", description="Where the transforms that change arrive.")
    seen_from: str = Field(alias="from", min_length=1, description="The frame that it is seen from.")
    to: str = Field(min_length=1, description="The frame that is seen.")
    orientation: bool = Field(False, description="Also give the directions of that frame's x and z axes.")

    @model_validator(mode="after")
    def _two_frames(self) -> Transform:
        if len(set(self.frames())) < 2:
            raise ValueError("from and to are the same frame")
        return self

    def frames(self) -> tuple[str, str]:
        """Return `from` and `to` as TF spells them."""
        return self.seen_from.lstrip("/"), self.to.lstrip("/")

    def channels(self) -> list[str]:
        groups = ("position.", "x_axis.", "z_axis.") if self.orientation else ("",)
        return [group + axis for group in groups for axis in "xyz"]

    def decode(self, topic: str, message: Message, memory: Memory) -> ArrayLike:
        (seen_from, to), tree = self.frames(), memory.frames
        tree.add(message, memory.now_s)
        if not (edge := tree.lookup(to, seen_from)):
            known = tree.edges.keys() | {each.parent for each in tree.edges.values()}
            for frame in {seen_from, to} - known if known else ():
                raise SensorFaultError(f"TF has no frame {frame!r}; {nearest(frame, sorted(known))}")
            raise SensorFaultError(f"no chain of transforms joins {seen_from!r} and {to!r}")
        memory["stamp_s"] = edge.stamp_s if edge.stamp_s < math.inf else 0.0
        return edge.pose[:3, [3, 0, 2] if self.orientation else [3]].T.ravel()

    def stamp_s(self, message: Message, memory: Memory) -> float:
        return float(memory.get("stamp_s", 0.0))
