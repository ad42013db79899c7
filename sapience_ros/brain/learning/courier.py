"""Carrying the world model from one region to another, a small piece each tick."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from sapience_ros.brain.learning.layout import count_weights
from sapience_ros.brain.learning.model import WorldModel, network_widths
from sapience_ros.brain.learning.states import StateSpace
from sapience_ros.brain.signals import Weights
from sapience_ros.brain.state import Stateful

PIECES = 6  # of the largest network


def signal_sizes(space: StateSpace, action_width: int, hidden: int) -> tuple[int, int]:
    """Return how many weights and how many scales the `model` signal carries."""
    weights = max(map(count_weights, network_widths(space, action_width, hidden)))
    return math.ceil(weights / PIECES), sum(scale.values.size for scale in WorldModel.new_scales(space))


class Courier(Stateful):
    """One end of the `model` topic.

    A network is copied whole before its first piece is sent, and used only once its last has come. So a lost
    piece delays a network, and never spoils it.
    """

    saved = ("staged", "turn", "delivered")

    def __init__(self, model: WorldModel, piece: int) -> None:
        self.model, self.piece = model, piece
        sizes: Sequence[int] = [len(network.weights) for network in model.networks]
        self.parts = [(index, start) for index, size in enumerate(sizes) for start in range(0, size, piece)]
        self.staged = np.zeros(PIECES * piece, np.float32)
        self.turn = 0  # the part that is due next
        self.delivered = np.zeros(len(sizes), np.bool_)

    def send(self, signal: Weights) -> None:
        """Put the next piece in a signal, with all the scales."""
        model, (index, start) = self.model, self.parts[self.turn]
        if not start:
            weights = model.networks[index].weights
            self.staged[: len(weights)] = weights
        signal.part, signal.weights = 1 + self.turn, self.staged[start : start + self.piece]
        signal.novelty_weight, signal.ever_ends = model.novelty_weight, model.ever_ends
        signal.silence = model.silence
        signal.scales = np.concatenate([scale.values.ravel() for scale in model.scales])
        self.turn = (self.turn + 1) % len(self.parts)

    def receive(self, signal: Weights) -> None:
        """Take what `send` put in a signal. A blank one, or one that came already, changes nothing."""
        model, part = self.model, int(signal.part) - 1
        if not 0 <= part < len(self.parts) or part == self.turn - 1:
            return
        model.novelty_weight, model.ever_ends = signal.novelty_weight, bool(signal.ever_ends)
        model.silence, values = signal.silence, signal.scales
        for scale in model.scales:
            scale.values.flat[:], values = values[: scale.values.size], values[scale.values.size :]
        index, start = self.parts[part]
        if start and part != self.turn:
            self.turn = 0
            return
        self.staged[start : start + self.piece], self.turn = signal.weights, part + 1
        weights = model.networks[index].weights
        if start + self.piece >= len(weights):
            weights[:], self.delivered[index] = self.staged[: len(weights)], True
