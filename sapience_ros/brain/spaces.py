"""Gymnasium spaces as a brain's sensors and motors."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.jit import Doubles, kernel
from sapience_ros.brain.shapes import MAX_MOTORS, MAX_OPTIONS, SensorShape, Strict
from sapience_ros.brain.signals import LARGEST, Floats

if TYPE_CHECKING:
    from gymnasium import Space

SMALLEST_IMAGE = 8
UNBOUNDED = math.inf, float(np.finfo(np.float32).max), float(np.finfo(np.float64).max)
LARGEST_WHOLE = 2**53  # beyond it, floats skip whole numbers


def numbers_in(value: Any, what: str) -> Doubles:
    """Return a number or an array of numbers as a flat array, or say that `what` is something else."""
    try:
        if value is not None:
            return np.array(value, np.float64).ravel()
    except (TypeError, ValueError, OverflowError):
        pass
    raise SapienceError(f"{what} must be numbers, not {' '.join(reprlib.repr(value).split())}")


def reward_in(value: Any) -> float:
    """Return a reward as a float, or say why it is not one."""
    numbers = numbers_in(value, "a reward")
    if numbers.size != 1:
        raise SapienceError(f"a reward is one number, not {numbers.size}; use no vector environment")
    if not abs(reward := float(numbers[0])) < LARGEST:
        raise SapienceError(f"a reward is a finite number under {LARGEST:g}, not {reward}")
    return reward


def flag_in(value: Any, name: str) -> bool:
    """Return `terminated` or `truncated` as a bool, or say why it is not one."""
    if isinstance(value, int | float | np.bool_ | np.number) or getattr(value, "shape", None) == ():
        return bool(value)
    raise SapienceError(
        f"{name} is True or False, not of type {type(value).__name__}; use no vector environment"
    )


@kernel
def _mark_unknown(given: Doubles, inputs: Floats) -> None:
    for index in range(len(given)):
        inputs[index] = given[index] if abs(given[index]) < LARGEST else math.nan


class Part(Strict):
    """One array within an observation."""

    path: tuple[int | str, ...] = ()  # the keys and indices that lead to it
    sensor: SensorShape
    planes: int = 1  # of an image whose channels or stacked frames come first

    def read(self, observation: Any) -> Doubles:
        """Return its numbers, in the order of `sensor`."""
        where = "observation" + "".join(f"[{key!r}]" for key in self.path)
        for key in self.path:
            try:
                observation = observation[key]
            except (LookupError, TypeError):
                raise SapienceError(f"the observation space has {where}, which is missing") from None
        numbers = numbers_in(observation, where)
        if numbers.size != self.sensor.size:
            raise SapienceError(f"{where} is {self.sensor.size} numbers, not {numbers.size}")
        if self.planes > 1:
            return numbers.reshape(self.planes, math.prod(self.sensor.shape[:2]), -1).swapaxes(0, 1).ravel()
        return numbers


def parts_of(space: Space[Any], path: tuple[int | str, ...] = ()) -> Iterator[Part]:
    """Yield the arrays of an observation space. A Box with rows and columns is an image."""
    from gymnasium import spaces

    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, inner in space.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces):
            yield from parts_of(inner, (*path, key))
    elif not isinstance(space, spaces.Box | spaces.MultiBinary | spaces.Discrete | spaces.MultiDiscrete):
        raise SapienceError(
            f"cannot observe {reprlib.repr(space)}: use spaces of numbers, or a Dict or Tuple of them"
        )
    elif size := math.prod(shape := space.shape or ()):
        planes, sensor = 1, SensorShape(shape=(size,))
        if len(shape) == 4 or (len(shape) == 3 and shape[0] < min(shape[1:])):
            planes, shape = shape[0], shape[1:]
        if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
            options = np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec).tolist()
            sensor = SensorShape(kind="symbols", shape=(size,), options=options)
        elif len(shape) in (2, 3) and min(shape[:2]) >= SMALLEST_IMAGE:
            sensor = SensorShape(kind="image", shape=(*shape[:2], size // math.prod(shape[:2])))
        yield Part(path=path, sensor=sensor, planes=planes if sensor.kind == "image" else 1)


def inputs_of(observation: Any, parts: tuple[Part, ...], size: int) -> Floats:
    """Return an observation as `size` inputs, with NaN for each that is not finite or is too large.

    A flat array is taken to be the inputs already, as `Brain.record_goal` returns them.
    """
    pair = isinstance(observation, tuple) and len(observation) == 2 and isinstance(observation[1], Mapping)
    if pair and not any(part.path[:1] == (1,) and len(part.path) > 1 for part in parts):
        raise SapienceError("this is the pair (observation, info) from reset(); pass reset()[0]")
    if not parts or (isinstance(observation, np.ndarray) and observation.shape == (size,)):
        given = numbers_in(observation, "an observation")
    else:
        given = np.concatenate([part.read(observation) for part in parts])
    if given.size != size:
        raise SapienceError(f"an observation is {size} numbers, not {given.size}")
    _mark_unknown(given, inputs := np.empty(size, np.float32))
    return inputs


class ActionSpace(Strict):
    """Converts between a task's actions and levels."""

    shape: tuple[int, ...]
    dtype: Literal[
        "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
        "float16", "float32", "float64",
    ]  # fmt: skip
    low: tuple[float, ...]
    high: tuple[float, ...]
    rounded: bool = False  # whole numbers that are too many to pick among, so they are driven as continuous

    @classmethod
    def of(cls, space: Space[Any]) -> ActionSpace:
        """Describe an action space. An unbounded side of a Box ends 2 from the other."""
        from gymnasium import spaces

        low: Any
        if isinstance(space, spaces.Box):
            low, high = space.low.astype(float), space.high.astype(float)
            no_low = ~space.bounded_below | np.isin(-low, UNBOUNDED)
            no_high = ~space.bounded_above | np.isin(high, UNBOUNDED)
            low = np.where(no_low, np.where(no_high, -1, high - 2), low)
            high = np.where(no_high, low + 2, high)
        elif isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
            low = np.asarray(space.start, float)
            high = low + (space.n if isinstance(space, spaces.Discrete) else space.nvec) - 1
        elif isinstance(space, spaces.MultiBinary):
            low, high = np.zeros(space.shape), np.ones(space.shape)
        else:
            raise SapienceError(
                f"cannot act in {reprlib.repr(space)}: use Box, Discrete, MultiDiscrete or MultiBinary"
            )
        if np.size(low) > MAX_MOTORS:
            raise SapienceError(f"a brain drives 1 to {MAX_MOTORS} motors, not {np.size(low)}")
        dtype, rounded = np.dtype(space.dtype), False
        if dtype.kind != "f":
            low, high = np.maximum(low, -LARGEST_WHOLE), np.minimum(high, LARGEST_WHOLE)
            if np.any(low > high):
                raise SapienceError(f"whole actions must lie within {LARGEST_WHOLE:,} of 0")
            rounded = isinstance(space, spaces.Box) and bool(np.sum(high - low + 1) > MAX_OPTIONS)
        return cls.model_validate(
            {
                "shape": space.shape,
                "dtype": dtype.name,
                "rounded": rounded,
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
        return tuple(int(high - low) + 1 if self.whole and not self.rounded else 0 for low, high in ranges)

    @property
    def whole(self) -> bool:
        """Whether actions are whole numbers."""
        return not self.dtype.startswith("float")

    def action(self, levels: Floats) -> NDArray[Any] | int:
        """Return the action for some levels."""
        ranges = zip(((levels + 1.0) / 2).tolist(), self.low, self.high, strict=True)
        # Here and in `levels`, halves keep the widest spans from overflowing.
        values = [min(max(2 * (lo / 2 + share * (hi / 2 - lo / 2)), lo), hi) for share, lo, hi in ranges]
        if self.whole:
            values = list(map(round, values))
            if not self.shape:
                return int(values[0])
        return np.asarray(values, self.dtype).reshape(self.shape)

    def levels(self, action: Any) -> Floats:
        """Return the levels of an action."""
        values = numbers_in(action, "an action")
        if values.size != len(self.low) or not np.isfinite(values).all():
            raise SapienceError(f"an action is {len(self.low)} finite numbers, not {action!r}")
        low, high = np.divide(self.low, 2), np.divide(self.high, 2)
        shares = ((values / 2).clip(low, high) - low) / np.maximum(high - low, np.finfo(float).tiny)
        return np.asarray(2 * shares - 1, np.float32)
