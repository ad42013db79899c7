"""The last word on motion. It does not learn."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from sapience_ros.body.guards import ChannelGuard, Guard, JointGuard, ZoneGuard
from sapience_ros.body.motors import Joints, Scale
from sapience_ros.body.mount import Transforms
from sapience_ros.body.robot import Robot
from sapience_ros.body.sensors import Message
from sapience_ros.brain.jit import Doubles
from sapience_ros.brain.priority import arbitrate
from sapience_ros.brain.signals import Executed, Floats, MotorCommand, Observation, Sizes, Source


class Reflex:
    """Picks one bid a tick, and holds it to the robot's limits."""

    def __init__(self, robot: Robot, sizes: Sizes) -> None:
        self.robot, self.sizes = robot, sizes
        self.scale = Scale(robot.motors)
        self.period_s = 1 / robot.rate_hz
        self.command: Doubles = np.zeros_like(self.scale.low)
        self.emergency = False
        self.transforms = Transforms()
        self.zone = self.joints = None
        if zone := robot.safety.stop_zone:
            self.zone = ZoneGuard(robot.sensors[zone.sensor], zone, self.scale)
        if isinstance(robot.motors, Joints) and robot.motors.state:
            self.joints = JointGuard(
                robot.sensors[robot.motors.state], robot.motors, self.scale, self.period_s
            )
        self.laws = {index: axis.feedback for index, axis in enumerate(robot.motors.axes()) if axis.feedback}
        self.channels = {name: ChannelGuard(robot.sensors[name]) for name in robot.feedback_sensors()}
        self.guards: list[Guard] = [g for g in (self.zone, self.joints, *self.channels.values()) if g]
        self._levels: Floats | None = None  # of the bid that is being carried out
        self._driven_s = -math.inf
        self._stopped_short = False
        self._teleop = MotorCommand(sizes)
        self._teleop_s = -math.inf
        self._recovery_ticks = 0
        self._stopped = True

    def receive(self, topic: str, message: Message, now_s: float, publisher: str = "") -> None:
        """Take a message from one of the guards' sensors."""
        for guard in self.guards:
            guard.receive(topic, message, now_s)

    def receive_transforms(self, message: Message) -> None:
        """Take a message of `/tf_static` or `/tf`."""
        self.transforms.add(message)

    def notices(self, now_s: float) -> dict[str, str]:
        """Return a sentence for each present reason why the robot is held back, under a stable key."""
        blind = [guard.sensor.topic for guard in self.guards if guard.blind(now_s)]
        return {f"blind:{topic}": f"nothing usable arrives on {topic}" for topic in blind}

    def teleop(self, command: Doubles, now_s: float) -> None:
        """Take a person's command. One that is not finite means stand still."""
        levels = self.scale.levels(command if np.isfinite(command).all() else np.zeros_like(command))
        self._teleop, self._teleop_s = MotorCommand(self.sizes, active=True, levels=levels), now_s

    def overrides(self, observation: Observation, now_s: float) -> bool:
        """Whether this tick's command will not depend on the brain's bids."""
        return self._halted(observation, now_s) or self._teleop_holds(now_s)

    def stop(self) -> None:
        """Stop at once, whatever the acceleration limits. Joints that take positions hold where they are."""
        self.command = np.zeros_like(self.command)
        if self.joints and not self._stopped:
            self.joints.target = None
        self._stopped, self._levels = True, None

    def react(self, now_s: float) -> bool:
        """Answer a sensor between ticks, by the stop zone and the feedback laws. Return whether to send."""
        if self._levels is None:
            return False
        if self.zone and self.zone.blocks(self.command[0]):
            self.stop()
            self._stopped_short = True
        elif self.laws:
            self._stopped_short = not self._drive(self._wanted(self._levels), now_s)
        return self._stopped_short or bool(self.laws)

    def act(self, observation: Observation, bids: Mapping[Source, MotorCommand], now_s: float) -> Executed:
        """Set `command` for this tick, and report what was done."""
        if self._teleop_holds(now_s):
            bids, self._recovery_ticks = {**bids, Source.TELEOP: self._teleop}, 0
        halted = self._halted(observation, now_s)
        executed = arbitrate(self.sizes, {} if halted else bids)
        stopped_short, self._stopped_short, self._levels = self._stopped_short, False, None
        if executed.source == Source.STOP:
            self.stop()
        elif (way_out := self._way_out()) is not None:
            executed = Executed(self.sizes, source=Source.RECOVERY, levels=self.scale.levels(way_out))
            self._drive(way_out, now_s)
        elif not stopped_short and self._drive(self._wanted(executed.levels), now_s):
            self._levels = executed.levels.copy()
        elif self.zone:
            executed.protective_stop = True
            self._recovery_ticks = int(self.zone.zone.recovery_s / self.period_s)
        executed.physical = self.scale.levels(self.command)
        for axis in self.laws if self._levels is not None else ():  # what acts over a tick is the target
            executed.physical[self._motor(axis)] = executed.levels[self._motor(axis)]
        return executed

    def message(self) -> Message | None:
        """Return the fields of the message for `command`, once a tick. None if no safe one is known."""
        values: Doubles | None = self.command
        if self.joints and self.joints.motors.command == "position":
            values = self.joints.advance(self.command)
        return None if values is None else self.robot.motors.encode(values, self.period_s)

    def _halted(self, observation: Observation, now_s: float) -> bool:
        unsafe = self.emergency or observation.fault or any(guard.blind(now_s) for guard in self.guards)
        return bool(unsafe or not observation.armed or observation.ends_episode)

    def _teleop_holds(self, now_s: float) -> bool:
        return abs(now_s - self._teleop_s) <= self.robot.safety.teleop_hold_s

    def _way_out(self) -> Doubles | None:
        command = self.zone.way_out() if self.zone and self._recovery_ticks else None
        self._recovery_ticks = 0 if command is None else self._recovery_ticks - 1
        return command

    def _motor(self, axis: int) -> int:
        return int(self.scale.learned[:axis].sum())

    def _wanted(self, levels: Floats) -> Doubles:
        """Return the command for some levels. A law with an unknown input gives 0."""
        command = self.scale.command(levels)
        for axis, law in self.laws.items():
            paths = (channel.partition(".") for channel in law.channels())
            inputs = (self.channels[sensor].values.get(name, math.nan) for sensor, _, name in paths)
            wanted = law.command(float(levels[self._motor(axis)]), *inputs)
            command[axis] = (
                np.clip(wanted, self.scale.low[axis], self.scale.high[axis]) if math.isfinite(wanted) else 0
            )
        return command

    def _drive(self, wanted: Doubles, now_s: float) -> bool:
        """Move `command` toward what is wanted. Return False if the stop zone forbade it."""
        since_s = min(abs(now_s - self._driven_s), self.period_s) if self.laws else self.period_s
        most, self._driven_s = self.scale.acceleration * since_s, now_s
        self.command = self.command + (wanted - self.command).clip(-most, most)
        self._stopped = False
        if self.joints:
            self.command = self.joints.limit(self.command)
        if self.zone and self.zone.blocks(self.command[0]):
            self.stop()
        return not self._stopped
