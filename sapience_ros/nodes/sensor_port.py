"""The robot's sensor topics, for the body's `Senses` or `Reflex`."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.subscription import Subscription

from sapience_ros.body.sensors import Message
from sapience_ros.brain.errors import SapienceError
from sapience_ros.nodes.base import SapienceNode
from sapience_ros.nodes.messages import message_class

STATIC_TRANSFORMS = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def listen_to_sensors(
    node: SapienceNode,
    topics: Mapping[str, str],
    on_message: Callable[[str, Message, str], None],
    on_transforms: Callable[[Message], None],
) -> None:
    """Call back with each message's topic, content and publisher, and with the mounts of any lidars.

    The publisher is an opaque name, and is empty where rclpy does not tell it.
    """

    def with_publisher(topic: str, message: Message, info: Mapping[str, Any]) -> None:
        gid = info.get("publisher_gid")
        on_message(topic, message, bytes(gid["data"]).hex() if gid else "")

    informed = hasattr(Subscription, "CallbackType")  # Humble passes the message alone
    for topic, kind in topics.items():
        plain = partial(lambda topic, message: on_message(topic, message, ""), topic)
        node.listen(topic, kind, partial(with_publisher, topic) if informed else plain)
    if "sensor_msgs/msg/LaserScan" in topics.values():
        with contextlib.suppress(SapienceError):  # without tf2_msgs, the robot file gives the mount
            kind = message_class("tf2_msgs/msg/TFMessage")
            for topic in {"/tf_static", node.robot_topic("tf_static")}:
                node.create_subscription(kind, topic, on_transforms, STATIC_TRANSFORMS)
