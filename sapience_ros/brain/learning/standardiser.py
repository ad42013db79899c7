"""Robust scaling, so that neither units, offsets nor a wild reading matter to a network."""

from __future__ import annotations

import math

import numpy as np

from sapience_ros.brain.jit import kernel
from sapience_ros.brain.signals import Floats
from sapience_ros.brain.state import Stateful

LIMIT = 8.0  # in spreads
FLUKES = 2  # so many values at each end of a column may be wild
LEEWAY = 2.0  # one that lies further beyond the others, in the others' range, is left out
RESOLUTION = 1e-6  # a spread under this share of the mean is rounding


@kernel
def _standardise(rows: Floats, mean: Floats, spread: Floats, out: Floats) -> None:
    limit = np.float32(LIMIT)
    for row in range(len(rows)):
        given, standard = rows[row], out[row]
        for column in range(len(mean)):
            value = (given[column] - mean[column]) / spread[column]
            value = value if spread[column] > 0 and not math.isnan(value) else np.float32(0)
            standard[column] = min(max(value, -limit), limit)


class Standardiser(Stateful):
    """Each column's mean and spread. They follow the rows last fitted, so nothing is remembered for ever."""

    saved = ("values",)

    def __init__(self, columns: int) -> None:
        self.values = np.zeros((3, columns), np.float32)
        self.mean, self.spread, self.gain = self.values

    def __call__(self, rows: Floats, beside: Floats | None = None) -> Floats:
        """Return rows in spreads from the mean, with more columns `beside` them as they are.

        What is unknown, or has never varied, is 0.
        """
        columns = len(self.mean)
        out = np.empty((len(rows), columns + (0 if beside is None else beside.shape[1])), np.float32)
        _standardise(rows, self.mean, self.spread, out)
        if beside is not None:
            out[:, columns:] = beside
        return out

    def restore_units(self, standard: Floats) -> Floats:
        """Return standardised rows in their own units again."""
        return standard * self.spread + self.mean

    def fit(self, rows: Floats, emphasis: Floats | float = 1.0) -> None:
        """Measure some rows, in which NaN is unknown. A column that does not vary in them keeps its spread.

        The spread is the standard deviation, or more if a rare value would otherwise lie beyond the limit.
        It is then widened by 1 / `emphasis`, so that a network is slower to rely on the column.
        """
        if not len(rows):
            return
        ordered = np.sort(rows.T).astype(np.float64)  # unknown values come last
        known = np.count_nonzero(ordered == ordered, axis=1)[:, None]
        ranks = np.hstack([np.full_like(known, FLUKES), known - 1 - FLUKES]).clip(0, (known - 1).clip(0))
        low, high = np.hsplit(np.take_along_axis(ordered, ranks, 1), 2)
        leeway = np.where(high > low, LEEWAY * (high - low), np.inf)
        believed = np.where((ordered >= low - leeway) & (ordered <= high + leeway), ordered, np.nan)
        count = np.count_nonzero(believed == believed, axis=1)[:, None].clip(1)
        mean = np.nansum(believed, axis=1, keepdims=True) / count
        offsets = np.nan_to_num(believed - mean)
        spread = np.maximum(
            np.sqrt(np.square(offsets).sum(axis=1) / count[:, 0]), np.abs(offsets).max(axis=1) / LIMIT
        )
        varies = spread > np.maximum(RESOLUTION * np.abs(mean[:, 0]), 1e-30)
        spread /= emphasis
        self.mean[:] = np.where(known[:, 0], mean[:, 0], self.mean)
        self.spread[varies], self.gain[varies] = spread[varies], 1 / spread[varies]
