"""The robot's command topic, with the reflex rules in front of it."""

from __future__ import annotations

from collections.abc import Callable

from rclpy.duration import Duration

from sapience_ros.body.reflex import Reflex
from sapience_ros.nodes.base import SapienceNode
from sapience_ros.nodes.inspection import command_problems
from sapience_ros.nodes.messages import fill, message_class

OURS = ("senses", "reflex")
NOT_YET_NAMED = "_NODE_NAME_UNKNOWN_"


class MotorPort:
    """Publishes a `Reflex`'s command. `reflex` drives through one, and `senses` keeps one to stop with.

    Every message is the `Reflex`'s own, so nothing passes by its limits.
    """

    def __init__(self, node: SapienceNode, now_s: Callable[[], float]) -> None:
        self.node, self.now_s = node, now_s
        self.reflex = Reflex(node.robot, node.sizes)
        self.kind = message_class(node.robot.motors.message_type())
        self.publisher = node.create_publisher(self.kind, node.robot_topic(node.robot.motors.topic), 1)
        self.topic = self.publisher.topic_name
        # Joints that take positions stay at the last target by themselves. Only its sender knows it.
        self.stops_by_itself = getattr(node.robot.motors, "command", "") == "position"

    def publish(self) -> None:
        """Send the command, stamped now on the node's clock if its type has a stamp."""
        if (record := self.reflex.message(self.now_s())) is not None:
            message = fill(self.kind(), record)
            # A trajectory keeps its zero stamp, which means "start now" on any clock.
            if hasattr(record, "header"):
                message.header.stamp = self.node.get_clock().now().to_msg()
            self.publisher.publish(message)

    def stop(self) -> None:
        """Send a stop."""
        self.reflex.stop()
        self.publish()

    def flush(self) -> None:
        """Give the last message time to arrive."""
        self.publisher.wait_for_all_acked(Duration(seconds=0.5))

    def problems(self) -> list[str]:
        """Return what the graph shows to stand between the commands and the robot."""
        problems = command_problems(self.node, self.topic, self.node.robot.motors.message_type())
        others = {
            f"{end.node_namespace.rstrip('/')}/{end.node_name}"
            for end in self.node.get_publishers_info_by_topic(self.topic)
            if end.node_name != NOT_YET_NAMED
            and not (end.node_namespace == self.node.get_namespace() and end.node_name in OURS)
        }
        if others:
            names = ", ".join(sorted(others))
            problems.append(f"{self.topic} is also published by {names}, which no limit or stop here binds")
        return problems
