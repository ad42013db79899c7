"""The node of any region. It knows only the wiring table."""

from __future__ import annotations

import math
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.checkpoint import snapshot
from sapience_ros.brain.signals import Observation, Signal
from sapience_ros.brain.state import Arrays
from sapience_ros.brain.wiring import REGIONS, TOPICS, read_by, restore_signals, written_by
from sapience_ros.nodes.base import SapienceNode
from sapience_ros.nodes.schedule import DEADLINES, Inbox, Schedule
from sapience_ros.nodes.wire import Flag, Header
from sapience_ros.runs.assembly import leave_part
from sapience_ros.runs.folder import new_manifest


class RegionNode(SapienceNode):
    """Runs one region's phases by the tick rule, starting from the newest checkpoint."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        checkpoint = self.folder.resume(new_manifest(self.robot, self.options.seed))
        manifest = checkpoint.manifest
        self.region = REGIONS[name](Anatomy(manifest.shape, manifest.settings, manifest.seed))
        if name in checkpoint.parts:
            self.region.restore(checkpoint.arrays(name))

        expected = {topic for region in self.options.regions() for topic in written_by(region)}
        self.inbox = Inbox(self.sizes, read_by(name), expected, manifest.ticks)
        last = {topic: TOPICS[topic](self.sizes) for topic in expected & set(read_by(name))}
        restore_signals(checkpoint, last)
        for topic, signal in last.items():
            self.inbox.held[topic][manifest.ticks - 1] = signal
        self.schedule = Schedule(name, self.region, self.inbox)
        self.header: Header | None = None
        self.written: dict[str, Signal] = {}
        self.began_s = 0.0
        self._set_deadline = self.alarm(self._run)
        self._saver = ThreadPoolExecutor(1)

        for topic in (*written_by(name), "ready", *(["done"] if self.options.lockstep else [])):
            self.write(topic)
        self.read("observation", self._on_observation)
        for topic in read_by(name):
            self.read(topic, partial(self._on_input, topic))

    def keep_house(self) -> None:
        if time.monotonic() - self.began_s > 1 and self.matched():
            self.announce("ready", 0)

    def finished(self) -> bool:
        ended = self.header is not None and Flag.LAST in self.header.flags and not self.schedule.pending
        return super().finished() or (ended and self.leaving_since_s < math.inf)

    def close(self) -> None:
        self._saver.shutdown()

    def _on_observation(self, observation: Observation, header: Header | None) -> None:
        self._run(overdue=True)
        self.header = header or Header(self.inbox.tick + 1)
        self.began_s, observation.tick = time.monotonic(), self.header.tick
        self.schedule.begin(observation)
        self._run()

    def _on_input(self, topic: str, signal: Signal, header: Header | None) -> None:
        self.inbox.put(topic, signal)
        self._run()

    def _run(self, *, overdue: bool = False) -> None:
        if self.header is None or not self.schedule.pending:
            return
        # In lockstep only the next tick is a deadline.
        timed = not self.options.lockstep
        elapsed = math.inf if overdue else timed * (time.monotonic() - self.began_s) / self.period_s
        for outputs in self.schedule.run(elapsed):
            for topic, signal in outputs.items():
                self.send(topic, signal, self.header._replace(flags=Flag.NONE))
            self.written.update(outputs)
        if not self.schedule.pending:
            self._set_deadline(None)
            self._end_tick(self.header)
        elif timed:
            due_s = self.began_s + DEADLINES[self.schedule.pending[0]] * self.period_s
            self._set_deadline(due_s - time.monotonic())

    def _end_tick(self, header: Header) -> None:
        for topic, signal in self.written.items():
            self.record(topic, signal)
        if Flag.SAVE in header.flags:
            self.announce("ready", header.tick + 1)
            self._saver.submit(self._leave_part, header.tick, snapshot(self.region.state(), self.written))
        if self.options.lockstep:
            self.announce("done", header.tick)

    def _leave_part(self, tick: int, part: Arrays) -> None:
        try:
            leave_part(self.folder, self.role, tick, part)
        except OSError as error:
            self.get_logger().error(f"could not save: {error}")
