"""What a brain needs to know of its body: its sensors' shapes, its kinds of motor and its known reward."""

from __future__ import annotations

import math
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveInt, model_validator

from sapience_ros.brain.expressions import Expression

INPUTS = "inputs"
MAX_INPUTS = 200_000
MAX_MOTORS = 64
MAX_OPTIONS = 1024


class Strict(BaseModel):
    """An immutable, validated record that refuses unknown keys and non-finite numbers."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _as_people_write_it(cls, values: Any) -> Any:
        """Take an empty section for its default, and refuse `true` for a number, which would be 1."""
        if not isinstance(values, dict):
            return values
        kept = {}
        for key, value in values.items():
            default = getattr(field := cls.model_fields.get(key), "default", None)
            if field and isinstance(value, bool) and field.annotation is not bool:
                value = str(value)
            if value is not None or not isinstance(default, BaseModel | dict):
                kept[key] = value
        return kept


class SensorShape(Strict):
    """How one sensor's inputs relate to each other.

    A ``vector`` has no order, a ``ring`` has neighbours that wrap around, an ``image`` has the shape
    (height, width, channels), and ``symbols`` are whole numbers with no order. A vector's ``bearings`` are
    the positions of its inputs that are directions, in the plane of a ring. ``options`` says how many values
    each symbol can take.
    """

    kind: Literal["vector", "ring", "image", "symbols"] = "vector"
    shape: tuple[PositiveInt, ...]
    bearings: tuple[NonNegativeInt, ...] = ()
    options: tuple[PositiveInt, ...] = ()

    @property
    def size(self) -> int:
        """The number of inputs."""
        return math.prod(self.shape)


class KnownTerm(Strict):
    """A part of the reward: a weight times an expression over the `INPUTS`, or times its fall in a step."""

    of: Expression
    weight: float
    progress: bool = False


class BodyShape(Strict):
    """All the sensors, and for each motor its number of options (0 for a continuous one).

    Whatever a step earns beyond the `reward` is learned.
    """

    sensors: tuple[SensorShape, ...]
    motors: tuple[int, ...]
    rate_hz: float = 10.0
    reward: tuple[KnownTerm, ...] = ()

    @property
    def inputs(self) -> int:
        """The number of inputs of all sensors together."""
        return sum(sensor.size for sensor in self.sensors)

    def fits(self, body: BodyShape) -> bool:
        """Whether a brain of this shape can drive a body. If it does not know its options, any will do."""
        if not any(sensor.options for sensor in self.sensors):
            sensors = tuple(sensor.model_copy(update={"options": ()}) for sensor in body.sensors)
            body = body.model_copy(update={"sensors": sensors})
        return self.paid_as(body) == body

    def paid_as(self, body: BodyShape) -> BodyShape:
        """Return this shape with another's reward."""
        return self.model_copy(update={"reward": body.reward})

    @model_validator(mode="after")
    def _within_limits(self) -> BodyShape:
        if not 0 < self.inputs <= MAX_INPUTS:
            raise ValueError(f"a brain takes 1 to {MAX_INPUTS:,} inputs, not {self.inputs:,}")
        if not 0 < len(self.motors) <= MAX_MOTORS:
            raise ValueError(f"a brain drives 1 to {MAX_MOTORS} motors, not {len(self.motors)}")
        if sum(self.motors) > MAX_OPTIONS:
            raise ValueError(f"a brain picks among at most {MAX_OPTIONS:,} discrete options")
        return self
