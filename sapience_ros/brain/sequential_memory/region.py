"""Sequential memory: a tapped delay line and a single-layer predictor (the hippocampus)."""

from __future__ import annotations

import math

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.jit import kernel, normalise
from sapience_ros.brain.learning.delay import Pending
from sapience_ros.brain.region import Region
from sapience_ros.brain.signals import Floats, Foresight, History, Likelihood, Observation, Prediction, Trend

RATE = 0.5


@kernel
def predict(matrix: Floats, slots: Floats, weights: Floats, births: Floats, prior: Floats) -> None:
    """Write p = softmax(W z) into `prior`, for the delay line z, over the kernels that exist."""
    prior[:] = 0
    for tap in range(len(slots)):
        for rank in range(slots.shape[1]):
            row, weight = matrix[tap, int(slots[tap, rank])], weights[tap, rank]
            for state in range(len(prior)):
                prior[state] += weight * row[state]
    highest = -np.inf
    for state in range(len(prior)):
        if births[state] > 0:
            highest = max(highest, prior[state])
    for state in range(len(prior)):
        prior[state] = math.exp(max(prior[state] - highest, -30.0)) if births[state] > 0 else 0
    normalise(prior)


@kernel
def train(matrix: Floats, slots: Floats, weights: Floats, error: Floats, rate: float) -> None:
    """Apply ΔW = η (target - p) zᵀ, given the `error` target - p."""
    for tap in range(len(slots)):
        for rank in range(slots.shape[1]):
            row, step = matrix[tap, int(slots[tap, rank])], np.float32(rate * weights[tap, rank])
            for state in range(len(error)):
                row[state] += step * error[state]


@kernel
def _forget_reborn(matrix: Floats, known: Floats, states: Floats, weights: Floats, births: Floats) -> None:
    for rank in range(len(states)):
        state = int(states[rank])
        if weights[rank] > 0 and known[state] != births[rank]:
            known[state] = births[rank]
            matrix[:, state] = matrix[:, :, state] = 0


@kernel
def _compare(prior: Floats, states: Floats, weights: Floats, error: Floats) -> float:
    """Write target - p into `error`, and return the share of the target that p missed."""
    for state in range(len(prior)):
        error[state] = -prior[state]
    for rank in range(len(states)):
        error[int(states[rank])] += weights[rank]
    missed = 0.0
    for difference in error:
        missed += abs(difference) / 2
    return missed


@kernel
def _shift(line: Floats, newest: Floats) -> None:
    for tap in range(len(line) - 1, -1, -1):
        for rank in range(len(newest)):
            line[tap, rank] = line[tap - 1, rank] if tap else newest[rank]


class SequentialMemory(Region):
    """Predicts the root's next likelihood from its last few."""

    saved = ("last_tick", "matrix", "births", "slots", "weights", "prior", "pending", "features", "tracked")

    def __init__(self, anatomy: Anatomy) -> None:
        super().__init__(anatomy)
        taps, root = self.sizes.taps, self.sizes.root
        self.matrix = np.zeros((taps, root, root), np.float32)
        self.births = np.zeros(root, np.float32)
        self.slots = np.zeros((taps, self.sizes.active), np.float32)
        self.weights = np.zeros_like(self.slots)
        self.prior, self._error = np.zeros((2, root), np.float32)
        self.pending, self.features, self.tracked = (
            Pending(anatomy),
            np.zeros(self.sizes.features, np.float32),
            -2,
        )

    def track(self, observation: Observation, foresight: Foresight) -> Trend:
        """Give the features' last change and its cause, or zeros after a gap. `foresight` is last tick's."""
        trend, features = Trend(self.sizes), self.anatomy.states.featurise(observation.sensors)
        self.pending.note(observation)
        if observation.tick == self.tracked + 1 and not observation.gap:
            trend.change = np.nan_to_num(features - self.features)
            trend.action = self.anatomy.action(self.pending.landed(observation, foresight.delay))
        self.features[:], self.tracked = features, observation.tick
        return trend

    def remember(self, observation: Observation, likelihood: Likelihood) -> tuple[History, Prediction]:
        """Learn from the last prediction, shift the delay line and predict again."""
        states, weights, missed = likelihood.slots, likelihood.weights, 0.0
        _forget_reborn(self.matrix, self.births, states, weights, likelihood.births)
        if not self.follows(observation, likelihood):
            self.weights[:] = 0
        elif np.count_nonzero(weights):
            missed = _compare(self.prior, states, weights, self._error)
            if observation.learning:
                train(self.matrix, self.slots, self.weights, self._error, RATE)
        _shift(self.slots, states)
        _shift(self.weights, weights)
        predict(self.matrix, self.slots, self.weights, self.births, self.prior)
        return (
            History(self.sizes, slots=self.slots, weights=self.weights),
            Prediction(self.sizes, error=missed, prior=self.prior),
        )
