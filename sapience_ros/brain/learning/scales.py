"""Running scales, so that nothing depends on the units or offsets of the inputs."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from sapience_ros.brain.jit import Doubles, kernel
from sapience_ros.brain.shapes import SensorShape
from sapience_ros.brain.signals import Floats
from sapience_ros.brain.state import Stateful

OUTLIER = 10.0
SETTLED = 100
JITTER_TICKS = 3000
WHITE, SMOOTH, MUTED = 1.3, 0.3, 0.1
REPEATS = 5  # an input that repeats its last value so often, early on, is a cue and not noise


@kernel
def _accumulate(values: Floats, counts: Doubles, means: Doubles, variances: Doubles) -> None:
    """Take one step of Welford's method. Once settled, a wild value counts as a merely large one."""
    for index in range(len(values)):
        if not math.isnan(values[index]):
            counts[index] += 1
            offset = values[index] - means[index]
            if counts[index] > SETTLED and variances[index] > 0:
                limit = OUTLIER * math.sqrt(variances[index])
                offset = min(max(offset, -limit), limit)
            share = 1 / counts[index]
            means[index] += share * offset
            variances[index] = (1 - share) * (variances[index] + share * offset * offset)


@kernel
def _note_changes(values: Floats, counts: Doubles, last: Floats, jitters: Floats, suspects: Floats) -> None:
    for index in range(len(values)):
        if not math.isnan(values[index]):
            if counts[index]:
                share = 1 / min(counts[index], JITTER_TICKS)
                jitters[index] += share * ((values[index] - last[index]) ** 2 - jitters[index])
                suspects[index] -= values[index] == last[index] and counts[index] <= SETTLED
            last[index] = values[index]


@kernel
def _gains(variances: Doubles, pooled: bool, gains: Floats) -> None:
    if pooled:
        shared = variances.sum() / len(variances)
        gains[:] = 1 / math.sqrt(shared) if shared > 1e-60 else 0
    else:
        for index, variance in enumerate(variances):
            gains[index] = 1 / math.sqrt(variance) if variance > 1e-60 else 0


@kernel
def _mute_noise(counts: Doubles, jitters: Floats, suspects: Floats, gains: Floats, noise: Floats) -> None:
    """Clear each input that has once been less than white. Good control can make a real speed look white."""
    smooth = False
    for index in range(len(gains)):
        roughness = jitters[index] * gains[index] ** 2  # 2 for white noise
        smooth |= 0 < roughness < SMOOTH
        if counts[index] > SETTLED and roughness < WHITE:
            suspects[index] = 0
    for index in range(len(gains)):
        noise[index] = smooth and suspects[index] > 0 and counts[index] > SETTLED
        gains[index] *= MUTED if noise[index] else 1


class Scales(Stateful):
    """Each input's mean, gain (1 / standard deviation) and jitter (recent mean squared change).

    The inputs of a ring or an image share one gain, and symbols keep a gain of 1. A vector's input
    is noise, and is muted, if it never repeats and owes nothing to its last value, while another is smooth.
    """

    saved = ("counts", "exact_means", "variances", "means", "gains", "last", "jitters", "suspects", "noise")

    def __init__(self, sensors: Sequence[SensorShape]) -> None:
        ends = np.cumsum([sensor.size for sensor in sensors])
        self.counts, self.exact_means, self.variances = np.zeros((3, ends[-1]))
        self.means, self.last, self.jitters, self.noise = np.zeros((4, ends[-1]), np.float32)
        self.suspects = np.full(ends[-1], REPEATS, np.float32)
        self.gains = np.ones(ends[-1], np.float32)
        self._spans = [
            (slice(end - sensor.size, end), sensor.kind != "vector")
            for sensor, end in zip(sensors, ends, strict=True)
            if sensor.kind != "symbols"
        ]

    def update(self, values: Floats) -> None:
        """Take in one tick's inputs."""
        _note_changes(values, self.counts, self.last, self.jitters, self.suspects)
        _accumulate(values, self.counts, self.exact_means, self.variances)
        self.means[:] = self.exact_means
        for span, pooled in self._spans:
            _gains(self.variances[span], pooled, self.gains[span])
            if not pooled:
                _mute_noise(
                    self.counts[span],
                    self.jitters[span],
                    self.suspects[span],
                    self.gains[span],
                    self.noise[span],
                )
