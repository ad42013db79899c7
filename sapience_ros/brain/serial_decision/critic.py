"""The critic: the return that is expected from taking an action in a state.

    Q(s, a) = offset + scale (v(s, continuous levels) + Σ_choices advantage(s, continuous levels)[option])

It is linear in each one-hot choice, so its gradient compares the options exactly. The offset and the scale
follow the returns, and the last layer is adjusted to keep Q as it was (PopArt; van Hasselt and others, 2016).

The offset also learns by itself, from the mean error. Left to the networks, the level of Q takes thousands of
updates to settle, and meanwhile drifts fastest where the data is. That gives Q a false slope.
"""

from __future__ import annotations

import numpy as np

from sapience_ros.brain.learning.actions import ActionCode
from sapience_ros.brain.learning.network import Network, TrainedNetwork, youth
from sapience_ros.brain.signals import Floats
from sapience_ros.brain.state import Stateful

CRITICS = 2
RATE, SPARSITY = 3e-3, 0.1
TARGET_RATE, SCALE_RATE, LEVEL_RATE = 0.06, 0.01, 0.5
MISS_LIMIT = 3.0


class Critic(Stateful):
    """Networks that learn, and slow copies of them that give the targets. It reads standardised states."""

    saved = ("networks", "targets", "offset", "scale")

    def __init__(self, inputs: int, hidden: int, code: ActionCode, random: np.random.Generator) -> None:
        self.continuous = code.continuous
        widths = [inputs + code.continuous, hidden, hidden, 1 + code.width - code.continuous]
        self.networks = [TrainedNetwork(widths, random) for _ in range(CRITICS)]
        self.targets = [Network(widths, random) for _ in range(CRITICS)]
        for network, target in zip(self.networks, self.targets, strict=True):
            network.layers[-1].matrix[:] = 0
            target.weights[:] = network.weights
        self.offset = self.scale = 0.0

    def value(self, states: Floats, actions: Floats) -> Floats:
        """Return Q, as the mean of the slow copies."""
        inputs, picks = self._split(states, actions)
        outputs = sum(target(inputs) for target in self.targets)
        return np.asarray(
            (outputs * picks).sum(axis=1) * np.float32(self.scale / CRITICS) + np.float32(self.offset)
        )

    def advantages(self, states: Floats, actions: Floats) -> Floats:
        """Return what each option adds to Q, as the mean of the slow copies."""
        if actions.shape[1] == self.continuous:
            return actions[:, :0]
        inputs = self._split(states, actions)[0]
        return np.asarray(sum(net(inputs)[:, 1:] for net in self.targets) * np.float32(self.scale / CRITICS))

    def gradient(self, states: Floats, actions: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Return the gradients of a weighted sum of Q by the states and actions. The networks take turns."""
        network = self.networks[self.networks[0].steps % CRITICS]
        inputs, picks = self._split(states, actions)
        outputs, tape = network.forward(inputs)
        scaled = np.float32(self.scale) * weights[:, None]
        by_state, by_level = np.split(network.input_gradient(tape, picks * scaled), [states.shape[1]], axis=1)
        return by_state, np.concatenate([by_level, outputs[:, 1:] * scaled], axis=1)

    def update(self, states: Floats, actions: Floats, returns: Floats, weights: Floats) -> None:
        """Take one step toward some returns."""
        self._rescale(returns)
        inputs, picks = self._split(states, actions)
        young = youth(self.networks[0].steps)
        wanted = (returns - np.float32(self.offset)) / np.float32(self.scale)
        for network, target in zip(self.networks, self.targets, strict=True):
            outputs, tape = network.forward(inputs)
            misses = ((outputs * picks).sum(axis=1) - wanted).clip(-MISS_LIMIT, MISS_LIMIT)
            network.descend(tape, picks * (misses * weights)[:, None], RATE * young, SPARSITY * young**2)
            target.follow(network, TARGET_RATE)
        errors = (wanted - (self.targets[-1](inputs) * picks).sum(axis=1)).clip(-MISS_LIMIT, MISS_LIMIT)
        self.offset += LEVEL_RATE * self.scale * float(np.average(errors, weights=weights))

    def _split(self, states: Floats, actions: Floats) -> tuple[Floats, Floats]:
        """Return the networks' inputs, and which of their outputs are summed."""
        inputs = np.concatenate([states, actions[:, : self.continuous]], axis=1)
        return inputs, np.concatenate(
            [np.ones((len(states), 1), np.float32), actions[:, self.continuous :]], axis=1
        )

    def _rescale(self, returns: Floats) -> None:
        mean, spread = float(returns.mean(dtype=np.float64)), float(returns.std(dtype=np.float64))
        least = max(1e-5 * abs(mean), 1e-20)
        if not self.scale:
            self.offset, self.scale = mean, max(spread, least)
            return
        offset = self.offset + SCALE_RATE * (mean - self.offset)
        scale = max(self.scale + SCALE_RATE * (spread + abs(mean - offset) - self.scale), spread / 10, least)
        for network in (*self.networks, *self.targets):
            matrix, bias = network.layers[-1]
            matrix *= np.float32(self.scale / scale)
            bias *= np.float32(self.scale / scale)
            bias[0, 0] += (self.offset - offset) / scale
        self.offset, self.scale = offset, scale
