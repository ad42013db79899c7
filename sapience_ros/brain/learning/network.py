"""A small neural network and its gradients. Every region that has a network uses this one.

Each hidden layer is a matrix product, layer normalisation (Ba and others, 2016) and a smooth rectifier:

    z = x W + b        n = (z - mean z) / std z        u = gain n + shift        h = u (1 + u / √(u² + 2)) / 2

NumPy does the products, and one compiled loop the rest.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cache
from typing import ClassVar, NamedTuple, cast

import numpy as np
from threadpoolctl import ThreadpoolController

from sapience_ros.brain.jit import kernel
from sapience_ros.brain.learning.layout import Layer, count_weights, split_layers
from sapience_ros.brain.learning.optimiser import Optimiser
from sapience_ros.brain.signals import Floats
from sapience_ros.brain.state import Stateful

HALF, ONE, SOFTNESS, VARIANCE_FLOOR = np.float32(0.5), np.float32(1), np.float32(2), np.float32(1e-4)
FIRST_INPUT, FIRST_OUTPUT = 0.2, 0.1  # a new network is nearly linear, and says nearly nothing
YOUNG_UPDATES = 1500
KNEE = 0.05  # the weights of an input that has grown past this size are hardly shrunk


def on_one_core() -> AbstractContextManager[object]:
    """Hold NumPy's products to one thread. At these sizes more threads gain nothing, and they spin."""
    return cast("AbstractContextManager[object]", _thread_pools().limit(limits=1, user_api="blas"))


_thread_pools = cache(ThreadpoolController)


def youth(updates: int) -> float:
    """Return 1 at first, and then less with the root of age. Step sizes and regularisers follow it."""
    return math.sqrt(YOUNG_UPDATES / max(updates, YOUNG_UPDATES))


class Tape(NamedTuple):
    """What a forward pass leaves for the backward one."""

    inputs: list[Floats]  # of each layer
    normalised: list[Floats]  # n, of each hidden layer
    precisions: list[Floats]  # 1 / std z, likewise

    @staticmethod
    def join(tapes: Sequence[Tape]) -> Tape:
        """Return the tape of one pass over all the rows of several."""
        parts = zip(*tapes, strict=True)
        return Tape(*([np.concatenate(arrays) for arrays in zip(*part, strict=True)] for part in parts))


@kernel
def _activate(sums: Floats, vectors: Floats, hidden: Floats, precisions: Floats) -> None:
    """Turn x W, in `sums`, into n, and write h."""
    bias, gain, shift, width = vectors[0], vectors[1], vectors[2], sums.shape[1]
    share = ONE / np.float32(width)
    for row in range(len(sums)):
        z, total, squares = sums[row], np.float32(0), np.float32(0)
        for unit in range(width):
            z[unit] += bias[unit]
            total += z[unit]
            squares += z[unit] * z[unit]
        mean = total * share
        precisions[row] = ONE / np.sqrt(abs(squares * share - mean * mean) + VARIANCE_FLOOR)
        hidden[row, 0] = mean
    for row in range(len(sums)):
        z, h, mean, precision = sums[row], hidden[row], hidden[row, 0], precisions[row]
        for unit in range(width):
            n = (z[unit] - mean) * precision
            u = n * gain[unit] + shift[unit]
            z[unit], h[unit] = n, HALF * u * (ONE + u / np.sqrt(u * u + SOFTNESS))


@kernel
def _activate_back(
    slopes: Floats, normalised: Floats, precisions: Floats, vectors: Floats, sums: Floats
) -> None:
    """Turn the gradient by h, in `slopes`, into that by z. Write the gradients of the vectors into `sums`."""
    gain, shift, width = vectors[1], vectors[2], slopes.shape[1]
    by_bias, by_gain, by_shift, share = sums[0], sums[1], sums[2], ONE / np.float32(width)
    sums[:] = 0
    for row in range(len(slopes)):
        d, n, total, along = slopes[row], normalised[row], np.float32(0), np.float32(0)
        for unit in range(width):
            u = n[unit] * gain[unit] + shift[unit]
            root = ONE / np.sqrt(u * u + SOFTNESS)
            d[unit] *= HALF * (ONE + u * root * (ONE + SOFTNESS * root * root))
        for unit in range(width):
            by_gain[unit] += d[unit] * n[unit]
            by_shift[unit] += d[unit]
        for unit in range(width):
            d[unit] *= gain[unit]
            total += d[unit]
            along += d[unit] * n[unit]
        total, along, precision = total * share, along * share, precisions[row]
        for unit in range(width):
            d[unit] = (d[unit] - total - n[unit] * along) * precision
            by_bias[unit] += d[unit]


@kernel
def _approach(weights: Floats, goal: Floats, rate: float) -> None:
    for index in range(len(weights)):
        weights[index] += np.float32(rate) * (goal[index] - weights[index])


