"""The `arm` and `emergency_stop` services."""

from __future__ import annotations

from collections.abc import Callable

from std_srvs.srv import SetBool

from sapience_ros.nodes.arming import Arming
from sapience_ros.nodes.base import SapienceNode


class ArmingPort:
    """Calls `stop` before it does anything that could be slow, and `changed` before it answers."""

    def __init__(
        self, node: SapienceNode, arming: Arming, stop: Callable[[], None], changed: Callable[[], None]
    ) -> None:
        self.node, self.arming, self.stop, self.changed = node, arming, stop, changed
        node.create_service(SetBool, "arm", self._on_arm)
        node.create_service(SetBool, "emergency_stop", self._on_emergency_stop)

    def notices(self) -> dict[str, str]:
        """Return why the robot may not move, if the reason lies here."""
        arm, release = map(self.node.resolve_service_name, ("arm", "emergency_stop"))
        until = "nothing moves and nothing is learned until"
        if self.arming.emergency:
            return {"emergency": f"the emergency stop is latched: {until} {release} releases it"}
        if not self.arming.armed:
            return {"disarmed": f"disarmed, since {self.arming.why}: {until} {arm} is called"}
        return {}

    def _on_arm(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        if not request.data:
            self.stop()
            self.arming.disarm("that was asked for")
            return self._answer(response, "disarmed")
        if self.arming.arm():
            return self._answer(response, "armed")
        return self._answer(response, "not armed: release the emergency stop first", success=False)

    def _on_emergency_stop(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        if request.data:
            self.stop()
        news = self.arming.latch() if request.data else self.arming.release()
        return self._answer(response, news)

    def _answer(self, response: SetBool.Response, news: str, *, success: bool = True) -> SetBool.Response:
        self.changed()
        self.node.get_logger().info(news)
        response.success, response.message = success, news
        return response
