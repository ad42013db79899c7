"""Whether the brain is learning, and the services that say so."""

from __future__ import annotations

import json
import os

from std_srvs.srv import Trigger

from sapience_ros.nodes.base import SapienceNode


class Switches:
    """A freeze lasts until `unfreeze`, through a file. Another file tells `senses` that it is respawned."""

    def __init__(self, node: SapienceNode) -> None:
        self.node = node
        self.learning = not (node.options.frozen or os.path.lexists(node.folder.freeze))
        self.respawned = False
        try:
            self.respawned = json.loads(node.folder.switches.read_text()).get("run") == node.run
        except FileNotFoundError:
            pass
        except (OSError, ValueError):  # cut short by a crash or a full disk, so it may be this run's
            self.respawned = True
        try:
            node.folder.switches.write_text(json.dumps({"run": node.run}))
        except OSError:  # then no later life could tell itself from the first
            self.respawned = True
        node.create_service(Trigger, "freeze", self._on_freeze)
        node.create_service(Trigger, "unfreeze", self._on_unfreeze)

    def allow_learning(self, *, armed: bool) -> bool:
        """Return whether the regions may learn from a tick. Waiting would fill the replay with nothing."""
        return self.learning and armed

    def notices(self) -> dict[str, str]:
        """Return why nothing is learned, if the reason lies here and may be unexpected."""
        if not self.learning and not self.node.options.frozen:
            unfreeze = self.node.resolve_service_name("unfreeze")
            return {"learning": f"frozen: nothing is learned until {unfreeze} is called"}
        return {}

    def _on_freeze(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self.learning = False
        try:
            if not self.node.options.frozen:
                self.node.folder.freeze.touch()
        except OSError as error:
            return self._answer(response, f"frozen, but only until senses restarts: {error}")
        return self._answer(response, "frozen")

    def _on_unfreeze(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if self.node.options.frozen:
            return self._answer(response, "a run that starts frozen cannot learn; restart it", success=False)
        self.learning = True
        try:
            self.node.folder.freeze.unlink(missing_ok=True)
        except OSError as error:
            return self._answer(response, f"learning, but the next start will be frozen: {error}")
        return self._answer(response, "learning")

    def _answer(self, response: Trigger.Response, news: str, *, success: bool = True) -> Trigger.Response:
        self.node.get_logger().info(news)
        response.success, response.message = success, news
        return response
