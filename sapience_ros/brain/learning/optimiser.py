"""The optimiser: AdamW (Loshchilov and Hutter, 2019), along the principal axes of each layer's inputs.

Hidden units rise and fall together. So plain Adam spends its steps on the few directions that they share,
and is slow in all the others. Along the axes, each direction gets a step of its own size. This is one side
of SOAP (Vyas and others, 2024). Directions that hardly vary are damped, or a network with few examples would
bend wildly between them. A network's first layer keeps its axes, so that it can drop an input.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from sapience_ros.brain.jit import kernel
from sapience_ros.brain.learning.layout import count_weights, split_layers
from sapience_ros.brain.signals import Floats
from sapience_ros.brain.state import Stateful

MOMENTUM, SQUARE_MOMENTUM, WEIGHT_DECAY = 0.9, 0.999, 0.01
DAMPING = 0.1  # an axis with this share of the mean variance takes steps of 1/√2 the size
WATCHED_EVERY, WATCHED_ROWS = 4, 192
TURNED_EVERY, EARLY_STEPS, EARLY_HASTE = 100, 200, 5


@kernel
def _adam(gradient: Floats, moments: Floats, rate: float, count: int) -> None:
    """Turn a gradient into a step. Tiny constants keep the moments from being subnormal, which is slow."""
    size = np.float32(rate * math.sqrt(1 - SQUARE_MOMENTUM**count) / (1 - MOMENTUM**count))
    mean, square = moments[0], moments[1]
    for index in range(len(gradient)):
        slope = gradient[index] + np.float32(1e-15)
        mean[index] += np.float32(1 - MOMENTUM) * (slope - mean[index])
        square[index] += np.float32(1 - SQUARE_MOMENTUM) * (slope * slope - square[index])
        gradient[index] = size * mean[index] / np.sqrt(square[index] + np.float32(1e-16))


@kernel
def _descend(weights: Floats, step: Floats, rate: float) -> None:
    kept = np.float32(1 - rate * WEIGHT_DECAY)
    for index in range(len(weights)):
        weights[index] = kept * weights[index] - step[index]


class Axes(Stateful):
    """The principal axes of one layer's inputs, as the columns of `basis`."""

    saved = ("products", "basis", "shares")

    def __init__(self, width: int) -> None:
        self.products, self.basis = np.zeros((width, width), np.float32), np.eye(width, dtype=np.float32)
        self.shares = np.ones((width, 1), np.float32)  # of a full step

    def watch(self, rows: Floats, rate: float) -> None:
        """Take in some inputs."""
        self.products += np.float32(rate) * (rows.T @ rows - self.products)

    def turn(self, mean: Floats, square: Floats) -> None:
        """Find the axes anew, and carry Adam's moments over to them."""
        variances, basis = np.linalg.eigh(self.products)
        variances, change = variances.clip(1e-20), basis.T @ self.basis
        mean[:], square[:], self.basis[:] = change @ mean, np.square(change) @ square, basis
        self.shares[:, 0] = np.sqrt(variances / (variances + DAMPING * variances.mean()))


class Optimiser(Stateful):
    """That of one network. Write its `gradient`, and then take a `step`, which spoils that."""

    saved = ("moments", "axes", "count")

    def __init__(self, widths: Sequence[int]) -> None:
        self.gradient = np.zeros(count_weights(widths), np.float32)
        self.moments = np.zeros((2, len(self.gradient)), np.float32)
        self.axes, self.count = [Axes(width) for width in widths[1:-1]], 0
        self._slopes, self._means, self._squares = (
            [layer.matrix for layer in split_layers(flat, widths)[1:]]
            for flat in (self.gradient, *self.moments)
        )

    def step(self, weights: Floats, hidden: Sequence[Floats], rate: float) -> None:
        """Move some weights downhill. `hidden` has what each hidden layer gave for the batch."""
        haste = EARLY_HASTE if self.count < EARLY_STEPS else 1
        for at, (axes, slopes) in enumerate(zip(self.axes, self._slopes, strict=True)):
            if self.count % WATCHED_EVERY == 0:
                axes.watch(hidden[at][:WATCHED_ROWS], haste * WATCHED_EVERY / TURNED_EVERY)
            if not self.count or (self.count + at) % (TURNED_EVERY // haste) == 0:  # one layer at a time
                axes.turn(self._means[at], self._squares[at])
            slopes[:] = axes.basis.T @ slopes
        self.count += 1
        _adam(self.gradient, self.moments, rate, self.count)
        for axes, steps in zip(self.axes, self._slopes, strict=True):
            np.dot(axes.basis, axes.shares * steps, out=steps)
        _descend(weights, self.gradient, rate)
