"""The robot's sensor topics, for the body's `Senses` or `Reflex`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from rclpy.subscription import Subscription

from sapience_ros.body.frames import TRANSFORMS_TYPE
from sapience_ros.body.goal import GOAL_TYPE, LOCALISER_TYPE
from sapience_ros.body.sensors import LaserScan, Message
from sapience_ros.nodes.base import SapienceNode
from sapience_ros.nodes.messages import LATCHED, message_class
from sapience_ros.nodes.transform_port import listen_to_static, listen_to_transforms


def listen_to_sensors(
    node: SapienceNode,
    topics: Mapping[str, str],
    on_message: Callable[[str, Message, str], None],
    on_transforms: Callable[[Message], None],
) -> None:
    """Call back with each message's topic, content and publisher, and with any static transforms.

    The publisher is an opaque name, and is empty where rclpy does not tell it.
    """

    def with_publisher(topic: str, message: Message, info: Mapping[str, Any]) -> None:
        gid = info.get("publisher_gid")
        on_message(topic, message, bytes(gid["data"]).hex() if gid else "")

    informed = hasattr(Subscription, "CallbackType")  # Humble passes the message alone
    for topic, kind in topics.items():
        plain = partial(lambda topic, message: on_message(topic, message, ""), topic)
        if kind == TRANSFORMS_TYPE:
            listen_to_transforms(node, node.robot_topic(topic), plain)
            continue
        node.listen(topic, kind, partial(with_publisher, topic) if informed else plain)
        if kind == LOCALISER_TYPE:  # AMCL latches its pose, and sends no other until the robot moves
            node.create_subscription(message_class(kind), node.robot_topic(topic), plain, LATCHED)
    if {LaserScan.message_type, TRANSFORMS_TYPE, GOAL_TYPE} & {*topics.values()}:
        listen_to_static(node, on_transforms)
