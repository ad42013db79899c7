"""Transforms on the graph.

They are `tf2_msgs/TFMessage`s. The ROS wheels lack that type, so there our own simulator sends its frames on
a hidden topic, as a `MultiDOFJointState`.
"""

from __future__ import annotations

import importlib.util
from collections.abc import Callable
from types import SimpleNamespace as Record
from typing import Any

from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from sapience_ros.body.frames import TRANSFORMS_TYPE
from sapience_ros.body.sensors import Message
from sapience_ros.nodes.base import SapienceNode
from sapience_ros.nodes.messages import fill, message_class

DEPTH = 100  # many publishers share the topic, and a rare one must not be crowded out
STATIC = QoSProfile(depth=DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)
HAS_TF = importlib.util.find_spec("tf2_msgs") is not None
NO_TF = "this ROS has no tf2_msgs, so only the built-in simulator's transforms can be read"


def _channel(topic: str) -> tuple[Any, str]:
    if HAS_TF:
        return message_class(TRANSFORMS_TYPE), topic
    return message_class("sensor_msgs/msg/MultiDOFJointState"), f"{topic}/_frames"


def listen_to_static(node: SapienceNode, take: Callable[[Message], None]) -> None:
    """Call back with each message of `/tf_static`, and of `tf_static` in the robot's namespace."""
    for topic in {"/tf_static", node.robot_topic("tf_static")} if HAS_TF else ():
        node.create_subscription(message_class(TRANSFORMS_TYPE), topic, take, STATIC)


def listen_to_transforms(node: SapienceNode, topic: str, take: Callable[[Message], None]) -> None:
    """Call back with each message on a topic of transforms, given by its full name."""

    def unpack(state: Message) -> None:
        pairs = zip(state.joint_names, state.transforms, strict=False)
        take(
            Record(transforms=[Record(header=state.header, child_frame_id=n, transform=t) for n, t in pairs])
        )

    reliability = ReliabilityPolicy.RELIABLE if node.options.lockstep else ReliabilityPolicy.BEST_EFFORT
    qos = QoSProfile(depth=DEPTH, reliability=reliability)
    node.create_subscription(*_channel(topic), take if HAS_TF else unpack, qos)


def transform_publisher(node: SapienceNode, topic: str) -> Publisher:
    """Return a publisher for `transforms_message`s."""
    return node.create_publisher(*_channel(topic), DEPTH)


def transforms_message(record: Record, stamp: Message) -> Message:
    """Return the message for a simulator's transforms, which all have one parent."""
    message, frames = _channel("")[0](), record.transforms
    if not HAS_TF:
        names, transforms = [each.child_frame_id for each in frames], [each.transform for each in frames]
        record = Record(header=frames[0].header, joint_names=names, transforms=transforms)
    fill(message, record)
    for stamped in message.transforms if HAS_TF else [message]:
        stamped.header.stamp = stamp
    return message
