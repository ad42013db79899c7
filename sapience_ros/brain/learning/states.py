"""The state: the one vector that the world model and both decision makers read.

    features | their last change | the action that caused it | the cells

The world model predicts the change, from which the first three parts follow. It takes the cells to stay.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from sapience_ros.brain.jit import Longs
from sapience_ros.brain.shapes import SensorShape
from sapience_ros.brain.signals import Cells, Floats, Observation, Trend

MOST_FEATURES = 512  # of one sensor
IMAGE_CELLS = 8  # along each side
SYMBOL_OPTIONS = 64  # of a symbol that does not say how many it has
CELL_WIDTH = 16
HISTORY_EMPHASIS = 0.15  # where the present is enough, history only gives a network more ways to be wrong


def _runs(length: int, most: int) -> tuple[Longs, Floats]:
    """Return the starts and lengths of at most `most` nearly equal runs."""
    edges = np.linspace(0, length, min(length, most) + 1).astype(np.int64)
    return edges[:-1], np.diff(edges).astype(np.float32)


def _averaged(shape: Sequence[int], most: Sequence[int]) -> Callable[[Floats], Floats]:
    """Return a function that shrinks an array to `most` along each axis, by averaging neighbours."""
    shrunk = [
        (axis, *_runs(*pair)) for axis, pair in enumerate(zip(shape, most, strict=True)) if pair[0] > pair[1]
    ]

    def average(values: Floats) -> Floats:
        values = values.reshape(shape)
        for axis, starts, lengths in shrunk:
            sums = np.add.reduceat(values, starts, axis).swapaxes(axis, -1)
            values = (sums / lengths).swapaxes(axis, -1).astype(np.float32)
        return values.ravel()

    return average


def _one_hot(counts: Sequence[int], values: Floats) -> Floats:
    features, known = np.zeros(sum(counts), np.float32), ~np.isnan(values)
    starts = np.cumsum(counts) - counts
    features[starts[known] + (values % counts)[known].astype(np.int64)] = 1
    return features


def _unwrapped(bearings: list[int], values: Floats) -> Floats:
    """Put each direction's sine in its place, and its cosine at the end, so that nothing jumps at ±π."""
    features = np.append(values, np.cos(values[bearings]))
    features[bearings] = np.sin(values[bearings])
    return features


def _featuriser(sensor: SensorShape) -> Callable[[Floats], Floats]:
    if sensor.kind == "symbols":
        most = math.ceil(MOST_FEATURES / sensor.size)
        return partial(
            _one_hot, [min(n, max(most, 2)) for n in sensor.options or [SYMBOL_OPTIONS] * sensor.size]
        )
    if sensor.kind == "image":
        return _averaged(sensor.shape, (IMAGE_CELLS, IMAGE_CELLS, MOST_FEATURES // IMAGE_CELLS**2))
    if sensor.bearings:
        return partial(_unwrapped, list(sensor.bearings))
    return _averaged((sensor.size,), (MOST_FEATURES,))


class StateSpace:
    """Makes states. Features are the inputs in their own units, with symbols one-hot and images shrunk."""

    def __init__(self, sensors: Sequence[SensorShape], cells: int, action_width: int) -> None:
        ends = np.cumsum([sensor.size for sensor in sensors])
        self._parts = [
            (slice(end - s.size, end), _featuriser(s)) for s, end in zip(sensors, ends, strict=True)
        ]
        self.features = len(self.featurise(np.zeros(ends[-1], np.float32)))
        self.change = slice(self.features, 2 * self.features)
        self.action = slice(self.change.stop, self.change.stop + action_width)
        self.width = self.action.stop + cells * CELL_WIDTH
        self.emphasis = np.ones(self.width, np.float32)
        self.emphasis[self.change] = self.emphasis[self.action] = HISTORY_EMPHASIS

    def featurise(self, sensors: Floats) -> Floats:
        """Return the features of an observation's inputs."""
        return np.concatenate([featurise(sensors[span]) for span, featurise in self._parts])

    def state(self, observation: Observation, cells: Cells, trend: Trend) -> Floats:
        """Return one tick's state. A cell gives its best kernel, one-hot."""
        held = np.zeros((len(cells.slots), CELL_WIDTH), np.float32)
        held[np.arange(len(held)), cells.slots[:, 0].astype(np.int64) % CELL_WIDTH] = cells.weights[:, 0] > 0
        return np.concatenate([self.featurise(observation.sensors), trend.change, trend.action, held.ravel()])

    def advance(self, states: Floats, changes: Floats, actions: Floats) -> Floats:
        """Return the states that follow, given how some actions changed the features."""
        features, cells = states[:, : self.features], states[:, self.action.stop :]
        return np.concatenate([features + changes, changes, actions, cells], axis=1)

    def advance_back(self, slopes: Floats) -> tuple[Floats, Floats]:
        """Return the gradients by the changes and the actions, given the `slopes` by the next states."""
        return slopes[:, : self.features] + slopes[:, self.change], slopes[:, self.action]
