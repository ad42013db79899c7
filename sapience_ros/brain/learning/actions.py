"""Actions as a network sees them: the continuous levels, and then each choice among options, one-hot."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from sapience_ros.brain.signals import Floats


class ActionCode:
    """Converts rows of levels to rows of actions, and back."""

    def __init__(self, options: Sequence[int]) -> None:
        """`options` has each motor's or gate's count of options, or 0 if it is continuous."""
        self.options = tuple(options)
        self.sliders = np.flatnonzero(np.equal(options, 0))  # where the continuous levels are
        self.continuous = len(self.sliders)
        ends = itertools.accumulate(options, initial=self.continuous)
        self.choices = {
            head: slice(start, end)
            for head, (start, end) in enumerate(itertools.pairwise(ends))
            if end > start
        }
        self.width = self.continuous + sum(options)

    def encode(self, levels: Floats) -> Floats:
        """Return the action for a row of levels, or for each of several."""
        actions = np.zeros((*levels.shape[:-1], self.width), np.float32)
        actions[..., : self.continuous] = levels[..., self.sliders]
        for head, columns in self.choices.items():
            last = self.options[head] - 1
            picked = np.minimum(np.maximum(np.rint((levels[..., head, None] + 1) * (last / 2)), 0), last)
            actions[..., columns] = picked == np.arange(last + 1)
        return actions

    def decode(self, actions: Floats) -> Floats:
        """Return the levels of an action, or of each of several. Of a choice's options, the largest wins."""
        levels = np.empty((*actions.shape[:-1], len(self.options)), np.float32)
        levels[..., self.sliders] = actions[..., : self.continuous].clip(-1, 1)
        for head, columns in self.choices.items():
            levels[..., head] = 2 * actions[..., columns].argmax(axis=-1) / max(self.options[head] - 1, 1) - 1
        return levels
