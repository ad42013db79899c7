"""The signals that regions exchange.

A signal is one flat float32 array with named views into it, so both runtimes carry the very same
bits. The file of the same name in ``msg/`` says what each field means.
"""

from __future__ import annotations

import math
from enum import IntEnum
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float32]

LARGEST = 1e18  # for an input or a reward: its square still fits a float32


class Sizes(NamedTuple):
    """The dimensions that fix the shape of every signal for one brain."""

    inputs: int
    motors: int
    cells: int = 0
    slots: int = 0
    code: int = 0
    active: int = 0
    root: int = 0
    taps: int = 0
    features: int = 0
    action: int = 0
    state: int = 0
    weights: int = 0
    scales: int = 0
    lessons: int = 0
    levels: int = 0
    held: int = 0
    gating: int = 0


class Scalar:
    """A one-number field of a signal."""

    dimensions: tuple[str, ...] = ()

    def __set_name__(self, owner: type[Signal], name: str) -> None:
        self.index = list(fields(owner)).index(name)

    def __get__(self, signal: Signal, owner: type[Signal]) -> float:
        return signal.data.item(self.index)

    def __set__(self, signal: Signal, value: float) -> None:
        signal.data[self.index] = value


class Array:
    """An array field of a signal, shaped by the named members of `Sizes`.

    `indexes` names the size that its values must stay under. With `unknowns`, it may hold NaN.
    """

    def __init__(self, *dimensions: str, indexes: str = "", unknowns: bool = False) -> None:
        self.dimensions = dimensions
        self.indexes, self.unknowns = indexes, unknowns

    def __set_name__(self, owner: type[Signal], name: str) -> None:
        self.name = name

    def __get__(self, signal: Signal, owner: type[Signal]) -> Floats:
        span, shape = signal.layout.fields[self.name]
        return signal.data[span] if len(shape) == 1 else signal.data[span].reshape(shape)

    def __set__(self, signal: Signal, value: ArrayLike) -> None:
        self.__get__(signal, type(signal))[...] = value


class Layout(NamedTuple):
    """Where each field lies in a signal's data, and its shape."""

    fields: dict[str, tuple[slice, tuple[int, ...]]]
    length: int


def fields(kind: type[Signal]) -> dict[str, Scalar | Array]:
    """Return a signal's fields in wire order."""
    return {name: f for name, f in vars(kind).items() if isinstance(f, Scalar | Array)}


@cache
def _layout(kind: type, sizes: Sizes) -> Layout:
    spans, start = {}, 0
    for name, field in fields(kind).items():
        shape = tuple(getattr(sizes, dimension) for dimension in field.dimensions)
        spans[name] = slice(start, start + math.prod(shape)), shape
        start += math.prod(shape)
    return Layout(spans, start)


class Signal:
    """One topic's value at one tick. All zeros is the blank value: it says nothing."""

    def __init__(self, sizes: Sizes, **values: ArrayLike) -> None:
        self.layout = _layout(type(self), sizes)  # type: ignore[arg-type]
        self.data: Floats = np.zeros(self.layout.length, np.float32)
        self.tick = -1
        self.stale = False
        for name, value in values.items():
            setattr(self, name, value)

    def check(self, sizes: Sizes) -> None:
        """Raise `ValueError` unless a signal from outside is safe for the kernels to read."""
        arrays = {name: field for name, field in fields(type(self)).items() if isinstance(field, Array)}
        unknown = sum(np.isnan(getattr(self, name)).sum() for name, field in arrays.items() if field.unknowns)
        if np.isfinite(self.data).sum() + unknown != self.data.size:
            raise ValueError("it holds a number that is not finite")
        for name, field in arrays.items():
            if field.indexes:
                values, limit = getattr(self, name), getattr(sizes, field.indexes)
                if values.size and not 0 <= values.min() <= values.max() < limit:
                    raise ValueError(f"its {name} are not all from 0 to {limit - 1}")

    @property
    def blank(self) -> bool:
        """Whether it lacks something that a reader cannot do without."""
        return False


class Source(IntEnum):
    """Who drove the motors."""

    STOP = 0
    RECOVERY = 1
    TELEOP = 2
    HABIT = 3
    DELIBERATE = 4
    GOAL = 5


class Gate(IntEnum):
    """What a choice does with one cell, by its level."""

    HIDE = -1
    READ = 0
    WRITE = 1


