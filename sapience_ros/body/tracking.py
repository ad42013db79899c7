"""Whether a base or a joint moves as it is told to."""

from __future__ import annotations

import math
from collections import deque

SMOOTHING_S = 0.5
DELAY_S = 0.8  # an answer may come this late
TOLERANCE, FLOOR = 0.2, 0.08  # shares of the command, and of the top speed
INERT_SHARE, INERT_SMOOTHING_S = 0.2, 2.0
PATIENCE_S = 2.0


class Tracking:
    """Compares one measured speed with its command.

    They disagree while the smoothed speed lies outside the recent range of the smoothed command, or while
    there is hardly any motion at all. Evidence is kept apart for the two directions, since a base may
    refuse only one.
    """

    def __init__(self, top_speed: float, period_s: float) -> None:
        self._floor, self._period_s = FLOOR * top_speed, period_s
        self._rates = [1 - math.exp(-period_s / seconds) for seconds in (SMOOTHING_S, INERT_SMOOTHING_S)]
        self._told = deque([0.0], maxlen=math.ceil(DELAY_S / period_s) + 1)
        self._measured = self._told_size = self._measured_size = 0.0
        self._evidence_s = {True: 0.0, False: 0.0}
        self.share = 1.0  # of the commanded speed that was measured, when they last disagreed

    def add(self, told: float, measured: float) -> None:
        """Take one tick's command and the speed that followed."""
        if not abs(measured) < 1e9:
            return
        fast, slow = self._rates
        self._told.append(smooth := self._told[-1] + fast * (told - self._told[-1]))
        self._measured += fast * (measured - self._measured)
        self._told_size += slow * (abs(told) - self._told_size)
        self._measured_size += slow * (abs(measured) - self._measured_size)
        low, high = min(self._told), max(self._told)
        slack = max(TOLERANCE * abs(smooth), self._floor)
        if abs(smooth) > self._floor and not low - slack <= self._measured <= high + slack:
            self.share, directions = self._measured / smooth, [smooth > 0]
        elif self._told_size > 2 * self._floor and self._measured_size < INERT_SHARE * self._told_size:
            self.share, directions = self._measured_size / self._told_size, [True, False]
        else:
            directions = []
        for direction, seconds in self._evidence_s.items():
            agreeing = -1 if direction == (smooth > 0) else -0.1
            change_s = self._period_s * (1 if direction in directions else agreeing)
            self._evidence_s[direction] = min(max(seconds + change_s, 0), 2 * PATIENCE_S)

    @property
    def disagrees(self) -> bool:
        """Whether the speed has kept disagreeing."""
        return max(self._evidence_s.values()) >= PATIENCE_S
