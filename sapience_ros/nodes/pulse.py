"""Whether the clock, the ticks and the regions keep going, with no ROS in it."""

from __future__ import annotations

import math
from collections.abc import Iterable

SILENT_S = 2.5  # a region shows life once a second
STILL_S = 1.5


class Pulse:
    """`clock_s` is the time that the ticks follow, which may be a simulator's. `steady_s` is real time."""

    def __init__(self, regions: Iterable[str], period_s: float, steady_s: float) -> None:
        self.period_s = period_s
        self._heard_s = dict.fromkeys(regions, steady_s)
        self._clock_s, self._moved_s = 0.0, steady_s
        self._tick_s = math.nan
        self._gap_s = 0.0

    def hear(self, node: str, steady_s: float) -> None:
        """Note a sign of life."""
        if node in self._heard_s:
            self._heard_s[node] = steady_s

    def tick(self, clock_s: float) -> None:
        """Note the start of a tick."""
        gap_s, self._tick_s = clock_s - self._tick_s, clock_s
        if gap_s < 0 or gap_s >= 2 * self.period_s:
            self._gap_s = gap_s

    def notices(self, clock_s: float, steady_s: float) -> dict[str, str]:
        """Return what has been wrong since the last call, which should be about a second ago."""
        notices = {}
        if clock_s != self._clock_s:
            self._clock_s, self._moved_s = clock_s, steady_s
        elif steady_s - self._moved_s > STILL_S:
            cause = (
                "/clock stands still; is the simulator paused?" if clock_s else "nothing arrives on /clock"
            )
            notices["clock"] = f"there are no ticks: use_sim_time is set, but {cause}"
        if gap_s := self._gap_s:
            cause = "the computer is too busy or the clock jumped" if gap_s > 0 else "the clock jumped back"
            notices["gap"] = (
                f"two ticks were {gap_s:.2f} s apart, and nothing is learned across that: {cause}"
            )
            self._gap_s = 0.0
        if silent := [name for name, heard_s in self._heard_s.items() if steady_s - heard_s > SILENT_S]:
            notices["regions"] = f"dead, frozen or out of reach, and so not learning: {', '.join(silent)}"
        return notices
