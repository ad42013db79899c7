"""The node of any region. Its ticks know only the wiring table."""

from __future__ import annotations

import math
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import cast

from rcl_interfaces.msg import ParameterDescriptor

from sapience_ros.brain.behavior_memory import BehaviorMemory
from sapience_ros.brain.checkpoint.format import Checkpoint, pack, snapshot
from sapience_ros.brain.signals import Belief, Cells, Foresight, Observation, Signal
from sapience_ros.brain.state import Arrays
from sapience_ros.brain.wiring import TOPICS, Input, read_by, restore_signals, written_by
from sapience_ros.nodes.base import SapienceNode
from sapience_ros.nodes.goal_port import GoalPort
from sapience_ros.nodes.occupant import build_region
from sapience_ros.nodes.parameters import offer_settings
from sapience_ros.nodes.picture import Picture
from sapience_ros.nodes.practice import Practice
from sapience_ros.nodes.schedule import COMMAND_BY, DEADLINES, Inbox, Schedule
from sapience_ros.nodes.wire import Flag, Header
from sapience_ros.runs.assembly import leave_part
from sapience_ros.runs.folder import new_manifest

ENABLED = ParameterDescriptor(
    description="False makes it fall silent, so that another node can take its place."
)


class RegionNode(SapienceNode):
    """Runs one region's phases by the tick rule, starting from the newest checkpoint."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        checkpoint = self.folder.resume(new_manifest(self.robot, self.options.seed))
        self.manifest = checkpoint.manifest
        self.region, self.part = build_region(name, self.options.replacements().get(name), checkpoint)
        self.remote = name not in self.options.local_regions()
        self._new = self.part not in checkpoint.parts
        self.declare_parameter("enabled", True, ENABLED)
        offer_settings(self, name, self.region.anatomy)

        expected = {topic for region in self.options.regions() for topic in written_by(region)}
        self.inbox = Inbox(self.sizes, read_by(name), expected, self.manifest.ticks)
        last = {topic: TOPICS[topic](self.sizes) for topic in expected & set(read_by(name))}
        restore_signals(checkpoint, last)
        for topic, signal in last.items():
            self.inbox.held[topic][self.manifest.ticks - 1] = signal
        self.schedule = Schedule(name, self.region, self.inbox)
        self.header: Header | None = None
        self.written = {topic: TOPICS[topic](self.sizes) for topic in written_by(name)}
        self.began_s = self._worked_s = 0.0
        self._set_deadline = self.alarm(lambda: self._run((time.monotonic() - self.began_s) / self.allowed_s))
        self._practice = Practice(self.region, self.period_s)
        self._saver = ThreadPoolExecutor(1)
        self._picture = Picture(self) if name == "working_memory" else None
        self._goals = GoalPort(self, self.region) if isinstance(self.region, BehaviorMemory) else None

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
        if self.remote and self.header:  # the robot may go on, and flag no last tick
            self._save(self.header.tick)
        self._saver.shutdown()

    def _on_observation(self, observation: Observation, header: Header | None) -> None:
        self._run(math.inf)
        if self.remote and self._new and observation.tick * self.period_s > self.options.checkpoint_s:
            self.warn(
                f"this region starts from nothing, and the robot does not; copy its run to {self.folder.path}"
            )
        self._new = False
        self.header = header or Header(self.inbox.tick + 1)
        self.began_s, observation.tick = time.monotonic(), self.header.tick
        if self.get_parameter("enabled").value:
            self.schedule.begin(observation)
            self._run()
        else:
            self.inbox.begin(observation.tick)
            self._end_tick(self.header)

    def _on_input(self, topic: str, signal: Signal, header: Header | None) -> None:
        self.take(self.inbox, topic, signal, self.began_s)
        self._run()

    def _run(self, elapsed: float = 0.0) -> None:
        """Run what is ready, or due by that share of the tick.

        Only the alarm says how late it is, since until it rings a missing input may be next in the queue.
        """
        if self.header is None or not self.schedule.pending:
            return
        start_s = time.monotonic()
        for outputs in self.schedule.run(elapsed):
            for topic, signal in outputs.items():
                self.send(topic, signal, self.header._replace(flags=Flag.NONE))
            self.written.update(outputs)
        self._worked_s += time.monotonic() - start_s
        if not self.schedule.pending:
            self._set_deadline(None)
            slow = time.monotonic() - self.began_s > COMMAND_BY * self.allowed_s
            late = slow or self.schedule.missed > self.health.missed
            self._show(self.header)
            self._end_tick(self.header, practise=self.schedule.observation.teaches, late=late)
        else:
            due_s = self.began_s + DEADLINES[self.schedule.pending[0]] * self.allowed_s
            self._set_deadline(due_s - time.monotonic())

    def _show(self, header: Header) -> None:
        self.health.step(header.tick, self._worked_s)
        self.health.missed, self._worked_s = self.schedule.missed, 0.0
        for topic, signal in self.written.items():
            self.record(topic, signal)
            if isinstance(signal, Foresight):
                self.health.note("command delay (ms)", 1000 * signal.delay * self.period_s)
            elif isinstance(signal, Cells) and self._picture:
                self._picture.show(cast("Belief", self.inbox.get(Input("belief", 1))), signal)
        if self._goals:
            self._goals.note(self.schedule.observation)

    def _end_tick(self, header: Header, *, practise: bool = False, late: bool = False) -> None:
        if practise and self.options.lockstep:
            self.region.practise()
        if Flag.SAVE in header.flags:
            self._save(header.tick)
        if self.options.lockstep:
            self.announce("done", header.tick)
        elif practise and self.region.practises:
            dropped = late or not self._practice.start()
            self.health.note("share of updates dropped", dropped)
            if dropped:
                self.health.warn("dropping updates, so it learns more slowly: this computer cannot keep up")

    def _save(self, tick: int) -> None:
        if not self.remote:
            self.announce("ready", tick + 1)
        self._practice.finish()
        self._saver.submit(self._write_part, tick, snapshot(self.region.state(), self.written))

    def _write_part(self, tick: int, part: Arrays) -> None:
        try:
            if self.remote:
                manifest = self.manifest.model_copy(update={"ticks": tick + 1, "older": {}})
                self.folder.save_remote(Checkpoint(manifest, {self.part: pack(part)}))
            else:
                leave_part(self.folder, self.part, tick, part)
        except OSError as error:
            self.get_logger().error(f"could not save: {error}")
