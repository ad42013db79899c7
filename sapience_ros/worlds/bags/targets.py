"""The speeds that a person asked for, of joints that take positions.

They come from how the targets move. A joint's distance from its target says little: gravity holds a resting
joint under it, and a good controller keeps a moving one on it.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sapience_ros.body.motors import Joints
from sapience_ros.body.sensors import Message, stamp_s
from sapience_ros.brain.jit import Doubles

STREAM_S = 0.6  # targets this close in time are points of one motion, and others are separate steps
RESTING_SHARE = 0.05  # of a joint's top speed
ASTRAY_S = 0.5  # a joint this far from its target, at top speed, was moved by something not recorded


class Trajectory(NamedTuple):
    """Positions at times, with a row for each point. A velocity that was not given is NaN."""

    times_s: Doubles
    positions: Doubles
    velocities: Doubles

    def at(self, time_s: float) -> Doubles:
        """Return the target as joint_trajectory_controller has it: on a line, or a cubic given velocities."""
        after = int(np.searchsorted(self.times_s, time_s, "right"))
        if after in (0, len(self.times_s)):
            return np.asarray(self.positions[max(after - 1, 0)])
        span_s = self.times_s[after] - self.times_s[after - 1]
        share = (time_s - self.times_s[after - 1]) / span_s
        move = self.positions[after] - self.positions[after - 1]
        leaving, arriving = self.velocities[after - 1 : after + 1] * span_s - move
        bend = share * (1 - share) * ((1 - share) * leaving - share * arriving)
        return np.asarray(self.positions[after - 1] + share * move + np.nan_to_num(bend))


class Targets:
    """Follows the position commands in a recording."""

    def __init__(self, motors: Joints, period_s: float) -> None:
        self.names, self.period_s = list(motors.joints), period_s
        self.motors = motors
        self.fastest = np.array([axis.top for axis in motors.axes()])
        self.positions = self._positions_before = np.full(len(self.names), np.nan)
        self._clock_s = 0.0  # what to add to a stamp of the robot's to get the bag's time
        self._trajectory: Trajectory | None = None
        self._received_s = -math.inf
        self._target: Doubles | None = None
        self._counted = self.positions, -math.inf  # the last target that has been turned into a speed
        self._speed, self._speed_until_s = np.zeros_like(self.fastest), -math.inf
        self._backlog = np.zeros_like(self.fastest)
        self._known = False
        self._early: tuple[Message, float] | None = None  # a trajectory that came before the joints' state

    def receive_state(self, message: Message, time_s: float) -> None:
        """Take a `sensor_msgs/JointState`."""
        reported = dict(zip(message.name, message.position, strict=False))
        news = np.array([reported.get(name, math.nan) for name in self.names])
        self.positions = np.where(np.isfinite(news), news, self.positions)
        if stamp_s(message):
            self._clock_s = time_s - stamp_s(message)
        if early := self._early:
            self._early = None
            self.receive(*early)

    def receive(self, message: Message, time_s: float) -> None:
        """Take a command, or raise `ValueError`."""
        if hasattr(message, "points"):
            if np.isnan(self.positions).any():
                self._early = message, time_s
                return
            trajectory = self._read(message, time_s)
            target = trajectory.positions[-1]
            # One point that is due at once is just a target, as an array is.
            streamed = len(message.points) == 1 and trajectory.times_s[-1] - time_s < 1.5 * self.period_s
            if streamed and self._trajectory:
                self._counted = trajectory.positions[0], self._received_s
            self._trajectory = None if streamed else trajectory
        elif not np.isfinite(target := self.motors.decode(message)).all():
            raise ValueError("it is not finite")
        if self._target is None:
            self._counted = target, time_s
        self._target, self._received_s = target, time_s

    def speeds(self, now_s: float, until_s: float) -> Doubles | None:
        """Return the speeds asked for in the tick from `now_s`, given all messages up to `until_s`."""
        moved, self._positions_before = self.positions - self._positions_before, self.positions
        if self._target is None:
            return None
        if path := self._trajectory:
            self._known, self._speed_until_s = True, -math.inf
            self._backlog[:] = 0
            start_s, end_s = max(now_s, self._received_s), now_s + self.period_s
            return (path.at(end_s) - path.at(start_s)) / (end_s - start_s)
        # What was asked too fast is done at top speed, but only until the joint has got there.
        left = np.nan_to_num(self._target - self.positions)
        self._backlog = self._backlog.clip(np.minimum(left, 0), np.maximum(left, 0))
        self._count(self._target)
        wanted = self._speed * (until_s < self._speed_until_s) + self._backlog / self.period_s
        self._backlog = (wanted - wanted.clip(-self.fastest, self.fastest)) * self.period_s
        # The first target has none before it, so the way to it is not known to have been asked for.
        self._known |= bool(
            wanted.any() or (np.abs(moved) <= RESTING_SHARE * self.fastest * self.period_s).all()
        )
        return wanted if self._known else None

    def _count(self, target: Doubles) -> None:
        before, before_s = self._counted
        if (gap_s := self._received_s - before_s) > STREAM_S:
            astray = self._astray(before) & (self._backlog == 0)
            self._backlog += target - np.where(astray, self.positions, before)
        elif gap_s > 0:
            self._speed = (target - before) / max(gap_s, self.period_s / 2)
            self._speed_until_s = self._received_s + gap_s + self.period_s / 2
        self._counted = target, self._received_s

    def _astray(self, target: Doubles) -> NDArray[np.bool_]:
        return np.asarray(np.abs(target - self.positions) > ASTRAY_S * self.fastest)

    def _read(self, message: Message, time_s: float) -> Trajectory:
        """Return a trajectory that begins where the target is now. Joints that it leaves out stay there."""
        held = self._trajectory.at(time_s) if self._trajectory else self._target
        here = self.positions if held is None else np.where(self._astray(held), self.positions, held)
        columns = [self.names.index(name) for name in message.joint_names if name in self.names]
        ours = [name in self.names for name in message.joint_names]
        positions = np.tile(here, (1 + len(message.points), 1))
        velocities = np.full_like(positions, np.nan)
        for row, point in enumerate(message.points, 1):
            if len(point.positions) != len(ours):
                raise ValueError("a point has not one position for each joint")
            positions[row, columns] = np.asarray(point.positions)[ours]
            if len(point.velocities) == len(ours):
                velocities[row, columns] = np.asarray(point.velocities)[ours]
        step = np.abs(positions[-1] - here)
        if held is None and len(message.points) == 1:  # a first target that the joint already hangs under
            positions[0] = np.where(step <= self.fastest * self.period_s, positions[-1], here)
        if self._trajectory is None or time_s >= self._trajectory.times_s[-1]:
            velocities[0] = 0
        due_s = np.array([p.time_from_start.sec + p.time_from_start.nanosec * 1e-9 for p in message.points])
        if not np.isfinite(positions).all() or (np.diff(due_s) < 0).any():
            raise ValueError("its positions are not finite, or its times go back")
        start_s = stamp_s(message) + self._clock_s
        if not stamp_s(message) or start_s + due_s.max(initial=0) < time_s:
            start_s = time_s
        times_s = start_s + due_s
        # The controller skips the points that are already past.
        ahead = np.append(True, (times_s > time_s) | (np.arange(len(due_s)) == len(due_s) - 1))
        return Trajectory(np.append(time_s, times_s)[ahead], positions[ahead], velocities[ahead])
