"""Learning from a ROS 2 bag, through the same codecs as live, with no ROS install."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from sapience_ros.body.names import robot_topic
from sapience_ros.body.reflex import Reflex
from sapience_ros.body.robot import Robot
from sapience_ros.body.senses import Senses
from sapience_ros.body.sensors import Message
from sapience_ros.brain.brain import Brain
from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.jit import Doubles
from sapience_ros.brain.signals import Executed, Observation, Source

LONGEST_S = 7 * 24 * 3600
_TWISTS = {"geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"}


class Bag:
    """The topics of an mcap or sqlite3 bag that a robot file names."""

    def __init__(self, path: Path, robot: Robot, namespace: str) -> None:
        self.path, self.robot = path.expanduser(), robot
        with self._open() as reader:
            found = {c.topic: c.msgtype for c in reader.connections if c.msgcount}
            self.start_ns, duration_s = reader.start_time, reader.duration * 1e-9
        if duration_s > LONGEST_S:
            raise SapienceError(f"{path} spans more than the limit of 7 days; was its clock set midway?")
        self.ticks = max(int(duration_s * robot.rate_hz), 1)
        needed = {sensor.heartbeat() for sensor in robot.sensors.values() if sensor.timeout_s}
        needed |= {s.topic for s in robot.sensors.values() if s.type == "goal" and not s.roam_m}
        wanted = robot.subscriptions() | {robot.motors.topic: robot.motors.message_type()}
        if robot.reward.topic:
            wanted[robot.reward.topic] = "std_msgs/msg/Float32"
        self.topics: dict[str, str] = {}
        for topic, kind in wanted.items():
            name = robot_topic(namespace, topic)
            if name in found and (found[name] == kind or {found[name], kind} == _TWISTS):
                self.topics[name] = topic
            elif name in found:
                raise SapienceError(f"{path}: {name} is a {found[name]}, and the robot file needs a {kind}")
            elif topic in needed:
                raise SapienceError(f"{path} has no {name}; it has {', '.join(sorted(found)) or 'nothing'}")

    def messages(self) -> Iterator[tuple[float, str, Message]]:
        """Yield each message's time from the bag's start, its topic as the robot file has it, and itself."""
        with self._open() as reader:
            for connection, time_ns, data in reader.messages(
                [c for c in reader.connections if c.topic in self.topics]
            ):
                message = reader.deserialize(data, connection.msgtype)
                yield (time_ns - self.start_ns) * 1e-9, self.topics[connection.topic], message

    @contextlib.contextmanager
    def _open(self) -> Iterator[AnyReader]:
        try:
            with AnyReader([self.path], default_typestore=get_typestore(Stores.LATEST)) as reader:
                yield reader
        except Exception as error:  # the readers of each storage format raise their own kinds
            raise SapienceError(f"cannot read the bag {self.path}: {error}") from None


class BagTask:
    """A brain that watches a recording. Its commands count as a person's."""

    def __init__(self, brain: Brain, bag: Bag) -> None:
        self.brain, self.robot = brain, bag.robot
        commanded = self.robot.motors.topic in bag.topics.values()
        self.senses = Senses(self.robot, brain.sizes, watching=not commanded)
        self.reflex = Reflex(self.robot, brain.sizes)
        self._messages = bag.messages()
        self._next = next(self._messages, None)
        self._executed = Executed(brain.sizes)
        self._command: Doubles | None = None
        self._commanded_s = -math.inf
        self._ticks = 0

    def tick(self) -> tuple[Observation, Executed]:
        """Run one tick, and return what was seen and done."""
        period_s = 1 / self.robot.rate_hz
        now_s, executed = self._ticks * period_s, self._executed
        self._ticks += 1
        self._play(until_s=now_s)
        observation = self.senses.observe(executed, now_s)
        self.brain.think(observation)
        # The answer to these readings is the command that is in force most of the way to the next tick.
        self._play(until_s=now_s + period_s * 0.75)
        self._executed = executed = Executed(self.brain.sizes)
        recent = now_s - self._commanded_s <= self.robot.safety.teleop_hold_s
        if self._command is not None and recent and not observation.ends_episode:
            executed.source = Source.TELEOP
            executed.levels = executed.physical = self.reflex.scale.levels(self._command)
        return observation, executed

    def _play(self, until_s: float) -> None:
        while self._next and self._next[0] <= until_s + 1e-6:
            time_s, topic, message = self._next
            self._next = next(self._messages, None)
            if topic == self.robot.motors.topic:
                self._take_command(message, time_s)
            elif topic == self.robot.reward.topic:
                self.senses.give(message.data)
            else:
                self.senses.receive(topic, message, time_s)
                self.reflex.receive(topic, message, time_s)

    def _take_command(self, message: Message, time_s: float) -> None:
        with contextlib.suppress(ValueError):
            command, joints = self.robot.motors.decode(message), self.reflex.joints
            if joints and joints.motors.command == "position":
                command = (command - joints.positions) * self.robot.rate_hz
            if np.isfinite(command).all():
                self._command, self._commanded_s = command, time_s