class Observation(Signal):
    """The sensors now, and what was done and earned since the last tick."""

    reward = Scalar()
    terminated = Scalar()
    truncated = Scalar()
    outcome = Scalar()
    learning = Scalar()
    gap = Scalar()
    fault = Scalar()
    armed = Scalar()
    source = Scalar()
    travelled = Scalar()
    covered = Scalar()
    sensors = Array("inputs", unknowns=True)
    levels = Array("motors")
    physical = Array("motors")
    gates = Array("cells")

    @property
    def chosen(self) -> bool:
        """Whether `levels` was somebody's choice, and not a stop or a reflex."""
        return self.source >= Source.TELEOP

    @property
    def teaches(self) -> bool:
        """Whether the regions may learn on this tick."""
        return bool(self.learning and not self.fault)

    @property
    def ends_episode(self) -> bool:
        """Whether this is an episode's last observation."""
        return bool(self.terminated or self.truncated)

    @property
    def taken(self) -> Floats:
        """The winning command's levels, for the motors and then the gates."""
        return np.concatenate((self.levels, self.gates))


class Belief(Signal):
    """The most probable kernels of every node of the belief tree."""

    kernels = Scalar()
    slots = Array("code", indexes="slots")
    weights = Array("code")
    births = Array("code")
    origins = Array("code")

    def check(self, sizes: Sizes) -> None:
        super().check(sizes)
        if self.origins.max() >= sizes.slots:
            raise ValueError(f"its origins are not all under {sizes.slots}")

    @property
    def blank(self) -> bool:
        """Whether it says nothing, because the belief network is silent or has learned nothing."""
        return not self.kernels


class Foresight(Signal):
    """The state expected for the moment when a command that is sent now will land."""

    predicted = Scalar()
    delay = Scalar()
    model_error = Scalar()
    strangeness = Scalar()
    state = Array("state", unknowns=True)


class Likelihood(Signal):
    """The evidence for the root's kernels, before any prior."""

    slots = Array("active", indexes="root")
    weights = Array("active")
    births = Array("active")


class Curiosity(Signal):
    """How much this tick taught the belief network."""

    reward = Scalar()
    information_gain = Scalar()
    novelty = Scalar()


class History(Signal):
    """The root's likelihood on each of the last few ticks, newest first."""

    slots = Array("taps", "active", indexes="root")
    weights = Array("taps", "active")


class Trend(Signal):
    """How the features have just changed, and the action that changed them."""

    change = Array("features")
    action = Array("action")


class Prediction(Signal):
    """The root's prior for the next tick."""

    error = Scalar()
    prior = Array("root")


class Cells(Signal):
    """What the working-memory cells show."""

    written = Scalar()
    shown = Scalar()
    slots = Array("cells", "active", indexes="root")
    weights = Array("cells", "active")
    contents = Array("held")
    gating = Array("gating")


class Choice(Signal):
    """The serial decision maker's selection."""

    active = Scalar()
    dopamine = Scalar()
    value = Scalar()
    explore_next = Scalar()
    levels = Array("motors")
    gates = Array("cells")
    greedy_levels = Array("motors")
    greedy_gates = Array("cells")

    @property
    def greedy(self) -> Floats:
        """The best levels known, for the motors and then the gates."""
        return np.concatenate((self.greedy_levels, self.greedy_gates))


class MotorCommand(Signal):
    """One source's bid for the motors, or its abstention."""

    active = Scalar()
    confidence = Scalar()
    levels = Array("motors")
    gates = Array("cells")


class Executed(Signal):
    """The command that won, and what the limits made of it."""

    source = Scalar()
    protective_stop = Scalar()
    levels = Array("motors")
    physical = Array("motors")
    gates = Array("cells")


class Weights(Signal):
    """A piece of one of the world model's networks, and all of its scales."""

    part = Scalar()
    novelty_weight = Scalar()
    silence = Scalar()
    ever_ends = Scalar()
    scales = Array("scales")
    weights = Array("weights")


class Lessons(Signal):
    """The best levels known for some stored states, and the rule for working memory's gates."""

    given = Scalar()
    states = Array("lessons", "state", unknowns=True)
    levels = Array("lessons", "levels")
    gating = Array("gating")


class Done(Signal):
    """A node's word that it has finished a tick."""

    node = Scalar()
