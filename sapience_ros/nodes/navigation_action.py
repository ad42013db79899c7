"""Nav2's `NavigateToPose` action, so that RViz and behaviour trees can give the navigation goal."""

from __future__ import annotations

import math
from types import SimpleNamespace as Record
from typing import Any

import numpy as np
from rclpy.action import ActionServer, CancelResponse
from rclpy.task import Future
from rclpy.time import Time

from sapience_ros.body.frames import pose_message
from sapience_ros.body.navigation import Navigation, News
from sapience_ros.nodes.base import SapienceNode
from sapience_ros.nodes.messages import fill, message_class

UNKNOWN = 9000  # the action's error code, which is named only since Kilted


class NavigationAction:
    """As in Nav2, a new goal aborts the last. Each goal's ticket is its ID."""

    def __init__(self, node: SapienceNode, name: str, navigation: Navigation) -> None:
        self.node, self.name, self.navigation = node, name, navigation
        self._kind = message_class("nav2_msgs/action/NavigateToPose")
        self._open: dict[bytes, tuple[Any, Time, Future]] = {}  # each goal's handle, start and last news
        self._server = ActionServer(node, self._kind, name, self._execute, cancel_callback=self._on_cancel)

    def abort(self, why: str) -> None:
        """End any goal that came by this action."""
        for ticket in self._open:
            self.navigation.drop("aborted", why, ticket)

    def hear(self, news: News) -> None:
        """Answer a goal's client, if this is the end of it."""
        if news.status != "navigating" and news.ticket:
            self._open.pop(news.ticket)[2].set_result(news)
            self.node.executor.wake()

    def after_tick(self) -> None:
        """Send the feedback."""
        if self.node.count_publishers(f"{self.name}/_action/status") > 1:
            self.node.warn(f"another node also serves {self.name}; give the goal sensor another `action`")
        navigation, now = self.navigation, self.node.get_clock().now()
        if not (pose := navigation.pose) or not math.isfinite(distance_m := navigation.distance_m()):
            return
        for handle, start, _ in self._open.values():
            feedback = Record(
                current_pose=Record(
                    header=Record(frame_id=navigation.localisation.frame, stamp=now.to_msg()),
                    pose=pose_message(np.array([pose.place.real, pose.place.imag, pose.yaw])),
                ),
                navigation_time=(now - start).to_msg(),
                number_of_recoveries=min(navigation.failures, 2**15 - 1),
                distance_remaining=distance_m,
            )
            handle.publish_feedback(fill(self._kind.Feedback(), feedback))

    async def _execute(self, handle: Any) -> Any:
        news, ticket = News("canceled", "", None), bytes(handle.goal_id.uuid)
        if not handle.is_cancel_requested:
            ended = Future(executor=self.node.executor)
            self._open[ticket] = handle, self.node.get_clock().now(), ended
            self.navigation.offer(handle.request.pose, ticket)
            news = await ended
        result = self._kind.Result()
        if news.status == "succeeded":
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
            fields = {"error_code": UNKNOWN, "error_msg": news.why or news.status}  # Humble has neither
            fill(result, Record(**{name: value for name, value in fields.items() if hasattr(result, name)}))
        return result

    def _on_cancel(self, handle: Any) -> CancelResponse:
        self.navigation.drop("canceled", ticket=bytes(handle.goal_id.uuid))
        return CancelResponse.ACCEPT
