"""Whether the robot is armed and the brain is learning, and the services that say so."""

from __future__ import annotations

import contextlib
import json
from functools import partial

from std_srvs.srv import SetBool, Trigger

from sapience_ros.brain.contentment import Contentment
from sapience_ros.brain.signals import Observation
from sapience_ros.nodes.base import SapienceNode


class Switches:
    """A respawned `senses` keeps them as they were. A new launch starts from its options."""

    def __init__(self, node: SapienceNode, contentment: Contentment) -> None:
        self.node, self.contentment = node, contentment
        self.armed, self.learning = node.options.armed, True
        try:
            kept = json.loads(node.folder.switches.read_text())
            if node.options.launch_id and kept["launch_id"] == node.options.launch_id:
                self.armed, self.learning = kept["armed"], kept["learning"]
        except FileNotFoundError:
            pass
        except ValueError:  # cut short by a crash or a full disk, so it may have said disarmed
            self.armed = False
        node.create_service(SetBool, "arm", self._on_arm)
        node.create_service(Trigger, "freeze", partial(self._on_freeze, learning=False))
        node.create_service(Trigger, "unfreeze", partial(self._on_freeze, learning=True))

    def allow_learning(self, observation: Observation) -> bool:
        """Take in a tick, and return whether the regions may learn from it."""
        if not (self.learning and self.armed):  # standing and waiting would fill the replay with nothing
            return False
        rested = self.contentment.rests(self.node.anatomy)
        self.contentment = self.contentment.after(observation)
        if (rests := self.contentment.rests(self.node.anatomy)) != rested:
            self.node.get_logger().info("resting while flawless" if rests else "learning again")
        return not rests

    def _on_arm(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self.armed = request.data
        response.success, response.message = True, self._keep("armed" if self.armed else "disarmed")
        return response

    def _on_freeze(
        self, _: Trigger.Request, response: Trigger.Response, *, learning: bool
    ) -> Trigger.Response:
        self.learning = learning
        response.success, response.message = True, self._keep("learning" if learning else "frozen")
        return response

    def _keep(self, news: str) -> str:
        state = {
            "launch_id": self.node.options.launch_id,
            "armed": self.armed,
            "learning": self.learning,
        }
        with contextlib.suppress(OSError):
            self.node.folder.switches.write_text(json.dumps(state))
        self.node.get_logger().info(news)
        return news
