"""Dopamine: the teaching signal of the serial decision maker."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import NamedTuple

from sapience_ros.brain.learning.readout import Context
from sapience_ros.brain.state import Stateful


class Transition(NamedTuple):
    """One real step, and the critic's view of it."""

    before: Context
    now: Context
    reward: float
    value_before: float
    value_now: float  # 0 after a termination
    discount: float
    learning: bool


class Dopamine(Stateful, ABC):
    """A model of reward prediction error. One that has weights of its own names them in `saved`."""

    @abstractmethod
    def release(self, step: Transition) -> float:
        """Return how much better than expected a step went, in the reward's units."""


class TemporalDifference(Dopamine):
    """δ = r + γ V(s') - V(s)."""

    def release(self, step: Transition) -> float:
        return step.reward + step.discount * step.value_now - step.value_before
