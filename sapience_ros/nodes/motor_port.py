"""The robot's command topic, with the reflex rules in front of it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from rclpy.duration import Duration
from rclpy.publisher import Publisher

from sapience_ros.body.motors import Motors
from sapience_ros.body.reflex import Reflex
from sapience_ros.nodes.base import SapienceNode
from sapience_ros.nodes.inspection import command_problems
from sapience_ros.nodes.messages import fill, message_class

OURS = ("senses", "reflex")
NOT_YET_NAMED = "_NODE_NAME_UNKNOWN_"


class Outlet(NamedTuple):
    """One controller, the numbers of a command that are its own, and the publisher of its topic."""

    motors: Motors
    axes: list[int]
    publisher: Publisher


class MotorPort:
    """Publishes a `Reflex`'s command. `reflex` drives through one, and `senses` keeps one to stop with.

    Every message is the `Reflex`'s own, so nothing passes by its limits.
    """

    def __init__(self, node: SapienceNode, now_s: Callable[[], float]) -> None:
        self.node, self.now_s = node, now_s
        self.reflex = Reflex(node.robot, node.sizes)
        self.outlets = []
        for motors, axes in node.robot.motors.controllers():
            kind, topic = message_class(motors.message_type()), node.robot_topic(motors.topic)
            self.outlets.append(Outlet(motors, axes, node.create_publisher(kind, topic, 1)))
        # Joints that take positions stay at the last target by themselves. Only its sender knows it.
        self.stops_by_itself = node.robot.motors.takes_positions()

    def heard(self) -> list[bool]:
        """Return whether each controller's topic has a listener."""
        return [bool(outlet.publisher.get_subscription_count()) for outlet in self.outlets]

    def publish(self) -> None:
        """Send the command, stamped now on the node's clock if its type has a stamp.

        In lockstep the simulator waits for one, so there an empty message says that there is none.
        """
        values = self.reflex.values(self.now_s())
        for motors, axes, publisher in self.outlets:
            message = publisher.msg_type()
            if values is not None:
                fill(message, record := motors.encode(values[axes], self.node.period_s))
                # A trajectory keeps its zero stamp, which means "start now" on any clock.
                if hasattr(record, "header"):
                    message.header.stamp = self.node.get_clock().now().to_msg()
            if values is not None or self.node.options.lockstep:
                publisher.publish(message)

    def stop(self) -> None:
        """Send a stop."""
        self.reflex.stop()
        self.publish()

    def flush(self) -> None:
        """Give the last message time to arrive."""
        for outlet in self.outlets:
            outlet.publisher.wait_for_all_acked(Duration(seconds=0.5))

    def problems(self) -> Iterator[str]:
        """Yield what the graph shows to stand between the commands and the robot."""
        for motors, _, publisher in self.outlets:
            topic = publisher.topic_name
            yield from command_problems(self.node, topic, motors.message_type())
            others = {
                f"{end.node_namespace.rstrip('/')}/{end.node_name}"
                for end in self.node.get_publishers_info_by_topic(topic)
                if end.node_name != NOT_YET_NAMED
                and not (end.node_namespace == self.node.get_namespace() and end.node_name in OURS)
            }
            if others:
                names = ", ".join(sorted(others))
                yield f"{topic} is also published by {names}, which no limit or stop here binds"
