"""Recording, listing, recalling and clearing the places of `behavior_memory`, with standard message types."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from std_msgs.msg import String
from std_srvs.srv import Trigger

from sapience_ros.brain.behavior_memory import BehaviorMemory, Status
from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.signals import Observation
from sapience_ros.nodes.base import DEPTH, SapienceNode
from sapience_ros.nodes.messages import LATCHED

NEWS = {
    Status.IDLE: "idle",
    Status.PURSUING: "pursuing",
    Status.ARRIVED: "arrived",
    Status.GAVE_UP: "gave up",
}


class GoalPort:
    """Every change is answered on `recall/status`, and asks `senses` for a checkpoint."""

    def __init__(self, node: SapienceNode, memory: BehaviorMemory) -> None:
        self.node, self.memory = node, memory
        self.seen: Observation | None = None
        self._told: int | None = None
        self._status = node.create_publisher(String, "recall/status", LATCHED)
        self._save = node.create_client(Trigger, "save")
        for verb, action in {"record": self._record, "set": self._set, "forget": self._forget}.items():
            node.create_subscription(String, f"recall/{verb}", partial(self._on_name, action), DEPTH)
        node.create_service(Trigger, "recall/list", self._on_list)
        node.create_service(Trigger, "recall/clear", self._on_clear)

    def note(self, observation: Observation) -> None:
        """Take a finished tick, and say how the pursuit stands if that is news."""
        self.seen = observation
        if self.memory.status != self._told:
            self._told = self.memory.status
            self._say(NEWS[Status(self._told)])

    def _record(self, name: str) -> str:
        if self.seen is None or self.seen.fault:
            raise SapienceError("the sensors give nothing to record")
        self.memory.goals.record(name, self.memory.view(self.seen.sensors))
        return f"recorded {name}"

    def _set(self, name: str) -> str:
        self.memory.set_goal(self.memory.named(name) if name else None)
        self._told = self.memory.status
        return f"pursuing {name}" if name else NEWS[Status.IDLE]

    def _forget(self, name: str) -> str:
        self.memory.goals.forget(name)
        return f"forgot {name}"

    def _on_name(self, action: Callable[[str], str], message: String) -> None:
        try:
            self._say(action(message.data.strip()))
            self._save.call_async(Trigger.Request())
        except SapienceError as error:
            self._say(f"refused: {error}")

    def _on_list(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success, response.message = True, ", ".join(self.memory.goals.names())
        return response

    def _on_clear(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._on_name(self._set, String())
        response.success, response.message = True, NEWS[Status.IDLE]
        return response

    def _say(self, news: str) -> None:
        self.node.get_logger().info(f"recall: {news}")
        self._status.publish(String(data=news))
