"""Where each layer lies in a network's flat array of weights."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sapience_ros.brain.signals import Floats


class Layer(NamedTuple):
    """Views of a layer's weights, or of their gradients."""

    matrix: Floats
    vectors: Floats  # the bias, and then for a hidden layer the gain and the shift


def _shapes(widths: Sequence[int]) -> list[tuple[int, int, int]]:
    """Return each layer's inputs, vectors and outputs."""
    pairs = list(itertools.pairwise(widths))
    return [(rows, 3 if at < len(pairs) else 1, columns) for at, (rows, columns) in enumerate(pairs, 1)]


def count_weights(widths: Sequence[int]) -> int:
    """Return the number of weights in a network."""
    return sum((rows + vectors) * columns for rows, vectors, columns in _shapes(widths))


def split_layers(flat: Floats, widths: Sequence[int]) -> list[Layer]:
    """Return views of each layer in a flat array of weights."""
    layers = []
    for rows, vectors, columns in _shapes(widths):
        block, flat = np.split(flat, [(rows + vectors) * columns])
        layers.append(Layer(*np.split(block.reshape(-1, columns), [rows])))
    return layers
