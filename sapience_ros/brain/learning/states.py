"""The state: the one vector that the world model and both decision makers read.

    features | their last change | the action that caused it | the cells

The world model predicts the change, from which the first three parts follow. It takes the cells to stay.
"""

from __future__ import annotations

import numpy as np

from sapience_ros.brain.learning.features import Features
from sapience_ros.brain.learning.gating import CELL_FLOATS, CELL_WIDTH
from sapience_ros.brain.learning.known_reward import KnownReward
from sapience_ros.brain.shapes import BodyShape
from sapience_ros.brain.signals import Cells, Floats, Observation, Trend

HISTORY_EMPHASIS = 0.15  # at least; see `history.py`


class StateSpace:
    """Makes states."""

    def __init__(self, shape: BodyShape, cells: int, action_width: int) -> None:
        self.featurise = Features(shape.sensors)
        self.known_reward = KnownReward(shape.reward, self.featurise)
        self.features = self.featurise.count
        self.change = slice(self.features, 2 * self.features)
        self.action = slice(self.change.stop, self.change.stop + action_width)
        self.width, self.gating = self.action.stop + cells * CELL_WIDTH, cells * CELL_FLOATS
        self.emphasis = np.ones(self.width, np.float32)
        self.emphasis[self.change] = self.emphasis[self.action] = HISTORY_EMPHASIS

    def state(self, observation: Observation, cells: Cells, trend: Trend) -> Floats:
        """Return one tick's state."""
        return np.concatenate(
            [self.featurise(observation.sensors), trend.change, trend.action, cells.contents]
        )

    def advance(self, states: Floats, changes: Floats, actions: Floats) -> Floats:
        """Return the states that follow, given how some actions changed the features."""
        features, cells = states[:, : self.features], states[:, self.action.stop :]
        return np.concatenate([features + changes, changes, actions, cells], axis=1)

    def advance_back(self, slopes: Floats) -> tuple[Floats, Floats]:
        """Return the gradients by the changes and the actions, given the `slopes` by the next states."""
        return slopes[:, : self.features] + slopes[:, self.change], slopes[:, self.action]
