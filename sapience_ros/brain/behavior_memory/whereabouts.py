"""Which inputs say where a body is, and how much each one counts."""

from __future__ import annotations

import math

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.behavior_memory.compass import HARMONICS, Compass
from sapience_ros.brain.jit import Doubles, kernel
from sapience_ros.brain.signals import Floats
from sapience_ros.brain.state import Stateful

WATCHED_INPUTS = 256
SLOW_S, SLOW_BESIDE_RING_S = 1.0, 5.0  # to change by a standard deviation
RING_GAIN = 2.0  # per metre of a harmonic
JUMP, SETTLED = 30.0, 100


@kernel
def _weigh(moments: Doubles, values: Floats, change: Floats, count: int, slow: float, gains: Floats) -> None:
    """Update each input's mean, variance and mean squared change, and from them its gain."""
    for index in range(len(gains)):
        offset = values[index] - moments[0, index]
        moments[0, index] += offset / count
        moments[1, index] += (offset * (values[index] - moments[0, index]) - moments[1, index]) / count
        moments[2, index] += (np.float64(change[index]) ** 2 - moments[2, index]) / count
        variance = moments[1, index] + moments[2, index] / count
        hurry = max(moments[2, index] * slow**2 / variance, 1.0)
        gains[index] = 1 / (math.sqrt(variance) * hurry) if variance > 1e-60 else 0


@kernel
def _move(held: Floats, values: Floats, gains: Floats, change: Floats) -> float:
    """Take in the known `values` and write their change. Return its square, as far as `gains` reach."""
    stride = 0.0
    for index in range(len(held)):
        known = not math.isnan(values[index])
        change[index] = values[index] - held[index] if known else 0
        held[index] = values[index] if known else held[index]
        stride += (change[index] * gains[index]) ** 2 if index < len(gains) else 0
    return stride


class Whereabouts(Stateful):
    """Turns observations into the values that places hold.

    An input counts by its standard deviation, and less if it changes quickly, as speeds do. A sensor with
    bearings tells where the task's goal is, not where the body is, and is left out. Further values follow:

    - With a ring and continuous motors, the ring as the `Compass` sees it.
    - With only discrete motors, the view before this one, which tells most look-alike places apart.
    """

    saved = ("moments", "count", "gains", "values", "stride", "compass", "opening")

    def __init__(self, anatomy: Anatomy) -> None:
        sensors, motors = anatomy.shape.sensors, anatomy.shape.motors
        owners = np.repeat(np.arange(len(sensors)), [sensor.size for sensor in sensors])
        relative = np.array([bool(sensor.bearings) for sensor in sensors])[owners]
        rings = [n for n, s in enumerate(sensors) if s.kind == "ring" and s.size > 2 * HARMONICS]
        in_ring = owners == (rings[0] if rings and not any(motors) else -1)
        plain = np.flatnonzero((relative == relative.all()) & ~in_ring)
        plain = np.sort(np.random.default_rng(0).permutation(plain)[:WATCHED_INPUTS])
        self.watched, self.plain = np.append(plain, np.flatnonzero(in_ring)), len(plain)
        self.compass = Compass(int(in_ring.sum()), len(motors)) if in_ring.any() else None
        self.exact = all(motors)
        further = 2 * HARMONICS if self.compass else self.plain * self.exact
        self.slow = 0 if self.exact else anatomy.ticks(SLOW_BESIDE_RING_S if self.compass else SLOW_S)
        self.moments = np.zeros((3, self.plain))
        self.gains, self.values = np.zeros((2, self.plain + further), np.float32)
        self.gains[self.plain :] = RING_GAIN * bool(self.compass)
        self.opening = 0.0  # the bearing of open space
        self.count, self.stride = 0, 0.0

    def of_goal(self, watched: Floats) -> Floats:
        """Return the values for the watched inputs of a goal, which has no view before it."""
        if self.compass:
            return np.append(watched[: self.plain], self.compass.sight(watched[self.plain :])[0])
        return np.append(watched, np.full(len(self.values) - self.plain, np.nan, np.float32))

    def follow(self, sensors: Floats, levels: Floats, *, linked: bool, learning: bool) -> Floats | None:
        """Set `values`, and return their change; or None after a gap, or a jump as when it is carried.

        An unknown input keeps its last value.
        """
        values, plain = sensors[self.watched], self.plain
        if self.compass:
            place, opening = self.compass.sight(values[plain:])
            values = np.append(values[:plain], place)
            if math.isfinite(opening.real):
                self.opening = float(np.angle(opening))
                self.compass.learn(opening, levels, linked=linked and learning)
        elif self.exact:
            moved = (values != self.values[:plain]).any()
            before = (self.values[:plain] if moved else self.values[plain:]) if linked else values
            values = np.append(values, before)
        change = np.empty_like(self.values)
        stride = _move(self.values, values, self.gains[:plain], change)
        if not (linked and learning):
            return None
        jumped = self.count > SETTLED and stride > JUMP * self.stride > 0
        self.stride += (min(stride, JUMP * self.stride or 1) - self.stride) / min(
            self.count + 1, 10 * SETTLED
        )
        if jumped:
            return None
        self.count += 1
        _weigh(self.moments, self.values, change, self.count, self.slow, self.gains[:plain])
        if self.exact:
            self.gains[plain:] = self.gains[:plain] / 2
        return change
