"""A base's outline on the floor. Places are complex numbers: the real part is ahead, the imaginary left."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod

import numpy as np

from sapience_ros.body.sensors.scan import Points
from sapience_ros.brain.jit import Doubles

OUTLINE_POINTS = 72


class Footprint(ABC):
    """A shape around the centre of turning."""

    outline: Points  # closely spaced

    @property
    def reach_m(self) -> float:
        """How far the farthest part is from the centre."""
        return float(np.abs(self.outline).max())

    @abstractmethod
    def distances(self, points: Points) -> Doubles:
        """Return how far each point is from the rim, negative inside."""


class Disc(Footprint):
    """A round base."""

    def __init__(self, radius_m: float) -> None:
        self.radius_m = radius_m
        self.outline = radius_m * np.exp(1j * np.linspace(0, math.tau, OUTLINE_POINTS, endpoint=False))

    def distances(self, points: Points) -> Doubles:
        return np.asarray(np.abs(points) - self.radius_m)


class Polygon(Footprint):
    """A base with corners, in either order."""

    def __init__(self, corners: list[tuple[float, float]]) -> None:
        starts = np.array([complex(*corner) for corner in corners])
        edges = np.roll(starts, -1) - starts
        self._starts, self._edges = starts[edges != 0], edges[edges != 0]
        shares = np.linspace(0, 1, OUTLINE_POINTS // 4, endpoint=False)
        self.outline = (self._starts + shares[:, None] * self._edges).ravel()

    def distances(self, points: Points) -> Doubles:
        offsets = points[:, None] - self._starts
        along = (offsets / self._edges).real.clip(0, 1)
        distances = np.abs(offsets - along * self._edges).min(axis=1)
        winding = np.angle((offsets - self._edges) * offsets.conj()).sum(axis=1)
        return np.asarray(np.where(np.abs(winding) > math.pi, -distances, distances))
