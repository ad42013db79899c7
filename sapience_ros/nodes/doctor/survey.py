"""What a few seconds of listening to a robot showed, as plain data."""

from __future__ import annotations

import bisect
from dataclasses import dataclass, field
from typing import NamedTuple

from sapience_ros.body.frames import Transforms
from sapience_ros.body.mount import Mount, mount_of
from sapience_ros.body.names import NAMESPACE, robot_topic
from sapience_ros.body.sensors import Message

CLOCK = "/clock"


class Finding(NamedTuple):
    """What was found about one key of the robot file."""

    key: str
    ok: bool
    text: str


class Heard(NamedTuple):
    """A message, and the wall time at which it came."""

    wall_s: float
    message: Message


class End(NamedTuple):
    """A publisher or a subscriber: its node's full name, and its message type."""

    node: str
    kind: str


class Controller(NamedTuple):
    """What a ros2_control controller's parameters say. Either is empty if they do not."""

    joints: tuple[str, ...] = ()
    interface: str = ""


@dataclass
class Survey:
    """The graph around one robot. The dictionaries are by full topic name."""

    namespace: str = NAMESPACE
    sim_time: bool = False
    publishers: dict[str, list[End]] = field(default_factory=dict)
    listeners: dict[str, list[End]] = field(default_factory=dict)
    heard: dict[str, list[Heard]] = field(default_factory=dict)
    controllers: dict[str, Controller] = field(default_factory=dict)
    transforms: list[Message] = field(default_factory=list)
    description: str = ""  # the URDF on `robot_description`

    def name(self, topic: str) -> str:
        """Return the full name of a robot file's topic."""
        return robot_topic(self.namespace, topic)

    def on(self, topic: str) -> list[Heard]:
        """Return what came on a robot file's topic."""
        return self.heard.get(self.name(topic), [])

    def time_s(self, wall_s: float) -> float:
        """Return what a run's clock would have read at a wall time."""
        if not (self.sim_time and (ticks := self.on(CLOCK))):
            return wall_s
        after = bisect.bisect(ticks, wall_s, key=lambda tick: tick.wall_s)
        clock = ticks[max(after - 1, 0)].message.clock
        return float(clock.sec + clock.nanosec * 1e-9)

    def controller(self, topic: str) -> Controller:
        """Return what is known of the controller that listens on a robot file's topic."""
        return self.controllers.get(self.name(topic), Controller())

    def joints(self, topic: str) -> list[str]:
        """Return the joints that came on a `JointState` topic, in the order that they first did."""
        return list(dict.fromkeys(joint for _, message in self.on(topic) for joint in message.name))

    def mount(self, topic: str) -> Mount | None:
        """Return where TF puts the lidar that publishes on a topic."""
        tree = Transforms()
        for message in self.transforms:
            tree.add(message)
        return mount_of(self.on(topic)[-1].message.header.frame_id, tree)
