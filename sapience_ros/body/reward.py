"""The task: reward terms over sensor channels, and what ends an attempt."""

from __future__ import annotations

import math
from collections.abc import Mapping
from enum import IntEnum
from typing import Literal, NamedTuple

from pydantic import Field, PositiveFloat, model_validator

from sapience_ros.body.formula import Text
from sapience_ros.body.names import Topic
from sapience_ros.brain.shapes import Strict

Ending = Literal["success", "failure"]


class Outcome(IntEnum):
    """How an attempt ended."""

    FAILURE = -1
    NEITHER = 0
    SUCCESS = 1


class Term(Strict):
    """One part of the reward."""

    of: Text = Field(
        description="A channel (`goal.distance`), a sensor (the Euclidean length of its channels), "
        "or a [formula](tasks.md#formulas)."
    )
    weight: float = Field(ge=-1e9, le=1e9, description="What one unit of the measure pays.")
    progress: bool = Field(False, description="Measure the fall since the last tick.")
    squared: bool = Field(False, description="Measure the square.")
    below: float | None = Field(None, description="Measure 1 while under this value, else 0.")
    above: float | None = Field(None, description="Measure 1 while over this value, else 0.")
    ends: Ending | None = Field(None, description="End the attempt when the threshold is crossed.")

    @model_validator(mode="after")
    def _one_measure(self) -> Term:
        thresholds = (self.below is not None) + (self.above is not None)
        if thresholds + self.progress + self.squared > 1:
            raise ValueError("give only one of progress, squared, below and above")
        if self.ends and not thresholds:
            raise ValueError("ends needs a threshold: below or above")
        return self

    def measure(self, before: float, now: float) -> float:
        """Return the term before its weight. What is unknown measures 0."""
        if self.below is not None:
            return float(now < self.below)
        if self.above is not None:
            return float(now > self.above)
        value = before - now if self.progress else now * now if self.squared else now
        return value if math.isfinite(value) else 0.0


class Steps:
    """Tells a jump in a measure of progress, as when its target is moved, from its usual steps."""

    FACTOR, ENOUGH, FORGETTING = 4.0, 30, 0.995

    def __init__(self) -> None:
        self._largest, self._count = 0.0, 0
        self._jump = 0.0  # the last step, if it was one

    def jumps(self, step: float) -> bool:
        """Take one tick's change, and return whether it is far beyond the largest of the recent ones.

        A second such step in the same direction is no jump: the robot has sped up.
        """
        carries_on, self._jump = step * self._jump > 0, 0.0
        if not abs(step) > 0:
            return False
        self._count += 1
        if self._count > self.ENOUGH and abs(step) > self.FACTOR * self._largest and not carries_on:
            self._largest, self._jump = 1.5 * self._largest, step
        else:
            self._largest = max(abs(step), self.FORGETTING * self._largest)
        return bool(self._jump)


class Joystick(Strict):
    """Two buttons of a `sensor_msgs/Joy` topic."""

    topic: Topic = Field("joy", description="The gamepad's topic.")
    good: int = Field(0, ge=0, description="The index of the button that rewards.")
    bad: int = Field(1, ge=0, description="The index of the button that punishes.")


class Score(NamedTuple):
    """The verdict on one tick."""

    reward: float = 0.0
    outcome: Outcome = Outcome.NEITHER
    terminated: bool = False
    truncated: bool = False


class Reward(Strict):
    """The `reward` section of the robot file."""

    terms: dict[str, Term] = Field({}, description="Named terms, summed every tick.")
    topic: Topic | None = Field(None, description="A `std_msgs/Float32` topic whose values are added.")
    button_reward: float = Field(1.0, ge=0, description="What `good` pays, and `bad` costs.")
    joystick: Joystick | None = Field(None, description="Gamepad buttons for `good` and `bad`.")
    time_limit_s: PositiveFloat | None = Field(None, description="The longest attempt.")
    at_time_limit: Ending | Literal["neither"] = Field("failure", description="How such an attempt counts.")

    def failing(self, now: Mapping[str, float]) -> list[str]:
        """Return the terms that would end an attempt in failure at once."""
        return [
            n for n, term in self.terms.items() if term.ends == "failure" and term.measure(0, now[term.of])
        ]

    def measures(self, before: Mapping[str, float], now: Mapping[str, float]) -> dict[str, float]:
        """Return each term's unweighted measure of the step from one tick's quantities to the next."""
        return {name: term.measure(before[term.of], now[term.of]) for name, term in self.terms.items()}

    def score(self, before: Mapping[str, float], now: Mapping[str, float], age_s: float) -> Score:
        """Judge the step from one tick's quantities to the next, `age_s` into an attempt."""
        reward, endings = 0.0, []
        for term, measure in zip(self.terms.values(), self.measures(before, now).values(), strict=True):
            reward += term.weight * measure
            if measure and term.ends:
                endings.append(Outcome[term.ends.upper()])
        if endings:
            return Score(reward, min(endings), terminated=True)
        if self.time_limit_s is not None and age_s >= self.time_limit_s:
            return Score(reward, Outcome[self.at_time_limit.upper()], truncated=True)
        return Score(reward)
