"""Listening to a live ROS graph for a few seconds. It publishes nothing."""

from __future__ import annotations

import contextlib
import os
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

import rclpy
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data

from sapience_ros.body.sensors import Message
from sapience_ros.nodes.messages import message_class

DISCOVERY_S = 2.0
LISTEN_S = 3.0


class Heard(NamedTuple):
    """A message, and the wall time at which it came."""

    wall_s: float
    message: Message


@contextlib.contextmanager
def surveyor() -> Iterator[Node]:
    """Give a node that has had time to discover the graph."""
    rclpy.init(args=[])
    node = Node(f"sapience_doctor_{os.getpid()}")
    try:
        time.sleep(DISCOVERY_S)
        yield node
    finally:
        node.destroy_node()
        rclpy.try_shutdown()


def overhear(node: Node, topics: Mapping[str, str]) -> dict[str, list[Heard]]:
    """Return what arrives on some topics, given with their types."""
    heard: dict[str, list[Heard]] = defaultdict(list)

    def note(topic: str, message: Message) -> None:
        heard[topic].append(Heard(time.time(), message))

    for topic, kind in topics.items():
        node.create_subscription(message_class(kind), topic, partial(note, topic), qos_profile_sensor_data)
    deadline = time.monotonic() + LISTEN_S
    while time.monotonic() < deadline:
        rclpy.spin_once(node, timeout_sec=0.05)
    return heard
