"""A gripper that takes its targets as goals of the `GripperCommand` action.

Only the action's service for new goals is used. Each goal replaces the last, `joint_states` tells the result,
and an action client would have `reflex` read the status of every recent goal over and over.
"""

from __future__ import annotations

import uuid
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from rclpy.node import Node

from sapience_ros.body.motors import GRIPPER_TYPE, Motors
from sapience_ros.body.sensors import Message
from sapience_ros.brain.jit import Doubles
from sapience_ros.nodes.base import DISCOVERY_S, SapienceNode
from sapience_ros.nodes.messages import fill, message_class


def _service(action: str) -> tuple[Any, str]:
    return message_class(GRIPPER_TYPE).Impl.SendGoalService, f"{action}/_action/send_goal"


def _unserved(action: str) -> str:
    return f"nobody serves {action} as a {GRIPPER_TYPE}; start the controller, or change its topic"


def gripper_problems(node: Node, action: str) -> list[str]:
    """Return what would keep goals from reaching the action of some full name."""
    return [] if node.create_client(*_service(action)).wait_for_service(DISCOVERY_S) else [_unserved(action)]


class GripperOutlet:
    """Sends a goal when the target changes. A gripper keeps its last one, so a stop needs none."""

    def __init__(self, node: SapienceNode, motors: Motors) -> None:
        self.node, self.motors, self.action = node, motors, node.robot_topic(motors.topic)
        self._client = node.create_client(*_service(self.action))
        self._sent: Doubles | None = None
        self._call: Any = None

    def heard(self) -> bool:
        """Return whether the controller is there."""
        return bool(self._client.service_is_ready())

    def send(self, values: Doubles | None) -> None:
        """Send a target. In lockstep the simulator waits for one, so there NaN says that there is none."""
        if self._call and self._call.done() and not self._call.result().accepted:
            self._sent = None
            self.node.warn(f"{self.action} refuses its goals")
        if self.node.options.lockstep:
            self._send_goal(np.full(1, np.nan) if values is None else values)
        elif values is None or not self.heard():
            self._sent = None
        elif self._sent is None or (values != self._sent).any():
            self._send_goal(values)

    def flush(self) -> None:
        """Do nothing, since no stop is on its way."""

    def problems(self) -> Iterator[str]:
        """Yield what stands between the targets and the gripper."""
        if not self.heard():
            yield _unserved(self.action)

    def _send_goal(self, values: Doubles) -> None:
        if self._call and not self._call.done():
            self._client.remove_pending_request(self._call)
        request = self._client.srv_type.Request()
        request.goal_id.uuid = list(uuid.uuid4().bytes)
        fill(request.goal, self.motors.encode(values, self.node.period_s))
        self._sent, self._call = values.copy(), self._client.call_async(request)


def play_gripper(node: Node, action: str, take: Callable[[Message], None]) -> None:
    """Call back with each goal that a `GripperOutlet` sends, for our simulators."""

    def accept(request: Any, response: Any) -> Any:
        take(request.goal)
        response.accepted = True
        return response

    node.create_service(*_service(action), accept)
