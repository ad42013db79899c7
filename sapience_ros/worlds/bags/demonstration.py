"""The commands in a recording, as the levels that the person asked for."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sapience_ros.body.motors import Joints, Scale
from sapience_ros.body.robot import Robot
from sapience_ros.body.safety.takeover import DEAD_BAND, PAUSE_S
from sapience_ros.body.sensors import Message
from sapience_ros.brain.jit import Doubles
from sapience_ros.worlds.bags.targets import Targets

SLACK = 0.02  # of an axis's range


class Reply(NamedTuple):
    """What was done on one tick: the levels if they are known, and any reason not to imitate them."""

    levels: Doubles | None = None
    objection: str = ""


class Demonstration:
    """Gives one set of levels a tick. `channel` returns a channel's newest value, for the feedback laws."""

    def __init__(self, robot: Robot, channel: Callable[[str], float]) -> None:
        self.motors, self.scale, self.channel = robot.motors, Scale(robot.motors), channel
        self.hold_s = robot.safety.teleop_hold_s
        self.remarks: Counter[str] = Counter()
        self._laws = {index: axis.feedback for index, axis in enumerate(robot.motors.axes()) if axis.feedback}
        self._targets = self._state_topic = None
        self._homes = robot.motors.homes()
        speeds = robot.motors.takes_positions() and self._homes is None
        if speeds and isinstance(robot.motors, Joints) and robot.motors.state:
            self._targets = Targets(robot.motors, 1 / robot.rate_hz)
            self._state_topic = robot.sensors[robot.motors.state].topic
        self._command: Doubles | None = None
        self._solved: dict[int, float] = {}
        self._heard_s = self._moved_s = -math.inf

    def receive(self, topic: str, message: Message, time_s: float) -> None:
        """Take any message, after the senses have."""
        try:
            if self._targets and topic == self._state_topic:
                self._targets.receive_state(message, time_s)
            elif topic == self.motors.topic:
                self._receive_command(message, time_s)
        except ValueError as error:
            self.remarks[f"commands were ignored: {error}"] += 1

    def _receive_command(self, message: Message, time_s: float) -> None:
        if self._targets:
            self._targets.receive(message, time_s)
        elif np.isfinite(command := self.motors.decode(message)).all():
            self._command = command if self._homes is None else command - self._homes
            self._solved |= self._solve(command)
        else:
            raise ValueError("it is not finite")
        self._heard_s = time_s

    def reply(self, now_s: float, until_s: float) -> Reply:
        """Return what was done on the tick from `now_s`, given all messages up to `until_s`."""
        command = self._targets.speeds(now_s, until_s) if self._targets else self._command
        solved, self._solved = self._solved, {}
        fresh, joints = now_s - self._heard_s <= self.hold_s, isinstance(self.motors, Joints)
        # A base stops when its commands do. A joint's controller keeps its last one.
        if command is None or not (fresh or joints):
            return Reply(None, f"no command was in force on {self.motors.topic}")
        allowed = command.clip(self.scale.low, self.scale.high)
        beyond = self.scale.learned & (np.abs(command - allowed) > SLACK * (self.scale.high - self.scale.low))
        if (beyond & (command * allowed <= 0)).any():
            return Reply(None, "the command was a stop or a direction that the robot file has no level for")
        solved = self._solve(command) | solved
        if len(solved) < len(self._laws):
            return Reply(None, "the command was at its limit, which hides the feedback law's target")
        if beyond.any():
            self.remarks["ticks asked for more than the robot file's limits, and count as at the limit"] += 1
        levels = self.scale.levels(command)
        for axis, level in solved.items():
            levels[int(self.scale.learned[:axis].sum())] = level
        if (np.abs(command) > DEAD_BAND * self.scale.top).any():
            self._moved_s = now_s
        # Zeros are what a joystick sends when it is put down. A target that keeps coming is a pose to hold.
        held = fresh and bool(self.motors.takes_positions() or self._laws)
        idle = now_s - self._moved_s > PAUSE_S and not held
        return Reply(levels, "nobody was driving: the command stayed at zero" if idle else "")

    def _solve(self, command: Doubles) -> dict[int, float]:
        """Return the level at which each feedback law gives a command now, for those where just one does."""
        levels = {}
        for axis, law in self._laws.items():
            inputs = [self.channel(name) for name in law.channels()]
            middle, slope = law.command(0, *inputs), law.command(1, *inputs) - law.command(0, *inputs)
            margin = 1e-6 * (self.scale.high[axis] - self.scale.low[axis])
            if (
                abs(slope) > 0
                and self.scale.low[axis] + margin < command[axis] < self.scale.high[axis] - margin
            ):
                levels[axis] = float(np.clip((command[axis] - middle) / slope, -1, 1))
        return levels
