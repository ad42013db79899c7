"""A navigation goal on the graph: its status, a service that cancels it, and Nav2's action."""

from __future__ import annotations

import importlib.util
import math

from std_msgs.msg import String
from std_srvs.srv import Trigger

from sapience_ros.body.goal import Goal
from sapience_ros.body.navigation import Navigation
from sapience_ros.nodes.base import SapienceNode
from sapience_ros.nodes.messages import NEWS
from sapience_ros.nodes.navigation_action import NavigationAction


class NavigationPort:
    """Passes on the news of each tick."""

    def __init__(self, node: SapienceNode, sensor: Goal, navigation: Navigation) -> None:
        self.node, self.navigation = node, navigation
        self._status = node.create_publisher(String, "navigation/status", NEWS)
        self._said = "idle"
        self._status.publish(String(data=self._said))
        node.create_service(Trigger, "navigation/cancel", self._on_cancel)
        self._action = None
        if sensor.action and importlib.util.find_spec("nav2_msgs"):
            self._action = NavigationAction(node, node.robot_topic(sensor.action), navigation)

    def after_tick(self) -> None:
        """Announce what has become of goals. A client is not left waiting for a robot that may not move."""
        tag = self.node.tag()
        if self.node.leaving_since_s < math.inf:
            self.navigation.drop("aborted", "the run is ending")
        elif self._action and not (tag and tag.armed):
            self._action.abort("the robot is disarmed")
        while self.navigation.news:
            news = self.navigation.news.popleft()
            text = f"{news.status}: {news.why}" if news.why else news.status
            if not (news.status == "refused" and text == self._said):  # its publisher may never stop
                self._said = text
                self._status.publish(String(data=text))
            if self._action:
                self._action.hear(news)
        if self._action:
            self._action.after_tick()

    def _on_cancel(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success = self.navigation.drop("canceled")
        response.message = "canceled" if response.success else "no goal has been given"
        return response
