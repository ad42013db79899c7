"""Sequential memory: a tapped delay line and a single-layer predictor (the hippocampus)."""

from __future__ import annotations

import math

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.jit import kernel
from sapience_ros.brain.kernels import normalise
from sapience_ros.brain.region import Region
from sapience_ros.brain.signals import Floats, Foresight, History, Likelihood, Observation, Prediction, Trend
from sapience_ros.brain.trends import Trends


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


class SequentialMemory(Region):
    """Predicts the root's next likelihood from its last few."""

    saved = ("last_tick", "matrix", "births", "slots", "weights", "prior", "trends", "tracked")

    def __init__(self, anatomy: Anatomy) -> None:
        super().__init__(anatomy)
        taps, root = self.sizes.taps, self.sizes.root
        self.matrix = np.zeros((taps, root, root), np.float32)
        self.births = np.zeros(root, np.float32)
        self.slots = np.zeros((taps, self.sizes.active), np.float32)
        self.weights = np.zeros_like(self.slots)
        self.prior = np.zeros(root, np.float32)
        self.trends, self.tracked = Trends(anatomy), -2

    def track(self, observation: Observation, foresight: Foresight) -> Trend:
        """Give each input's trend, where the root is too coarse to show it. `foresight` is last tick's."""
        follows = observation.tick == self.tracked + 1 and not observation.gap
        self.tracked = observation.tick
        return self.trends.track(observation, foresight, follows=follows)

    def remember(self, observation: Observation, likelihood: Likelihood) -> tuple[History, Prediction]:
        """Learn from the last prediction, shift the delay line and predict again."""
        states = likelihood.slots.astype(int)
        reborn = (likelihood.weights > 0) & (likelihood.births != self.births[states])
        if reborn.any():
            self.births[states[reborn]] = likelihood.births[reborn]
            self.matrix[:, states[reborn]] = self.matrix[:, :, states[reborn]] = 0
        missed = 0.0
        if not self.follows(observation, likelihood):
            self.weights[:] = 0
        elif likelihood.weights.any():
            error = -self.prior
            np.add.at(error, states, likelihood.weights)
            missed = float(np.abs(error).sum()) / 2
            if observation.learning:
                train(
                    self.matrix,
                    self.slots,
                    self.weights,
                    error,
                    self.anatomy.settings.sequential_memory.learning_rate,
                )
        self.slots[1:], self.weights[1:] = self.slots[:-1], self.weights[:-1]
        self.slots[0], self.weights[0] = likelihood.slots, likelihood.weights
        predict(self.matrix, self.slots, self.weights, self.births, self.prior)
        return (
            History(self.sizes, slots=self.slots, weights=self.weights),
            Prediction(self.sizes, error=missed, prior=self.prior),
        )
