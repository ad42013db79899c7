"""A person's commands, in whichever type they come.

A process cannot subscribe to one topic in two types. So `reflex` takes the robot's own type, and `senses`
passes on the other. It subscribes only once that is published, since many tools refuse a topic of two types.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import Float64MultiArray

from sapience_ros.body.sensors import Message
from sapience_ros.brain.jit import Doubles
from sapience_ros.nodes.base import DEPTH, SapienceNode
from sapience_ros.nodes.messages import message_class

TOPIC, RELAYED = "teleop", "_teleop"
OTHER_TYPE = {
    "geometry_msgs/msg/Twist": "geometry_msgs/msg/TwistStamped",
    "geometry_msgs/msg/TwistStamped": "geometry_msgs/msg/Twist",
    "std_msgs/msg/Float64MultiArray": "std_msgs/msg/Float32MultiArray",
}


def _subscribe(node: SapienceNode, kind: str, take: Callable[[Doubles], None]) -> None:
    def receive(message: Message) -> None:
        try:
            command = node.robot.motors.decode(message)
        except ValueError as error:
            node.warn(f"a teleop message is taken as a stop: {error}")
            command = np.full(len(node.robot.motors.axes()), math.nan)
        take(command)

    node.create_subscription(message_class(kind), TOPIC, receive, qos_profile_sensor_data)


def listen_for_teleop(node: SapienceNode, take: Callable[[Doubles], None]) -> None:
    """Call `take` with every command of a person's."""

    def on_relayed(message: Float64MultiArray) -> None:
        if len(message.data) == len(node.robot.motors.axes()):
            take(np.array(message.data))

    _subscribe(node, node.robot.motors.teleop_type(), take)
    node.create_subscription(Float64MultiArray, RELAYED, on_relayed, DEPTH)


class TeleopRelay:
    """Passes on the other type, and notices any third."""

    def __init__(self, node: SapienceNode) -> None:
        self.node = node
        self.problem = ""  # while there is one, somebody may be trying to take over in vain
        self._own = node.robot.motors.teleop_type()
        self._other, self._relaying = OTHER_TYPE[self._own], False
        self._publisher = node.create_publisher(Float64MultiArray, RELAYED, DEPTH)

    def keep_house(self) -> None:
        """Look at who publishes on the topic."""
        topic, self.problem = self.node.resolve_topic_name(TOPIC), ""
        for end in self.node.get_publishers_info_by_topic(topic):
            if end.topic_type not in (self._own, self._other):
                self.problem = (
                    f"the brain may not drive, since {end.node_name} publishes {end.topic_type} on {topic}; "
                    f"send {self._own} or {self._other}"
                )
            elif end.topic_type == self._other and not self._relaying:
                self._relaying = True
                _subscribe(self.node, self._other, self._pass_on)

    def _pass_on(self, command: Doubles) -> None:
        self._publisher.publish(Float64MultiArray(data=command.tolist()))
