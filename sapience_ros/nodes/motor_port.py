"""The robot's command topic, with the reflex rules in front of it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from sapience_ros.body.reflex import Reflex
from sapience_ros.nodes.base import SapienceNode
from sapience_ros.nodes.messages import fill, message_class


class MotorPort:
    """Publishes a `Reflex`'s command. `reflex` drives through one, and `senses` keeps one to stop with."""

    def __init__(self, node: SapienceNode) -> None:
        self.node = node
        self.reflex = Reflex(node.robot, node.sizes)
        self.kind = message_class(node.robot.motors.message_type())
        self.topic = node.robot_topic(node.robot.motors.topic)
        self.publisher = node.create_publisher(self.kind, self.topic, 1)

    def watch(self, callback: Callable[[str, object], None]) -> None:
        """Call back with each message of the sensors that the rules rest on."""
        for guard in self.reflex.guards:
            topic = guard.sensor.topic
            self.node.listen(topic, guard.sensor.message_type, partial(callback, topic))

    def publish(self) -> None:
        """Send the command, stamped now on the node's clock if its type has a stamp."""
        if (record := self.reflex.message()) is not None:
            message = fill(self.kind(), record)
            # A trajectory keeps its zero stamp, which means "start now" on any clock.
            if hasattr(record, "header"):
                message.header.stamp = self.node.get_clock().now().to_msg()
            self.publisher.publish(message)

    def stop(self) -> None:
        """Send a stop."""
        self.reflex.stop()
        self.publish()
