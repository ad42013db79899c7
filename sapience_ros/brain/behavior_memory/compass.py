"""Seeing a place the same from every heading, for a base that carries a ring of ranges.

The ring's harmonics c_k are turned so that c_1, the way to open space, is real. What is left describes the
place, and the angle removed is the heading in that place's own frame. So one pass teaches all headings.
"""

from __future__ import annotations

import numpy as np

from sapience_ros.brain.signals import Floats
from sapience_ros.brain.state import Stateful

HARMONICS = 6
FAINTEST = 0.25  # a nearness, in 1/m
MEMORY_TICKS, REFIT_TICKS = 5000, 50
LARGEST_TURN, TURN_TICKS, AIMED = 0.5, 2.0, 0.8
GOING = 0.4
SHY_M, SHYNESS = 0.35, 0.8


class Compass(Stateful):
    """It also learns, by regression, how the levels advance the base and turn it."""

    saved = ("sums", "count", "slopes", "last")

    def __init__(self, sectors: int, motors: int) -> None:
        self.orders = np.arange(HARMONICS + 1)
        angles = (np.arange(sectors) + 0.5) * 2 * np.pi / sectors
        self.waves = np.exp(1j * self.orders[:, None] * angles) / sectors
        self.sums = np.zeros((1 + motors, 3 + motors))
        self.slopes = np.zeros((1 + motors, 2))
        self.count = 0
        self.last = np.zeros(2)

    def sight(self, nearness: Floats) -> tuple[Floats, complex]:
        """Return a ring's place, and where open space lies. A sector that is unknown counts as average."""
        ranges = 1 / np.maximum(nearness, FAINTEST)
        if not (known := np.isfinite(ranges)).all():
            ranges[~known] = ranges[known].mean() if known.any() else np.nan
        harmonics = self.waves @ ranges
        place = harmonics * np.exp(-1j * self.orders * np.angle(harmonics[1]))
        return np.concatenate((place.real, place.imag[2:]), dtype=np.float32), complex(harmonics[1])

    def learn(self, opening: complex, levels: Floats, *, linked: bool) -> None:
        """Take in a step. Driving toward open space evens the ring out, and turning swings it round."""
        last, self.last[:] = complex(*self.last), (opening.real, opening.imag)
        if linked:
            turn = float(np.clip(np.angle(last * opening.conjugate()), -LARGEST_TURN, LARGEST_TURN))
            advance = (abs(last) - abs(opening)) * np.cos(np.angle(opening))
            step = np.concatenate(((1,), levels, (advance, turn)))
            self.count += 1
            self.sums += (step[:-2, None] * step - self.sums) / min(self.count, MEMORY_TICKS)
            if self.count % REFIT_TICKS == 0:
                ridge = 1e-3 * np.eye(len(self.sums))
                self.slopes[:] = np.linalg.solve(self.sums[:, :-2] + ridge, self.sums[:, -2:])

    def going(self, levels: Floats) -> bool:
        """Whether some levels advance the base."""
        return bool(self.slopes[0, 0] + levels @ self.slopes[1:, 0] > GOING * self._fastest())

    def steer(self, bearing: float, nearness: Floats, levels: Floats) -> None:
        """Write the levels that turn to a bearing and then advance. It shies away from what is near."""
        crowding = np.nan_to_num(1 - 1 / (SHY_M * np.maximum(nearness, FAINTEST))).clip(0)
        away = -np.exp(1j * np.angle(self.waves[1] @ crowding)) * min(3 * crowding.max(), 1)
        error = float(np.angle(np.exp(1j * bearing) + SHYNESS * away))
        wanted = np.array([self._fastest() * max(1 - (error / AIMED) ** 2, -0.2), error / TURN_TICKS])
        wanted[1] = np.clip(wanted[1], *np.abs(self.slopes[1:, 1]).sum() * np.array([-1, 1]))
        levels[:] = np.linalg.lstsq(self.slopes[1:].T, wanted - self.slopes[0], rcond=None)[0].clip(-1, 1)

    def _fastest(self) -> float:
        return float(self.slopes[0, 0] + np.abs(self.slopes[1:, 0]).sum())
