"""Attempts on the graph: the robot's reset service, a person's word, and the news of each start and end."""

from __future__ import annotations

from typing import Any

from std_msgs.msg import Float32MultiArray, String
from std_srvs.srv import Empty, Trigger

from sapience_ros.body.goal import Goal
from sapience_ros.body.reward import Outcome
from sapience_ros.body.senses import Senses
from sapience_ros.brain.signals import Observation
from sapience_ros.nodes.base import SapienceNode
from sapience_ros.nodes.messages import LATCHED, NEWS
from sapience_ros.nodes.navigation_port import NavigationPort

RESET_TYPES = {"std_srvs/srv/Trigger": Trigger, "std_srvs/srv/Empty": Empty}


class AttemptPort:
    """Calls the reset only while the robot is armed, since a reset may move it."""

    def __init__(self, node: SapienceNode, senses: Senses) -> None:
        self.node, self.senses, self.pause = node, senses, senses.pause
        self._status = node.create_publisher(String, "attempt/status", NEWS)
        self._target = node.create_publisher(Float32MultiArray, "attempt/target", LATCHED)
        self._client: Any = None
        self._call: Any = None
        self._under_way = False
        node.create_service(Trigger, "attempt/start", self._on_start)
        goals = ((name, sensor) for name, sensor in node.robot.sensors.items() if isinstance(sensor, Goal))
        self._navigation = next(
            (NavigationPort(node, goal, senses.navigations[n]) for n, goal in goals), None
        )

    def before_tick(self, *, armed: bool) -> None:
        """Call the reset service, if that is due."""
        if self.pause and self.node.options.lockstep:
            self.pause.play_the_helpers()
        elif self.pause and self.pause.wants_reset and armed and self._found_server():
            self.pause.reset_sent()
            self._call = self._client.call_async(self._client.srv_type.Request())
            self._call.add_done_callback(self._on_answer)

    def after_tick(self, observation: Observation) -> None:
        """Announce a start or an outcome."""
        if self._navigation:
            self._navigation.after_tick()
        if not self._under_way and observation.armed and not observation.fault:
            self._under_way = True
            if self.senses.target.size:
                self._target.publish(Float32MultiArray(data=self.senses.target.tolist()))
            self._status.publish(String(data="started"))
        if observation.ends_episode:
            self._under_way = False
            self._status.publish(String(data=Outcome(int(observation.outcome)).name.lower()))

    def _found_server(self) -> bool:
        if not self._client:
            name = self.node.robot_topic(str(self.node.robot.attempts.reset))
            for kind in dict(self.node.get_service_names_and_types()).get(name, []):
                if kind in RESET_TYPES:
                    self._client = self.node.create_client(RESET_TYPES[kind], name)
                    break
                self.node.warn(f"attempts.reset: {name} is a {kind}, not {' or '.join(RESET_TYPES)}")
        return bool(self._client and self._client.service_is_ready())

    def _on_answer(self, call: Any) -> None:
        if self.pause and call is self._call:
            answer = call.result()
            worked = getattr(answer, "success", True)
            self.pause.reset_answered("" if worked else answer.message or "it gave no reason")

    def _on_start(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        refusal = self.pause.start() if self.pause and self.pause.holds else "the robot is not waiting"
        response.success, response.message = not refusal, refusal or "starting"
        return response
