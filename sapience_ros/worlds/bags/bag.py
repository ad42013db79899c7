"""The topics of a bag that a robot file names."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from sapience_ros.body.frames import TRANSFORMS_TYPE
from sapience_ros.body.goal import Goal
from sapience_ros.body.image import COMPRESSED_TYPE, Image
from sapience_ros.body.names import robot_topic
from sapience_ros.body.robot import Robot
from sapience_ros.body.sensors import LaserScan, Message, Transform
from sapience_ros.brain.errors import SapienceError
from sapience_ros.worlds.bags.decoding import Decoder
from sapience_ros.worlds.bags.storage import Channel, Files

LONGEST_S = 7 * 24 * 3600
STATIC, MOVING = "static transforms", "moving transforms"  # no topic can have such a name
_INTERCHANGEABLE = (
    {"geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"},
    {"std_msgs/msg/Float32MultiArray", "std_msgs/msg/Float64MultiArray"},
    {Image.message_type, COMPRESSED_TYPE},
)


class Bag:
    """An mcap or sqlite3 bag. `topics` has its name for each of the robot file's topics that it holds."""

    def __init__(self, path: Path, robot: Robot, namespace: str) -> None:
        self.path, self.robot = path.expanduser(), robot
        if len(robot.motors.controllers()) > 1:
            raise SapienceError("motors.others: a bag can teach a robot of one controller only")
        self._files = files = Files(self.path)
        self.start_s, duration_s = files.start_ns * 1e-9, (files.end_ns - files.start_ns + 1) * 1e-9
        if duration_s > LONGEST_S:
            raise SapienceError(f"{path} spans more than the limit of 7 days; was its clock set midway?")
        self.ticks = max(int(duration_s * robot.rate_hz), 1)
        self.topics: dict[str, str] = {}
        self._decoders: dict[Channel, Decoder] = {}
        self._damaged: Counter[str] = Counter()
        self._absent: list[str] = []
        needed = {sensor.heartbeat() for sensor in robot.sensors.values() if sensor.timeout_s}
        needed |= {s.topic for s in robot.sensors.values() if s.type == "goal" and not s.roam_m}
        wanted = robot.subscriptions() | {robot.motors.topic: robot.motors.message_type()}
        if robot.reward.topic:
            wanted[robot.reward.topic] = "std_msgs/msg/Float32"
        for topic, kind in wanted.items():
            if self._use(name := robot_topic(namespace, topic), kind):
                self.topics[topic] = name
            elif topic in needed:
                found = ", ".join(sorted({_name(channel) for channel in files.channels}))
                raise SapienceError("; ".join([f"{path} has no {name}; it has {found}", *files.damage()]))
            else:
                self._absent.append(name)
        if any(isinstance(sensor, LaserScan | Goal | Transform) for sensor in robot.sensors.values()):
            for topic in ("tf_static", "tf"):
                if not self._use(robot_topic(namespace, topic), TRANSFORMS_TYPE):
                    self._use(f"/{topic}", TRANSFORMS_TYPE)

    def messages(self) -> Iterator[tuple[float, str, Message]]:
        """Yield each message's time from the bag's start, its topic as the robot file has it, and itself.

        Transforms also come under `STATIC` or `MOVING`. Static ones come first, however late they were heard.
        """
        self._damaged.clear()
        static = {channel.topic for channel in self._decoders if channel.topic.endswith("tf_static")}
        first = ((self._files.start_ns, channel, data) for _, channel, data in self._files.messages(static))
        others = self._files.messages({channel.topic for channel in self._decoders} - static)
        for time_ns, channel, data in heapq.merge(first, others, key=lambda raw: raw[0]):
            if (message := self._decoders[channel].decode(data)) is None:
                self._damaged[_name(channel)] += 1
                continue
            topics = [t for t, name in self.topics.items() if name == _name(channel)]
            if channel.kind == TRANSFORMS_TYPE:
                topics.insert(0, STATIC if channel.topic in static else MOVING)
            for topic in topics:
                yield (time_ns - self._files.start_ns) * 1e-9, topic, message

    def notes(self) -> list[str]:
        """Return what is wrong with the bag, as far as it has been read."""
        return [
            *self._files.damage(),
            *(f"the bag has no {name}" for name in self._absent),
            *(f"{count:,} messages on {name} could not be decoded" for name, count in self._damaged.items()),
        ]

    def _use(self, name: str, kind: str) -> bool:
        """Prepare to read a topic, and return whether the bag has it."""
        channels = [channel for channel in self._files.channels if _name(channel) == name]
        for channel in channels:
            if channel.kind != kind and {channel.kind, kind} not in _INTERCHANGEABLE:
                raise SapienceError(
                    f"{self.path}: {name} is a {channel.kind}, and the robot file needs a {kind}"
                )
            self._decoders[channel] = Decoder(channel)
            if not self._decoders[channel].stores:
                raise SapienceError(
                    f"{self.path}: the definition of {kind}, the type of {name}, is missing from the bag or "
                    "broken; record or `ros2 bag convert` it to mcap where that type is installed"
                )
        return bool(channels)


def _name(channel: Channel) -> str:
    return "/" + channel.topic.lstrip("/")
