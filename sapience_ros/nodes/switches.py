"""Whether the brain is learning, and the services that say so."""

from __future__ import annotations

import json
from functools import partial

from std_srvs.srv import Trigger

from sapience_ros.nodes.base import SapienceNode


class Switches:
    """A respawned `senses` stays frozen if it was. It knows that it is respawned by finding the file."""

    def __init__(self, node: SapienceNode) -> None:
        self.node = node
        self.learning, self.respawned = True, False
        try:
            kept = json.loads(node.folder.switches.read_text())
            if kept.get("run") == node.run:
                self.learning, self.respawned = bool(kept["learning"]), True
        except FileNotFoundError:
            pass
        except (OSError, ValueError):  # cut short by a crash or a full disk, so it may be this run's
            self.respawned = True
        if not self._keep():  # then no later life could tell itself from the first
            self.respawned = True
        node.create_service(Trigger, "freeze", partial(self._on_freeze, learning=False))
        node.create_service(Trigger, "unfreeze", partial(self._on_freeze, learning=True))

    def allow_learning(self, *, armed: bool) -> bool:
        """Return whether the regions may learn from a tick. Waiting would fill the replay with nothing."""
        return self.learning and armed

    def notices(self) -> dict[str, str]:
        """Return why nothing is learned, if the reason lies here."""
        if not self.learning:
            unfreeze = self.node.resolve_service_name("unfreeze")
            return {"learning": f"frozen: nothing is learned until {unfreeze} is called"}
        return {}

    def _on_freeze(
        self, _: Trigger.Request, response: Trigger.Response, *, learning: bool
    ) -> Trigger.Response:
        self.learning = learning
        self._keep()
        response.success, response.message = True, "learning" if learning else "frozen"
        self.node.get_logger().info(response.message)
        return response

    def _keep(self) -> bool:
        try:
            self.node.folder.switches.write_text(
                json.dumps({"run": self.node.run, "learning": self.learning})
            )
        except OSError:
            return False
        return True
