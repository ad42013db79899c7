"""The one writer of a graph's checkpoints. It lives in `senses`, and works off the control path."""

from __future__ import annotations

import os
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from std_srvs.srv import Trigger

from sapience_ros.brain.checkpoint.format import Checkpoint
from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.state import Arrays
from sapience_ros.nodes.base import SapienceNode
from sapience_ros.runs.assembly import PATIENCE_S, assemble, clear_parts
from sapience_ros.runs.logbook import Logbook

PROMISE_S = 1.5  # a region that has not promised its part by then is absent
FAILURE = "could not save, so the last checkpoint stays: {}"


class Checkpointer:
    """Flags a tick, notes which regions took a snapshot of it, and joins their parts."""

    def __init__(self, node: SapienceNode, resumed: Checkpoint) -> None:
        self.node, self.manifest, self.logbook = node, resumed.manifest, Logbook(node.robot, resumed)
        self._logged: Arrays = {}
        self.requested = False
        self.failed = ""  # why the last save did
        self._due_s = time.monotonic() + node.options.checkpoint_s
        self._flagged_s: float | None = None
        self._promised: set[str] = set()
        self._writer = ThreadPoolExecutor(1)
        self._writing: Future[Path] | None = None
        clear_parts(node.folder)
        node.create_service(Trigger, "save", self._on_save)

    @property
    def busy(self) -> bool:
        """Whether a checkpoint is under way."""
        return self._flagged_s is not None or self._writing is not None

    def flags(self, tick: int, *, last: bool) -> bool:
        """Whether this tick is to be saved. The `last` always is."""
        now = time.monotonic()
        if not last and (self.busy or not (self.requested or now >= self._due_s)):
            return False
        self.manifest = self.manifest.model_copy(update={"ticks": tick + 1})
        self.requested, self._flagged_s, self._due_s = (
            False,
            now,
            now + self.node.options.checkpoint_s,
        )
        self._promised, self._logged = set(), self.logbook.state()
        return True

    def promise(self, region: str, ticks: int) -> None:
        """Note that a region has a snapshot from after so many ticks."""
        if self._flagged_s is not None and ticks == self.manifest.ticks:
            self._promised.add(region)

    def keep_house(self) -> None:
        """Start the writing once the promises are in, and say how it went."""
        if self._writing and self._writing.done():
            try:
                self.node.get_logger().info(f"saved {self._writing.result()}")
                self.failed = ""
            except (OSError, SapienceError) as error:
                self.failed = FAILURE.format(error)
            self._writing = None
        if self.failed:
            self.node.explain({"checkpoint": self.failed})
        if self._writing or self._flagged_s is None:
            return
        waited_s, folder = time.monotonic() - self._flagged_s, self.node.folder
        if not self._promised >= set(self.node.options.local_regions()) and waited_s < PROMISE_S:
            return
        # Waiting here, and not in the writer, lets the last save replace one that will never be whole.
        ending = f".{self.manifest.ticks - 1}.npz"
        missing = sorted(name for name in self._promised if not any(folder.parts.glob(f"{name}*{ending}")))
        if missing and not os.access(folder.parts if folder.parts.exists() else folder.path, os.W_OK):
            self.failed = FAILURE.format(f"{folder.path} cannot be written")
        elif missing and waited_s < PATIENCE_S:
            return
        elif missing:
            self.failed = FAILURE.format(f"no part came from {', '.join(missing)}")
        elif self._promised:
            self._writing = self._writer.submit(assemble, folder, self.manifest, self._promised, self._logged)
        self._flagged_s = None

    def _on_save(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self.requested = True
        response.success, response.message = True, f"saving the next tick in {self.node.folder.path}"
        return response
