"""How far a base goes and how much ground it covers, which tells circling from getting somewhere."""

from __future__ import annotations

import math

from sapience_ros.body.sensors import Message
from sapience_ros.body.sensors.odometry import sideways_speed

CELL_M = 0.25
LONGEST_STEP_M = 1.0  # more than this in a tick is odometry that jumped


class Travel:
    """Follows one odometry topic, for the report."""

    def __init__(self) -> None:
        self._place = self._before = (math.nan, math.nan)
        self._cells: set[tuple[float, float]] = set()
        self.speeds = (math.nan, math.nan, math.nan)  # forward, turning and sideways

    def receive(self, odometry: Message) -> None:
        """Take a `nav_msgs/Odometry`."""
        self._place = odometry.pose.pose.position.x, odometry.pose.pose.position.y
        twist = odometry.twist.twist
        self.speeds = twist.linear.x, twist.angular.z, sideways_speed(twist)

    def step(self, *, gap: bool) -> tuple[float, float]:
        """Return the metres driven since the last call, and the square metres newly covered."""
        metres, self._before = math.dist(self._place, self._before), self._place
        if gap or not metres < LONGEST_STEP_M:
            return 0.0, 0.0
        known = len(self._cells)
        self._cells.add((self._place[0] // CELL_M, self._place[1] // CELL_M))
        return metres, (len(self._cells) - known) * CELL_M**2
