"""Features: the inputs as the networks see them, in their own units.

Most inputs are features as they are. A symbol is one-hot. A direction gives its sine and its cosine, so that
nothing jumps at ±π. An image, or a very long sensor, is shrunk by averaging neighbours. A colour image
is shrunk in grey, and also gives the size and place of each colour in it.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sapience_ros.brain.jit import Longs, kernel
from sapience_ros.brain.learning.colours import COLOURS, SPOT, find_colours
from sapience_ros.brain.shapes import SensorShape
from sapience_ros.brain.signals import Floats

MOST_FEATURES = 512  # of one sensor
IMAGE_CELLS, GREY_CELLS = 8, 4  # along each side; the second is for the grey of a colour image
SYMBOL_OPTIONS = 64  # of a symbol that does not say how many it has
MEAN, SINE, COSINE, MATCH, COLOUR = range(5)


class Terms(NamedTuple):
    """Each feature is a sum of terms, and each term is a function of one input."""

    sources: Longs  # the input
    targets: Longs  # the feature
    kinds: Longs
    counts: Longs  # of the inputs in a MEAN, or of the options of a symbol
    options: Longs  # the one that a MATCH or a COLOUR stands for


@kernel
def _sum_terms(terms: Terms, inputs: Floats, features: Floats) -> None:
    for term in range(len(terms.sources)):
        value, kind, count = inputs[terms.sources[term]], terms.kinds[term], np.float32(terms.counts[term])
        if kind == MEAN:
            features[terms.targets[term]] += value / count
        elif kind == MATCH:
            features[terms.targets[term]] = np.floor(value % count) == terms.options[term]
        elif kind != COLOUR:
            features[terms.targets[term]] = math.sin(value) if kind == SINE else math.cos(value)


def _one_hot(sensor: SensorShape) -> tuple[Longs, ...]:
    most = max(math.ceil(MOST_FEATURES / sensor.size), 2)
    counts = np.minimum(sensor.options or [SYMBOL_OPTIONS] * sensor.size, most)
    sources, targets = np.repeat(np.arange(sensor.size), counts), np.arange(counts.sum())
    options = targets - (np.cumsum(counts) - counts)[sources]
    return sources, targets, np.full_like(sources, MATCH), counts[sources], options


def _unwrapped(sensor: SensorShape) -> tuple[Longs, ...]:
    sources = np.append(np.arange(sensor.size), sensor.bearings)
    kinds = np.full_like(sources, MEAN)
    kinds[list(sensor.bearings)], kinds[sensor.size :] = SINE, COSINE
    return sources, np.arange(len(sources)), kinds, np.ones_like(sources), np.zeros_like(sources)


def _averaged(shape: Sequence[int], most: Sequence[int]) -> tuple[Longs, ...]:
    cells = np.minimum(shape, most)
    runs = [
        np.repeat(np.arange(count), np.diff(np.arange(count + 1) * length // count))
        for length, count in zip(shape, cells, strict=True)
    ]
    targets = np.ravel(np.ravel_multi_index(np.ix_(*runs), tuple(cells)))
    kinds, options = np.full_like(targets, MEAN), np.zeros_like(targets)
    return np.arange(len(targets)), targets, kinds, np.bincount(targets)[targets], options


def _coloured(sensor: SensorShape) -> bool:
    return sensor.kind == "image" and sensor.shape[2] == 3


def _with_colours(sensor: SensorShape) -> tuple[Longs, ...]:
    grey, spots = _averaged(sensor.shape, (GREY_CELLS, GREY_CELLS, 1)), np.arange(COLOURS * SPOT)
    added = 0 * spots, grey[1].max() + 1 + spots, np.full_like(spots, COLOUR), np.ones_like(spots), spots
    return tuple(map(np.concatenate, zip(grey, added, strict=True)))


def _terms_of(sensor: SensorShape) -> tuple[Longs, ...]:
    if sensor.kind == "symbols":
        return _one_hot(sensor)
    if _coloured(sensor):
        return _with_colours(sensor)
    if sensor.kind == "image":
        return _averaged(sensor.shape, (IMAGE_CELLS, IMAGE_CELLS, MOST_FEATURES // IMAGE_CELLS**2))
    return _unwrapped(sensor) if sensor.bearings else _averaged((sensor.size,), (MOST_FEATURES,))


class Features:
    """Turns a body's inputs into features, and back."""

    def __init__(self, sensors: Sequence[SensorShape]) -> None:
        parts, self.inputs, self.count = [], 0, 0
        self.images: list[tuple[slice, tuple[int, ...], slice]] = []  # in colour: inputs, shape and spots
        for sensor in sensors:
            sources, targets, *rest = _terms_of(sensor)
            parts.append((self.inputs + sources, self.count + targets, *rest))
            self.inputs, self.count = self.inputs + sensor.size, self.count + int(targets.max()) + 1
            if _coloured(sensor):
                spots = slice(self.count - COLOURS * SPOT, self.count)
                self.images.append((slice(self.inputs - sensor.size, self.inputs), sensor.shape, spots))
        self.terms = Terms(*(np.concatenate(column, dtype=np.int64) for column in zip(*parts, strict=True)))

    def __call__(self, inputs: Floats) -> Floats:
        """Return the features. One that needs an unknown input is NaN, but an unknown symbol is all 0."""
        features = np.zeros(self.count, np.float32)
        _sum_terms(self.terms, inputs, features)
        for pixels, shape, spots in self.images:
            find_colours(inputs[pixels].reshape(shape), features[spots].reshape(COLOURS, SPOT))
        return features

    def inputs_of(self, features: Floats) -> Floats:
        """Return inputs that have these features."""
        sources, targets, kinds, _, options = self.terms
        inputs, values = np.full(self.inputs, np.nan, np.float32), features[targets]
        plain, turned, shown = kinds <= SINE, kinds == COSINE, (kinds == MATCH) & (values > 0)
        inputs[sources[plain]], inputs[sources[shown]] = values[plain], options[shown]
        inputs[sources[turned]] = np.arctan2(inputs[sources[turned]], values[turned])
        return inputs

    def places(self) -> Longs:
        """Return the feature that is each input just as it is, or -1."""
        sources, targets, kinds, counts, _ = self.terms
        places, plain = np.full(self.inputs, -1), (kinds == MEAN) & (counts == 1)
        places[sources[plain]] = targets[plain]
        return places

    def origins(self, old: Features, inputs: Longs) -> Longs:
        """Return which of another body's features each one is, or -1, given the same for the inputs."""
        known = {key: feature for feature, key in enumerate(old._keys(np.arange(old.inputs)))}
        return np.array([known.get(key, -1) for key in self._keys(inputs)], np.int64)

    def _keys(self, names: Longs) -> list[tuple[int, ...]]:
        """Return each feature's first term, with a name in place of its input."""
        sources, targets, *rest = self.terms
        first = np.unique(targets, return_index=True)[1]
        return list(map(tuple, np.column_stack([names[sources], *rest])[first].tolist()))
