"""Gymnasium spaces as a brain's sensors and motors."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.jit import Doubles, kernel
from sapience_ros.brain.shapes import MAX_MOTORS, SensorShape, Strict
from sapience_ros.brain.signals import LARGEST, Floats

if TYPE_CHECKING:
    from gymnasium import Space

SMALLEST_IMAGE = 8


def sensor_shape(space: Space[Any]) -> SensorShape:
    """Return the sensor for an observation space. A Box with rows and columns is an image."""
    from gymnasium import spaces

    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        return SensorShape(kind="symbols", shape=(math.prod(space.shape or ()),))
    if not isinstance(space, spaces.Box | spaces.MultiBinary):
        raise SapienceError(f"cannot observe {space}: wrap the task in FlattenObservation")
    shape = space.shape
    if len(shape) in (2, 3) and min(shape[:2]) >= SMALLEST_IMAGE:
        return SensorShape(kind="image", shape=(*shape, 1)[:3])
    return SensorShape(shape=(math.prod(shape),))


@kernel
def _mark_unknown(given: Doubles, inputs: Floats) -> None:
    for index in range(len(given)):
        inputs[index] = given[index] if abs(given[index]) < LARGEST else math.nan


def inputs_of(observation: ArrayLike) -> Floats:
    """Return an observation flattened, with NaN for each number that is not finite or is too large."""
    given = np.array(observation, np.float64).ravel()
    _mark_unknown(given, inputs := np.empty(given.size, np.float32))
    return inputs


class ActionSpace(Strict):
    """Converts between a task's actions and levels."""

    shape: tuple[int, ...]
    dtype: Literal["int64", "float16", "float32", "float64"]
    low: tuple[float, ...]
    high: tuple[float, ...]

    @classmethod
    def of(cls, space: Space[Any]) -> ActionSpace:
        """Describe a Box, Discrete or MultiDiscrete space. An unbounded side ends 2 from the other."""
        from gymnasium import spaces

        low: Any
        if isinstance(space, spaces.Box):
            low, high = space.low.astype(float), space.high.astype(float)
            low = np.where(np.isinf(low), np.where(np.isinf(high), -1, high - 2), low)
            high = np.where(np.isinf(high), low + 2, high)
        elif isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
            low = space.start
            high = low + (space.n if isinstance(space, spaces.Discrete) else space.nvec) - 1
        else:
            raise SapienceError(f"cannot act in {space}: use Box, Discrete or MultiDiscrete")
        if np.size(low) > MAX_MOTORS:
            raise SapienceError(f"a brain drives 1 to {MAX_MOTORS} motors, not {np.size(low)}")
        dtype = np.dtype(space.dtype)
        return cls.model_validate(
            {
                "shape": space.shape,
                "dtype": dtype.name if dtype.kind == "f" else "int64",
                "low": np.ravel(low).tolist(),
                "high": np.ravel(high).tolist(),
            }
        )

    @classmethod
    def of_levels(cls, motors: int) -> ActionSpace:
        """Describe actions that are just the levels."""
        return cls(shape=(motors,), dtype="float32", low=(-1,) * motors, high=(1,) * motors)

    def motors(self) -> tuple[int, ...]:
        """Return each motor's number of options, or 0 if it is continuous."""
        ranges = zip(self.low, self.high, strict=True)
        return tuple(int(high - low) + 1 if self.dtype == "int64" else 0 for low, high in ranges)

    def action(self, levels: Floats) -> NDArray[Any] | int:
        """Return the action for some levels."""
        ranges = zip(((levels + 1.0) / 2).tolist(), self.low, self.high, strict=True)
        values = [min(max(low + share * (high - low), low), high) for share, low, high in ranges]
        if self.dtype == "int64":
            values = list(map(round, values))
            if not self.shape:
                return int(values[0])
        return np.asarray(values, self.dtype).reshape(self.shape)

    def levels(self, action: Any) -> Floats:
        """Return the levels of an action."""
        values = np.asarray(action, float).ravel()
        if values.size != len(self.low) or not np.isfinite(values).all():
            raise SapienceError(f"an action is {len(self.low)} finite numbers, not {action!r}")
        spans = np.maximum(np.subtract(self.high, self.low), np.finfo(float).tiny)
        return np.asarray(2 * (values.clip(self.low, self.high) - self.low) / spans - 1, np.float32)
