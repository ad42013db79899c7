"""Levels: the one scale, from -1 to 1, on which every motor is commanded.

A motor with n options spreads them evenly over the scale. A gate is such a motor too. What is learned
about a motor is linear in its basis: one-hot for options, and (level, level²) for a continuous one.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sapience_ros.brain.jit import Longs, RandomState, inlined, kernel, uniform
from sapience_ros.brain.signals import Floats

STEPS = 9  # the levels of a continuous motor that compete to be chosen


class Heads(NamedTuple):
    """The motors (and gates) of one choice."""

    options: Longs  # 0 for a continuous motor
    first: Longs  # where each one's basis starts, and then the end of the last


def lay_out(options: Sequence[int], start: int = 0) -> Heads:
    """Return heads whose bases follow one another from column `start`."""
    widths = [count or 2 for count in options]
    return Heads(np.array(options, np.int64), np.cumsum([start, *widths], dtype=np.int64))


@kernel
def option_of(level: float, options: int) -> int:
    """Return the option nearest to a level."""
    return min(max(int((level + 1) / 2 * (options - 1) + 0.5), 0), options - 1)


@kernel
def level_of(option: int, options: int) -> float:
    """Return the level of an option."""
    return 2 * option / max(options - 1, 1) - 1


@inlined
def add_basis(heads: Heads, head: int, level: float, scale: float, row: Floats) -> None:
    """Add a level's basis, times `scale`, to its columns of `row`."""
    first, options = heads.first[head], heads.options[head]
    if options:
        row[first + option_of(level, options)] += scale
    else:
        row[first] += scale * level
        row[first + 1] += scale * (level * level - 0.5)


@inlined
def preference(heads: Heads, head: int, level: float, row: Floats) -> float:
    """Return the product of a level's basis with `row`."""
    first, options = heads.first[head], heads.options[head]
    if options:
        return float(row[first + option_of(level, options)])
    return float(row[first] * level + row[first + 1] * (level * level - 0.5))


@inlined
def winner(heads: Heads, head: int, row: Floats) -> float:
    """Return the level of the highest preference."""
    first, options = heads.first[head], heads.options[head]
    if options:
        best = 0
        for option in range(1, options):
            if row[first + option] > row[first + best]:
                best = option
        return level_of(best, options)
    slope, curve = row[first], row[first + 1]
    if abs(slope) < -2 * curve:
        return level_of(option_of(slope / (-2 * curve), STEPS), STEPS)
    return 1.0 if slope > 0 else -1.0 if slope < 0 or curve > 0 else 0.0


@kernel
def random_level(options: int, random: RandomState) -> float:
    """Return a random level. A continuous motor is often at a limit, as good policies are."""
    if options:
        return level_of(int(uniform(random) * options), options)
    return min(max(3 * uniform(random) - 1.5, -1.0), 1.0)
