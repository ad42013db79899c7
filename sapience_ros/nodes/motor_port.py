"""The robot's command topic, with the reflex rules in front of it."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from rclpy.duration import Duration

from sapience_ros.body.motors import Gripper, Motors
from sapience_ros.body.reflex import Reflex
from sapience_ros.brain.jit import Doubles
from sapience_ros.nodes.base import SapienceNode
from sapience_ros.nodes.gripper import GripperOutlet
from sapience_ros.nodes.inspection import command_problems
from sapience_ros.nodes.messages import fill, message_class

OURS = ("senses", "reflex")
NOT_YET_NAMED = "_NODE_NAME_UNKNOWN_"


class Outlet:
    """One controller's topic."""

    def __init__(self, node: SapienceNode, motors: Motors) -> None:
        self.node, self.motors = node, motors
        kind, topic = message_class(motors.message_type()), node.robot_topic(motors.topic)
        self._publisher = node.create_publisher(kind, topic, 1)

    def heard(self) -> bool:
        """Return whether it has a listener, which in lockstep must be the simulator."""
        return self.node.reaches(self._publisher, ["simulator"])

    def send(self, values: Doubles | None) -> None:
        """Send a command, stamped now on the node's clock if its type has a stamp.

        In lockstep the simulator waits for one, so there an empty message says that there is none.
        """
        message = self._publisher.msg_type()
        if values is not None:
            fill(message, record := self.motors.encode(values, self.node.period_s))
            # A trajectory keeps its zero stamp, which means "start now" on any clock.
            if hasattr(record, "header"):
                message.header.stamp = self.node.get_clock().now().to_msg()
        if values is not None or self.node.options.lockstep:
            self._publisher.publish(message)

    def flush(self) -> None:
        """Give the last message time to arrive."""
        self._publisher.wait_for_all_acked(Duration(seconds=0.5))

    def problems(self) -> Iterator[str]:
        """Yield what the graph shows to stand between the commands and the controller."""
        topic = self._publisher.topic_name
        yield from command_problems(self.node, topic, self.motors.message_type())
        others = {
            f"{end.node_namespace.rstrip('/')}/{end.node_name}"
            for end in self.node.get_publishers_info_by_topic(topic)
            if end.node_name != NOT_YET_NAMED
            and not (end.node_namespace == self.node.get_namespace() and end.node_name in OURS)
        }
        if others:
            names = ", ".join(sorted(others))
            yield f"{topic} is also published by {names}, which no limit or stop here binds"


class MotorPort:
    """Publishes a `Reflex`'s command. `reflex` drives through one, and `senses` keeps one to stop with.

    Every message is the `Reflex`'s own, so nothing passes by its limits.
    """

    def __init__(self, node: SapienceNode, now_s: Callable[[], float]) -> None:
        self.now_s = now_s
        self.reflex = Reflex(node.robot, node.sizes)
        self._outlets: list[tuple[Outlet | GripperOutlet, list[int]]] = [
            (GripperOutlet(node, motors) if isinstance(motors, Gripper) else Outlet(node, motors), axes)
            for motors, axes in node.robot.motors.controllers()
        ]
        # Joints that take positions stay at the last target by themselves. Only its sender knows it.
        self.stops_by_itself = node.robot.motors.takes_positions()

    def heard(self) -> list[bool]:
        """Return whether each controller is listening."""
        return [outlet.heard() for outlet, _ in self._outlets]

    def publish(self) -> None:
        """Send each controller its numbers of the command."""
        values = self.reflex.values(self.now_s())
        for outlet, axes in self._outlets:
            outlet.send(None if values is None else values[axes])

    def stop(self) -> None:
        """Send a stop."""
        self.reflex.stop()
        self.publish()

    def flush(self) -> None:
        """Give the last messages time to arrive."""
        for outlet, _ in self._outlets:
            outlet.flush()

    def problems(self) -> Iterator[str]:
        """Yield what the graph shows to stand between the commands and the robot."""
        for outlet, _ in self._outlets:
            yield from outlet.problems()
