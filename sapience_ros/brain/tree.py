"""The layout of the belief tree, which follows from the sensors' shapes alone.

A saved brain's arrays are laid out by this file, so a change to it needs a new checkpoint format.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sapience_ros.brain.jit import Ints, Longs
from sapience_ros.brain.settings import BeliefSettings
from sapience_ros.brain.shapes import SensorShape
from sapience_ros.brain.signals import Floats

MAX_LEAF_INPUTS = 16
MAX_CHILDREN = 4
MAX_KERNELS = 300_000
MAX_TABLE_CELLS = 24_000_000
PATCH = 4
PAIRED_SECTORS = 4
SYMBOL_RADIUS = 0.1


class Leaf(NamedTuple):
    """A node that sees a few inputs. Its kernels' radius is in standard deviations."""

    inputs: tuple[int, ...]
    radius: float
    capacity: int


class Tree(NamedTuple):
    """The tree as flat arrays. Nodes are numbered leaves first and root last, children before parents.

    A `first_*` array gives each node's start in another array, and ends with that array's length.
    A node's table and its message belong to the edge to its parent.
    """

    leaves: int
    first_slot: Longs
    first_input: Longs
    inputs: Ints
    first_centre: Longs
    radius: Floats
    first_child: Longs
    parent: Longs
    first_table: Longs
    first_message: Longs


def plan_leaves(sensors: Sequence[SensorShape], settings: BeliefSettings) -> list[Leaf]:
    """Return the leaves."""
    ends = itertools.accumulate(sensor.size for sensor in sensors)
    parts = [
        (s.kind, np.arange(end - s.size, end).reshape(s.shape)) for s, end in zip(sensors, ends, strict=True)
    ]
    loose = [index for kind, inputs in parts if kind == "vector" for index in inputs.ravel().tolist()]
    bearings = [int(part.flat[at]) for s, (_, part) in zip(sensors, parts, strict=True) for at in s.bearings]
    leaves: list[Leaf] = []
    for kind, inputs in parts:
        if kind == "ring":
            leaves += _sectors(inputs.tolist(), bearings)
        elif kind == "image":
            leaves += _patches(inputs)
        elif kind == "symbols":
            leaves += _symbols(inputs.ravel().tolist())
    leaves += _groups(loose)
    if {kind for kind, _ in parts} == {"ring"}:  # nothing else would see the whole ring at once
        count = sum(sensor.size for sensor in sensors)
        leaves.append(Leaf(tuple(range(0, count, math.ceil(count / 4))), 3.0, 32))
    share = min(settings.capacity, MAX_KERNELS / sum(leaf.capacity for leaf in leaves))
    return [leaf._replace(capacity=max(int(leaf.capacity * share), 8)) for leaf in leaves]


def _symbols(labels: list[int]) -> Iterator[Leaf]:
    for label in labels:
        yield Leaf((label,), SYMBOL_RADIUS, 1024)
    if 1 < len(labels) <= MAX_LEAF_INPUTS:
        yield Leaf(tuple(labels), SYMBOL_RADIUS, 1024)


def _sectors(inputs: list[int], bearings: list[int]) -> Iterator[Leaf]:
    """Yield each sector alone, and those around the ring's start paired with each bearing.

    Whether a thing ahead is in the way depends on where the robot is going.
    """
    for index in inputs:
        yield Leaf((index,), 2.0, 32)
    side = min(len(inputs) // 2, PAIRED_SECTORS)
    for index, bearing in itertools.product(inputs[:side] + inputs[len(inputs) - side :], bearings):
        yield Leaf((bearing, index), 1.0, 128)


def _patches(inputs: Longs) -> Iterator[Leaf]:
    height, width, channels = inputs.shape
    for row, column, channel in itertools.product(
        range(0, height, PATCH), range(0, width, PATCH), range(channels)
    ):
        patch = inputs[row : row + PATCH, column : column + PATCH, channel]
        yield Leaf(tuple(patch.ravel().tolist()), 0.8 * math.sqrt(patch.size), 32)


def _groups(inputs: list[int]) -> Iterator[Leaf]:
    """Yield small groups of unordered inputs, and then, if they are few, all of them at three radii."""
    count = len(inputs)
    if count > 8 * MAX_LEAF_INPUTS:
        for start in range(0, count, MAX_LEAF_INPUTS):
            group = inputs[start : start + MAX_LEAF_INPUTS]
            yield Leaf(tuple(group), 0.8 * math.sqrt(len(group)), 32)
    elif count == 2:
        yield from (Leaf((index,), 0.4, 64) for index in inputs)
    else:
        for first, second in itertools.combinations(range(count), 2):
            if count <= 6 or second - first in (1, count - 1):
                yield Leaf((inputs[first], inputs[second]), 0.8, 256)
    if 0 < count <= MAX_LEAF_INPUTS:
        for radius, capacity in ((1.2, 256), (0.48, 512), (0.24, 1024)):
            yield Leaf(tuple(inputs), radius * math.sqrt(count), capacity)


def build_tree(leaves: Sequence[Leaf], parent_capacity: int) -> Tree:
    """Join runs of neighbouring nodes under parents, level by level, up to one root."""
    parent_capacity = min(
        parent_capacity, max(MAX_TABLE_CELLS // (2 * sum(leaf.capacity for leaf in leaves)), 8)
    )
    children = [0] * len(leaves)
    level = len(leaves)
    while level > 1 or len(children) == len(leaves):
        runs = np.array_split(np.arange(level), math.ceil(level / MAX_CHILDREN))
        children += [len(run) for run in runs]
        level = len(runs)
    capacities = [leaf.capacity for leaf in leaves]
    capacities += [parent_capacity] * (len(children) - len(leaves))

    def starts(lengths: Sequence[int]) -> Longs:
        return np.cumsum([0, *lengths], dtype=np.int64)

    return Tree(
        leaves=len(leaves),
        first_slot=starts(capacities),
        first_input=starts([len(leaf.inputs) for leaf in leaves]),
        inputs=np.array([index for leaf in leaves for index in leaf.inputs], np.int32),
        first_centre=starts([len(leaf.inputs) * leaf.capacity for leaf in leaves]),
        radius=np.array([leaf.radius for leaf in leaves], np.float32),
        first_child=starts(children),
        parent=np.repeat(np.arange(len(children), dtype=np.int64), children),
        first_table=starts([capacity * parent_capacity for capacity in capacities[:-1]]),
        first_message=starts([parent_capacity] * (len(children) - 1)),
    )
