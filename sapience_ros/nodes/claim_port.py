"""A node's claim to the robot, on the graph."""

from __future__ import annotations

import contextlib
import os
import socket
import time
from collections.abc import Callable
from functools import partial

from pydantic import ValidationError
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import String

from sapience_ros.nodes.base import SapienceNode
from sapience_ros.nodes.claim import LISTEN_S, Claim, Contest, locked
from sapience_ros.nodes.transport import confined

ANNOUNCE_S = 0.25


class ClaimPort:
    """Claims the command topics and the namespace, each on a hidden topic `_claim` below it.

    A node that loses either is refused. One that keeps them from a run that also held them is told of it.
    """

    def __init__(self, node: SapienceNode, on_rival: Callable[[str], None] = lambda _: None) -> None:
        self.node, self.on_rival = node, on_rival
        topics = (node.robot_topic(motors.topic) for motors, _ in node.robot.motors.controllers())
        names = *map(node.resolve_topic_name, topics), node.get_namespace()
        node.resources.enter_context(locked(names, node.role))
        where = f"{socket.gethostname()}:{node.folder.path.resolve()}"
        alone = confined(os.environ)  # then the locks have settled it
        self.contest = Contest(node.run, where, time.monotonic(), 0 if alone else LISTEN_S)
        self._publishers = []
        for name in names:
            topic = f"{name.rstrip('/')}/_claim"
            self._publishers.append(node.create_publisher(String, topic, qos_profile_sensor_data))
            node.create_subscription(String, topic, partial(self._on_claim, name), qos_profile_sensor_data)
        node.create_timer(ANNOUNCE_S, self._announce, clock=node.steady)

    @property
    def held(self) -> bool:
        """Whether this node may send to the robot."""
        return self.contest.held(time.monotonic())

    def _announce(self) -> None:
        if not self.contest.lost:
            message = String(data=self.contest.claim(time.monotonic()).model_dump_json())
            for publisher in self._publishers:
                publisher.publish(message)

    def _on_claim(self, name: str, message: String) -> None:
        with contextlib.suppress(ValidationError):
            other = Claim.model_validate_json(message.data)
            if self.contest.hear(other, time.monotonic()):
                news = f"another run, in {other.where}, has {name}"
                self.on_rival(news)
                if self.contest.lost:
                    self.node.refuse(f"{news}; stop it first")
