"""The last word on motion. It does not learn."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from sapience_ros.body.causes import Causes
from sapience_ros.body.frames import Transforms
from sapience_ros.body.motors import Joints, Scale, Twist
from sapience_ros.body.readings import reading_of
from sapience_ros.body.robot import Robot
from sapience_ros.body.safety.guard import ChannelGuard, Guard
from sapience_ros.body.safety.takeover import Takeover
from sapience_ros.body.safety.travel import HomeGuard, JointGuard
from sapience_ros.body.safety.zone import ZoneGuard
from sapience_ros.body.sensors import Message
from sapience_ros.brain.jit import Doubles
from sapience_ros.brain.priority import arbitrate, usable
from sapience_ros.brain.signals import Executed, Floats, MotorCommand, Observation, Sizes, Source

CAUSES = {
    "emergency": "the emergency stop is latched; release it with the emergency_stop service",
    "disarmed": "the robot is disarmed; arm it with the arm service",
    "guard": "the robot is stopped, since a sensor that safety rests on cannot be used",
    "ending": "attempts keep ending at once, and the robot stops after each; see `attempts` for a pause",
    "teleop": "teleop holds the robot still",
    "fault": "senses reports a sensor that cannot be used, so only teleop can drive",
    "halt": "behavior_memory holds the robot still at the end of a recall",
    "bids": "the robot is stopped, since the brain gives no usable command in time",
    "zone": "the stop zone forbids the command, since something is too near",
    "recovery": "the robot is freeing itself after a protective stop, and nothing is learned from that",
    "unseen": "the robot may not drive or swing where its lidar does not see",
    "travel": "the command would take the joints past the end of their travel",
}
NAMED_ELSEWHERE = {"emergency", "disarmed", "guard", "teleop"}  # at once, and in more detail


class Reflex:
    """Picks one bid a tick, and holds it to the robot's limits."""

    def __init__(self, robot: Robot, sizes: Sizes) -> None:
        self.robot, self.sizes = robot, sizes
        self.scale = Scale(robot.motors)
        self.period_s = 1 / robot.rate_hz
        self.command: Doubles = np.zeros_like(self.scale.low)
        self.emergency = False
        self.transforms = Transforms()
        self.takeover = Takeover(robot.safety, self.scale)
        self.causes = Causes(CAUSES, robot.rate_hz)
        self.zone = self.joints = None
        if (zone := robot.safety.stop_zone) and isinstance(robot.motors, Twist):
            scan = reading_of(robot, zone.sensor, self.transforms)
            self.zone = ZoneGuard(scan, zone, robot.motors, self.period_s)
        if isinstance(motors := robot.motors, Joints) and motors.state:
            driven = robot.sensors[motors.state].model_copy(update={"joints": list(motors.joints)})
            reading = reading_of(robot, motors.state, self.transforms, driven)
            kind = JointGuard if motors.homes() is None else HomeGuard
            self.joints = kind(motors.state, reading, motors, self.scale, self.period_s)
        self.laws = {index: axis.feedback for index, axis in enumerate(robot.motors.axes()) if axis.feedback}
        self.channels = {
            name: ChannelGuard(name, reading_of(robot, name, self.transforms), channels)
            for name, channels in robot.feedback_sensors().items()
        }
        self.guards: list[Guard] = [g for g in (self.zone, self.joints, *self.channels.values()) if g]
        self._servo = self.joints if motors.takes_positions() else None
        self._home = self.joints if isinstance(self.joints, HomeGuard) else None
        self._goal: tuple[Doubles, Floats] | None = None  # the command and levels being carried out
        self._now_s = self._driven_s = -math.inf
        self._stopped_short = False
        self._recovery_ticks = self._disarmed_ticks = 0

    def receive(self, topic: str, message: Message, now_s: float, publisher: str = "") -> None:
        """Take a message from one of the guards' sensors."""
        self._now_s = now_s
        for guard in self.guards:
            if topic == guard.sensor.topic:
                guard.reading.receive(topic, message, now_s, publisher)

    def receive_transforms(self, message: Message) -> None:
        """Take a message of `/tf_static` or `/tf`."""
        self.transforms.add(message)

    def teleop(self, command: Doubles, now_s: float) -> None:
        """Take a person's command. One that is not finite means stand still."""
        self.takeover.receive(command, now_s)

    def notices(self, now_s: float) -> dict[str, str]:
        """Return a sentence for each present reason why the robot is held back, under a stable key."""
        found = {key: text for key, text in self.causes.lasting().items() if key not in NAMED_ELSEWHERE}
        for key, holds in (("emergency", self.emergency), ("disarmed", self._disarmed_ticks)):
            if holds:
                found[key] = CAUSES[key]
        for guard in self.guards:
            found |= guard.notices(now_s)
        return found | self.takeover.notices(now_s)

    def overrides(self, observation: Observation, now_s: float) -> bool:
        """Whether this tick's command will not depend on the brain's bids."""
        return self.takeover.in_charge(now_s) or bool(self._halted(observation, now_s))

    def stop(self) -> None:
        """Stop at once, whatever the acceleration limits. Joints that take positions keep their target."""
        self.command, self._goal = np.zeros_like(self.command), None
        if self._servo:
            self._servo.speeds = self.command

    def react(self, now_s: float) -> bool:
        """Answer a sensor between ticks, by the guards and the feedback laws. Return whether to send."""
        self._now_s, before = now_s, self.command
        if self._goal is None and not before.any():
            return False
        if self.emergency or self._blind(now_s):
            self.stop()
            return True
        if self.laws and self._goal:
            self._stopped_short = self._drive(self._wanted(*self._goal), now_s) == "zone"
            return True
        self._stopped_short = self._keep_clear(now_s) == "zone" and not self._recovery_ticks
        return bool((self.command != before).any())

    def act(self, observation: Observation, bids: Mapping[Source, MotorCommand], now_s: float) -> Executed:
        """Set `command` for this tick, and report what was done."""
        self._begin_tick(observation, now_s)
        stopped_short, self._stopped_short, self._goal = self._stopped_short, False, None
        cause, teleop = self._halted(observation, now_s), self.takeover.drives(now_s)
        if teleop:
            levels = self.scale.levels(self.takeover.command)
            bids = {Source.TELEOP: MotorCommand(self.sizes, active=True, levels=levels)}
        executed = arbitrate(self.sizes, {} if cause else bids)
        if executed.source == Source.STOP:
            cause = cause or ("halt" if any(map(usable, bids.values())) else "bids")
            self.stop()
        elif teleop and not self.takeover.command.any():
            self.stop()
        elif (way_out := self._way_out(now_s)) is not None:
            executed = Executed(self.sizes, source=Source.RECOVERY, levels=self.scale.levels(way_out))
            cause = "recovery"
            self._drive(way_out, now_s)
        else:
            command = self.takeover.command if teleop else self.scale.command(executed.levels)
            self._goal = command, executed.levels.copy()
            cause = "zone" if stopped_short else self._drive(self._wanted(*self._goal), now_s)
        if self.zone and cause == "zone":
            self.stop()
            executed.protective_stop = True
            self._recovery_ticks = int(self.zone.zone.recovery_s / self.period_s)
        self.causes.add(cause)
        done = self._home.offsets if self._home else self._servo.speeds if self._servo else self.command
        executed.physical = self.scale.levels(done)
        if self._home and executed.source == Source.TELEOP and not self._goal:  # a person holds it still
            executed.levels = executed.physical
        for axis in self.laws if self._goal else ():  # what acts over a tick is the target
            executed.physical[self._motor(axis)] = executed.levels[self._motor(axis)]
        return executed

    def message(self, now_s: float | None = None) -> Message | None:
        """Return the fields of the message for `command`, or None if no safe one is known.

        `now_s` is by default the time of the last tick or reading.
        """
        values = self.values(now_s)
        return None if values is None else self.robot.motors.encode(values, self.period_s)

    def values(self, now_s: float | None = None) -> Doubles | None:
        """Return the numbers of that message."""
        if not self._servo:
            return self.command
        if self._disarmed_ticks and self._servo.target is None:
            return None
        return self._servo.target_to_send(self._now_s if now_s is None else now_s)

    def _begin_tick(self, observation: Observation, now_s: float) -> None:
        self._now_s = now_s
        if self._servo and self._disarmed_ticks:  # since the stop was sent, anyone may have moved the joints
            self._servo.target = None
        self._disarmed_ticks = 0 if observation.armed else self._disarmed_ticks + 1
        if self._disarmed_ticks or self.emergency or self.takeover.in_charge(now_s):
            self._recovery_ticks = 0
        if self.joints:
            self.joints.track(self.command)
        pausing = self.robot.pauses() and not observation.armed
        for memory in (guard.reading.memory for guard in self.guards):
            memory.between_attempts = observation.ends_episode or (pausing and memory.between_attempts)

    def _halted(self, observation: Observation, now_s: float) -> str:
        """Return the cause, if no bid may drive. A person needs only the sensors that safety rests on."""
        if self.emergency:
            return "emergency"
        if not observation.armed:
            return "disarmed"
        if self._blind(now_s):
            return "guard"
        if observation.ends_episode:
            return "ending"
        if self.takeover.in_charge(now_s):
            return "" if self.takeover.drives(now_s) else "teleop"
        return "fault" if observation.fault else ""

    def _blind(self, now_s: float) -> bool:
        return any(guard.objection(now_s) for guard in self.guards)

    def _way_out(self, now_s: float) -> Doubles | None:
        command = self.zone.way_out(now_s) if self.zone and self._recovery_ticks else None
        self._recovery_ticks = 0 if command is None else self._recovery_ticks - 1
        return command

    def _motor(self, axis: int) -> int:
        return int(self.scale.learned[:axis].sum())

    def _wanted(self, command: Doubles, levels: Floats) -> Doubles:
        """Return a command, with each feedback law's answer to its level in place of that axis."""
        command = command.copy()
        for axis, law in self.laws.items():
            paths = (channel.partition(".") for channel in law.channels())
            inputs = (self.channels[sensor].value(name) for sensor, _, name in paths)
            wanted = law.command(float(levels[self._motor(axis)]), *inputs)
            command[axis] = min(max(wanted, self.scale.low[axis]), self.scale.high[axis])
        return command

    def _drive(self, wanted: Doubles, now_s: float) -> str:
        """Move `command` from the last one sent toward what is wanted. Return the cause of any refusal."""
        since_s = min(abs(now_s - self._driven_s), self.period_s) if self.laws else self.period_s
        self._driven_s = now_s
        if self._home:
            self.command = self._home.speeds_toward(wanted)
        else:
            self.command = self.robot.motors.ramp(self.command, wanted, self.scale.acceleration * since_s)
        if not self.joints:
            return self._keep_clear(now_s)
        moving, self.command = self.command.any(), self.joints.limit(self.command, since_s)
        if self._servo:
            self._servo.advance(self.command)
        return "travel" if moving and not self.command.any() else ""

    def _keep_clear(self, now_s: float) -> str:
        """Cut from `command` what the stop zone forbids, and return the cause."""
        if not self.zone:
            return ""
        if unseen := self.zone.unseen(self.command, now_s):
            self.command = self.command.copy()
            self.command[unseen] = 0
            self.command = self.zone.base.steerable(self.command)
        if self.zone.blocks(self.command, now_s):
            self.stop()
            return "zone"
        return "unseen" if unseen else ""
