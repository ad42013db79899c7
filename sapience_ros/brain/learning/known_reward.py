"""The part of the reward that the robot file states as a smooth formula over the brain's inputs.

Imagination works that part out, with its gradient, and the world model learns only the rest.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from sapience_ros.brain.expressions import Working
from sapience_ros.brain.learning.features import Features
from sapience_ros.brain.shapes import INPUTS, KnownTerm
from sapience_ros.brain.signals import LARGEST, Floats


class KnownReward:
    """The terms that read only inputs which are features as they are. Rows are states after a step."""

    def __init__(self, terms: Sequence[KnownTerm], features: Features) -> None:
        self.features, places = features.count, features.places()
        self.terms = []
        for term in terms:
            lines = [line._replace(columns=tuple(places[list(line.columns)].tolist())) for line in term.of]
            if all(column >= 0 for line in lines for column in line.columns):
                self.terms.append(term.model_copy(update={"of": tuple(lines)}))

    def __call__(self, states: Floats) -> tuple[Floats, list[list[Working]]]:
        """Return what the steps earn, as a column, and for each term its working at their ends and starts."""
        rewards, workings = np.zeros((len(states), 1)), []
        for term in self.terms:
            ends = [states[:, : self.features]]
            if term.progress:
                ends.append(ends[0] - states[:, self.features : 2 * self.features])
            workings.append(now := [Working(term.of, {INPUTS: each}) for each in ends])
            measure = now[1].result - now[0].result if term.progress else now[0].result
            rewards += np.where(measure == measure, term.weight * measure, 0)
        return rewards.clip(-LARGEST, LARGEST).astype(np.float32), workings

    def back(self, workings: list[list[Working]], slopes: Floats, by_state: Floats) -> None:
        """Add the gradient of something by the states, given its `slopes` by the rewards."""
        by_feature, by_change = by_state[:, : self.features], by_state[:, self.features : 2 * self.features]
        for term, ends in zip(self.terms, workings, strict=True):
            at_end, *at_start = (
                each.gradient(INPUTS, term.weight * slopes.astype(np.float64)) for each in ends
            )
            if term.progress:
                by_feature += at_start[0] - at_end
                by_change -= at_start[0]
            else:
                by_feature += at_end
