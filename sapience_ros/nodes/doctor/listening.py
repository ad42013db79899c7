"""Listening to a live ROS graph for a few seconds. It sends no command, and sets nothing."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import rclpy
from rcl_interfaces.srv import GetParameters
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data

from sapience_ros.body.sensors import Message
from sapience_ros.brain.errors import SapienceError
from sapience_ros.nodes.doctor.survey import Controller, End, Heard, Survey
from sapience_ros.nodes.messages import message_class

DISCOVERY_S = 4.0  # a node whose first greeting is missed announces itself again within 3 s
LISTEN_S = 3.0
LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


@contextlib.contextmanager
def surveyor(survey: Survey) -> Iterator[Node]:
    """Give a node that has had time to discover the graph, and note in a survey who is on each topic."""
    rclpy.init(args=[])
    node = Node(f"sapience_doctor_{os.getpid()}")
    try:
        time.sleep(DISCOVERY_S)
        _note_ends(node, survey)
        yield node
    finally:
        node.destroy_node()
        rclpy.try_shutdown()


def overhear(node: Node, survey: Survey, topics: Mapping[str, str], *command_topics: str) -> None:
    """Add what arrives on some topics, TF, the description, and the command topics' controllers."""

    def note(topic: str, message: Message) -> None:
        survey.heard.setdefault(topic, []).append(Heard(time.time(), message))

    def describe(message: Message) -> None:
        survey.description = message.data

    for topic, kind in topics.items():
        node.create_subscription(message_class(kind), topic, partial(note, topic), qos_profile_sensor_data)
    node.create_subscription(
        message_class("std_msgs/msg/String"), survey.name("robot_description"), describe, LATCHED
    )
    with contextlib.suppress(SapienceError):  # the ROS wheels have no tf2_msgs
        transforms = message_class("tf2_msgs/msg/TFMessage")
        for topic in {"/tf_static", survey.name("tf_static")}:
            node.create_subscription(transforms, topic, survey.transforms.append, LATCHED)
    questions = [
        _ask(node, survey, topic, end.node)
        for topic in command_topics
        for end in survey.listeners.get(topic, [])
    ]
    deadline = time.monotonic() + LISTEN_S
    while time.monotonic() < deadline:
        rclpy.spin_once(node, timeout_sec=0.05)
        questions = [sent for sent in questions if not sent()]
    _note_ends(node, survey)


def _note_ends(node: Node, survey: Survey) -> None:
    def ends(found: list[Any]) -> list[End]:
        return [End(f"{end.node_namespace.rstrip('/')}/{end.node_name}", end.topic_type) for end in found]

    for topic, _ in node.get_topic_names_and_types():
        survey.publishers[topic] = ends(node.get_publishers_info_by_topic(topic))
        survey.listeners[topic] = ends(node.get_subscriptions_info_by_topic(topic))


def _ask(node: Node, survey: Survey, topic: str, listener: str) -> Callable[[], bool]:
    """Return what asks a listener for a controller's parameters, and says whether it could yet."""
    client = node.create_client(GetParameters, f"{listener}/get_parameters")

    def note(future: Any) -> None:
        for value in future.result().values:
            known = survey.controllers.get(topic, Controller())
            survey.controllers[topic] = Controller(
                tuple(value.string_array_value) or known.joints, value.string_value or known.interface
            )

    def send() -> bool:
        if ready := bool(client.service_is_ready()):
            for name in ("joints", "interface_name"):  # one at a time: an unknown name voids a whole request
                client.call_async(GetParameters.Request(names=[name])).add_done_callback(note)
        return ready

    return send
