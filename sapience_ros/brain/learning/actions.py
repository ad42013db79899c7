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
        """Return the action for one row of levels."""
        action = np.zeros(self.width, np.float32)
        action[: self.continuous] = levels[self.sliders]
        for head, columns in self.choices.items():
            last = self.options[head] - 1
            action[columns.start + min(max(round((float(levels[head]) + 1) / 2 * last), 0), last)] = 1
        return action

    def decode(self, action: Floats) -> Floats:
        """Return the levels of one action. Of each choice's options, the largest wins."""
        levels = np.empty(len(self.options), np.float32)
        levels[self.sliders] = action[: self.continuous].clip(-1, 1)
        for head, columns in self.choices.items():
            levels[head] = 2 * action[columns].argmax() / max(self.options[head] - 1, 1) - 1
        return levels