@kernel
def _shrink_rows(matrix: Floats, by: float) -> None:
    """Shorten each row, a short one most. This drives the weights of a useless input to 0 (a group lasso)."""
    for row in matrix:
        squares = np.float32(1e-20)
        for weight in row:
            squares += weight * weight
        size = math.sqrt(squares / len(row))
        kept = np.float32(max(1 - by / size / (1 + size / KNEE), 0.0))
        for column in range(len(row)):
            row[column] *= kept


class Network(Stateful):
    """A multilayer perceptron. `widths` are those of its inputs, its hidden layers and its outputs."""

    saved: ClassVar[tuple[str, ...]] = ("weights",)

    def __init__(self, widths: Sequence[int], random: np.random.Generator) -> None:
        self.widths, self.weights = list(widths), np.zeros(count_weights(widths), np.float32)
        self.layers = split_layers(self.weights, widths)
        for matrix, vectors in self.layers:
            matrix[:] = random.normal(0, len(matrix) ** -0.5, matrix.shape)
            vectors[1:2] = 1
        # Without biases, normalisation would hide from the later layers how large the input is.
        self.layers[0].vectors[0] = random.normal(0, 1, widths[1])
        self.layers[0].matrix[:] *= FIRST_INPUT
        self.layers[-1].matrix[:] *= FIRST_OUTPUT

    def forward(self, rows: Floats) -> tuple[Floats, Tape]:
        """Return the outputs for some rows of inputs, and the tape."""
        tape = Tape([rows], [], [])
        for matrix, vectors in self.layers[:-1]:
            sums = np.dot(rows, matrix)
            rows, precisions = np.empty_like(sums), np.empty(len(sums), np.float32)
            _activate(sums, vectors, rows, precisions)
            tape.inputs.append(rows)
            tape.normalised.append(sums)
            tape.precisions.append(precisions)
        outputs = np.dot(rows, self.layers[-1].matrix)
        outputs += self.layers[-1].vectors
        return outputs, tape

    def __call__(self, rows: Floats) -> Floats:
        """Return the outputs for some rows of inputs."""
        return self.forward(rows)[0]

    def follow(self, leader: Network, rate: float) -> None:
        """Move some of the way to another network's weights."""
        _approach(self.weights, leader.weights, rate)

    def average(self, trainee: TrainedNetwork, share: float, most: int) -> None:
        """Be a trainee's mean over a `share` of its life, up to `most` steps, and so rid of their noise."""
        self.follow(trainee, 1 / min(max(share * trainee.steps, 1), most))

    def input_gradient(self, tape: Tape, slopes: Floats) -> Floats:
        """Return the gradient of something by the inputs, given its `slopes` by the outputs."""
        return np.asarray(np.dot(self._backward(tape, slopes, None), self.layers[0].matrix.T))

    def _backward(self, tape: Tape, slopes: Floats, gradients: list[Layer] | None) -> Floats:
        """Return the gradient by the first layer's sums, and write that by the weights if asked."""
        for index in range(len(self.layers) - 1, 0, -1):
            if gradients:
                np.dot(tape.inputs[index].T, slopes, out=gradients[index].matrix)
            slopes = np.dot(slopes, self.layers[index].matrix.T)
            vectors = self.layers[index - 1].vectors
            sums = gradients[index - 1].vectors if gradients else np.empty_like(vectors)
            _activate_back(slopes, tape.normalised[index - 1], tape.precisions[index - 1], vectors, sums)
        return slopes


class TrainedNetwork(Network):
    """A network with its optimiser."""

    saved = ("weights", "optimiser", "steps")

    def __init__(self, widths: Sequence[int], random: np.random.Generator) -> None:
        super().__init__(widths, random)
        self.optimiser, self.steps = Optimiser(widths), 0
        self._gradients = split_layers(self.optimiser.gradient, widths)

    def weight_gradient(self, tape: Tape, slopes: Floats) -> Floats:
        """Return the gradient of something by the weights, given its `slopes` by the outputs."""
        slopes.sum(axis=0, out=self._gradients[-1].vectors[0])
        first = self._backward(tape, slopes, self._gradients)
        np.dot(tape.inputs[0].T, first, out=self._gradients[0].matrix)
        return self.optimiser.gradient

    def descend(self, tape: Tape, slopes: Floats, rate: float, sparsity: float = 0.0) -> None:
        """Take one step down a loss, given its `slopes` by the outputs.

        With `sparsity`, an input must keep earning its weights. On few examples that generalises far better.
        """
        self.weight_gradient(tape, slopes)
        self.steps += 1
        self.optimiser.step(self.weights, tape.inputs[1:], rate)
        _shrink_rows(self.layers[0].matrix, rate * sparsity)
