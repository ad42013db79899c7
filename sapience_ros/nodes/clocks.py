"""How far the robot's stamps are from the clock that commands are stamped with, with no ROS in it."""

from __future__ import annotations

import math

# diff_drive_controller drops a command that is 0.5 s old. A slow lidar's stamps are 0.2 s old by rights.
AHEAD_S, BEHIND_S = 0.25, 0.4


def offset_problem(topic: str, age_s: float) -> str:
    """Return what is wrong if a topic's freshest message came with this age, or else nothing."""
    if -AHEAD_S < age_s < BEHIND_S:
        return ""
    offset = f"{abs(age_s):.1f} s {'behind' if age_s > 0 else 'ahead of'} this computer's clock"
    return (
        f"{topic} is stamped {offset}; synchronise the clocks, since controllers drop commands that look old"
    )


class Stamps:
    """Keeps each topic's freshest stamp, since a delay in listening only adds age."""

    def __init__(self) -> None:
        self._ages_s: dict[str, float] = {}

    def note(self, topic: str, stamp_s: float, now_s: float) -> None:
        """Take a message's stamp, which is 0 if it has none."""
        if stamp_s:
            self._ages_s[topic] = min(now_s - stamp_s, self._ages_s.get(topic, math.inf))

    def take(self) -> dict[str, float]:
        """Return each topic's least age since the last call."""
        ages_s, self._ages_s = self._ages_s, {}
        return ages_s
