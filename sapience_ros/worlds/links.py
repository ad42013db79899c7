"""Imperfect links, for any simulated signal: delay, jitter, loss and a limit on bits."""

from __future__ import annotations

from collections import deque
from typing import Any, Generic, TypeVar

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from sapience_ros.body.simulator import LinkSettings
from sapience_ros.brain.jit import Doubles

Item = TypeVar("Item")


def quantise(values: ArrayLike, low: ArrayLike, high: ArrayLike, bits: float) -> Doubles:
    """Return the middle of whichever of 2^bits equal bins from `low` to `high` each value falls in."""
    bins, span = round(2**bits), np.subtract(high, low)
    index = np.floor(np.subtract(values, low) / np.where(span > 0, span, 1) * bins).clip(0, bins - 1)
    return np.asarray(low + (index + 0.5) * span / bins)


class Link(Generic[Item]):
    """Carries items in order. Each is late by the delay, give or take the jitter, or is lost."""

    def __init__(self, settings: LinkSettings, random: np.random.Generator) -> None:
        self.settings, self.random = settings, random
        self._carried: deque[tuple[float, Item]] = deque()

    def send(self, item: Item, now_s: float) -> None:
        """Put an item on its way."""
        late_s = self.settings.delay_s + self.settings.jitter_s * self.random.uniform(-1, 1)
        if self.random.random() >= self.settings.loss:
            self._carried.append(
                (max(now_s + late_s, self._carried[-1][0] if self._carried else now_s), item)
            )

    def arrivals(self, until_s: float) -> list[tuple[float, Item]]:
        """Return the items that have arrived by a time, each with when."""
        arrived = []
        while self._carried and self._carried[0][0] <= until_s + 1e-9:
            arrived.append(self._carried.popleft())
        return arrived

    def clear(self) -> None:
        """Drop whatever is on its way."""
        self._carried.clear()


class DelayedActions(gymnasium.Wrapper[Any, Any, Any, Any]):
    """A Gymnasium task whose actions take effect some steps late. Until the first does, the action is 0."""

    def __init__(self, env: gymnasium.Env[Any, Any], steps: int) -> None:
        super().__init__(env)
        self.link: Link[Any] = Link(LinkSettings(delay_s=steps / 10), np.random.default_rng(0))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        self.link.clear()
        self.steps, self.acting = 0, np.zeros(self.action_space.shape or (), self.action_space.dtype)[()]
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> Any:
        self.link.send(action, self.steps / 10)
        if arrived := self.link.arrivals(self.steps / 10):
            self.acting = arrived[-1][1]
        self.steps += 1
        return self.env.step(self.acting)
