"""A layer's encoder: each input is coded by the nearest of a fixed number of remembered ones, its places.

An input further than the radius from every place becomes a new one. Once all are in use, the two closest
merge to make room and the radius grows to their distance. So a small discrete world keeps one place for
each state, and a large or continuous one is covered evenly.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from sapience_ros.brain.jit import Longs, kernel
from sapience_ros.brain.signals import Floats

SMALLEST_RADIUS = 0.05
RECHECKS = 4


class Places(NamedTuple):
    """Distances here are squared, and in the units that the gains give."""

    centres: Floats  # (inputs, capacity), in the sensors' own units
    gaps: Floats  # per place: the distance to the nearest other, when last measured
    visits: Floats
    used: Longs  # one number
    radius: Floats  # one number


def new_places(inputs: int, capacity: int) -> Places:
    """Return an encoder that has seen nothing."""
    gaps, visits = np.zeros((2, capacity), np.float32)
    radius = np.full(1, SMALLEST_RADIUS**2, np.float32)
    return Places(np.zeros((inputs, capacity), np.float32), gaps, visits, np.zeros(1, np.int64), radius)


@kernel
def measure(places: Places, values: Floats, gains: Floats, distances: Floats, skipped: int) -> int:
    """Write the distance to each place, leaving out unknown inputs. Return the nearest but for `skipped`."""
    used = places.used[0]
    distances[:used] = 0
    for index in range(len(gains)):
        value, gain, centres = values[index], gains[index], places.centres[index]
        if not math.isnan(value):
            for place in range(used):
                offset = (value - centres[place]) * gain
                distances[place] += offset * offset
    nearest, least = -1, np.float32(np.inf)
    for place in range(used):
        if distances[place] < least and place != skipped:
            nearest, least = place, distances[place]
    return nearest


@kernel
def closest_pair(places: Places, gains: Floats, scratch: Floats) -> tuple[int, int]:
    """Return the two closest places, the less visited first, and set the radius to their distance."""
    one = other = 0
    for _ in range(RECHECKS):
        for place in range(len(places.gaps)):
            if places.gaps[place] < places.gaps[one]:
                one = place
        believed = places.gaps[one]
        other = max(measure(places, places.centres[:, one], gains, scratch, one), 0)
        places.gaps[one] = scratch[other]
        if scratch[other] <= 1.05 * believed:
            break
    places.radius[0] += 0.1 * (max(places.gaps[one], SMALLEST_RADIUS**2) - places.radius[0])
    return (one, other) if places.visits[one] <= places.visits[other] else (other, one)


@kernel
def settle(places: Places, place: int, values: Floats, distances: Floats) -> None:
    """Put a place at `values`, whose `distances` were just measured."""
    places.gaps[place], places.visits[place] = np.inf, 0
    for other in range(places.used[0]):
        if other != place:
            places.gaps[other] = min(places.gaps[other], distances[other])
            places.gaps[place] = min(places.gaps[place], distances[other])
    for index in range(len(values)):
        places.centres[index, place] = values[index]
    places.used[0], distances[place] = max(places.used[0], place + 1), 0
