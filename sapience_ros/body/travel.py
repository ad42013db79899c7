"""How far a base goes and how much ground it covers, which tells circling from getting somewhere."""

from __future__ import annotations

import math

from sapience_ros.body.sensors import Message

CELL_M = 0.25
LONGEST_STEP_M = 1.0  # more than this in a tick is odometry that jumped


class Travel:
    """Follows one odometry topic, for the report."""

    def __init__(self) -> None:
        self._place = self._before = (math.nan, math.nan)
        self._cells: set[tuple[float, float]] = set()
        self.speeds = (math.nan, math.nan)  # forward and turning

    def receive(self, odometry: Message) -> None:
        """Take a `nav_msgs/Odometry`."""
        self._place = odometry.pose.pose.position.x, odometry.pose.pose.position.y
        self.speeds = odometry.twist.twist.linear.x, odometry.twist.twist.angular.z

    def step(self, *, gap: bool) -> tuple[float, float]:
        """Return the metres driven since the last call, and the square metres newly covered."""
        metres, self._before = math.dist(self._place, self._before), self._place
        if gap or not metres < LONGEST_STEP_M:
            return 0.0, 0.0
        known = len(self._cells)
        self._cells.add((self._place[0] // CELL_M, self._place[1] // CELL_M))
        return metres, (len(self._cells) - known) * CELL_M**2
