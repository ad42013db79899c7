"""The `simulator` node: a built-in world, or Gazebo, on the topics of a real robot."""

from __future__ import annotations

import math
import time

import numpy as np
from rclpy.time import Time
from rosgraph_msgs.msg import Clock

from sapience_ros.body.sensors import Message
from sapience_ros.brain.signals import Done, Observation
from sapience_ros.nodes.base import DEPTH, SapienceNode
from sapience_ros.nodes.messages import fill, message_class
from sapience_ros.nodes.options import NODES
from sapience_ros.nodes.wire import Flag, Header
from sapience_ros.worlds.gazebo.worlds import InGazebo
from sapience_ros.worlds.linked import Linked
from sapience_ros.worlds.simulation import build_world

READINGS_PER_TICK = 2
LOCKSTEP_PATIENCE_S = 10.0


class SimulatorNode(SapienceNode):
    """Like many real bases, it keeps the last command until it gets another.

    It watches the observations only to learn when an attempt ends. In lockstep it takes a step once the
    command is in and every live region has finished the tick.
    """

    def __init__(self) -> None:
        super().__init__("simulator")
        world = build_world(
            self.robot, self.options.seed, self.folder.ticks(), gazebo=self.options.gazebo != "off"
        )
        if isinstance(world, InGazebo) and self.options.gazebo == "gui":
            world.gazebo.show()
        self.world = Linked(world)
        self.command = np.zeros(len(self.robot.motors.axes()))
        self.time_ns = 0 if self.options.lockstep else time.time_ns()
        self.tick = 0
        self.outlets = {}
        for topic, name in self.robot.subscriptions().items():
            kind = message_class(name)
            self.outlets[topic.lstrip("/")] = (
                kind,
                self.create_publisher(kind, self.robot_topic(topic), DEPTH),
            )
        self.clock = self.create_publisher(Clock, "/clock", DEPTH)
        self.listen(self.robot.motors.topic, self.robot.motors.message_type(), self._on_command)
        self.read("observation", self._on_observation)

        self.live = set(self.options.regions())
        self._done: dict[str, int] = {}
        self._commanded = False
        self._observed: Observation | None = None
        self._stepped_s = math.inf
        if self.options.lockstep:
            self.read("done", self._on_done)
        else:
            seconds = self.period_s / max(self.world.settings.readings_per_tick, READINGS_PER_TICK)
            self.create_timer(seconds, lambda: self._step(seconds), clock=self.steady)

    def keep_house(self) -> None:
        if not self.options.lockstep:
            return
        if self._stepped_s == math.inf:
            guarded = {sensor.topic.lstrip("/") for sensor in self.robot.guarding_sensors()}
            if all(
                out.get_subscription_count() > (name in guarded) for name, (_, out) in self.outlets.items()
            ):
                self._publish()
        elif self._observed and time.monotonic() > self._stepped_s + LOCKSTEP_PATIENCE_S:
            late = {name for name in self.live if self._done.get(name) != self._observed.tick}
            self.warn(f"going on without {', '.join(sorted(late)) or 'a command'}")
            self.live -= late
            self._commanded = True
            self._step_if_ready()

    def finished(self) -> bool:
        return self.leaving_since_s < math.inf

    def _on_command(self, message: Message) -> None:
        try:
            command = self.robot.motors.decode(message)
        except ValueError as error:
            self.warn(f"dropped a command: {error}")
            return
        self.command, self._commanded = np.where(np.isfinite(command), command, 0), True
        self._step_if_ready()

    def _on_observation(self, observation: Observation, header: Header | None) -> None:
        self.tick = observation.tick
        if self.options.lockstep:
            self._observed = None if header and Flag.LAST in header.flags else observation
            self._stepped_s = time.monotonic()
            self._step_if_ready()
        elif observation.ends_episode:
            self.world.next_attempt()
            self._publish()

    def _on_done(self, done: Done, header: Header | None) -> None:
        if header and 0 <= done.node < len(NODES):
            self._done[NODES[int(done.node)]] = header.tick
            self.live.add(NODES[int(done.node)])
            self._step_if_ready()

    def _step_if_ready(self) -> None:
        seen = self._observed
        if seen and self._commanded and all(self._done.get(name) == seen.tick for name in self.live):
            self._observed, self._commanded = None, False
            self._step(self.period_s, next_attempt=seen.ends_episode)

    def _step(self, seconds: float, *, next_attempt: bool = False) -> None:
        start_s = time.monotonic()
        if next_attempt:
            self.world.next_attempt()
        else:
            self.world.advance(self.command, seconds)
        self.time_ns = self.time_ns + round(seconds * 1e9) if self.options.lockstep else time.time_ns()
        self._publish()
        self.health.step(self.tick, time.monotonic() - start_s)

    def _publish(self) -> None:
        stamp, readings = Time(nanoseconds=self.time_ns).to_msg(), self.world.readings()
        for name, (kind, outlet) in self.outlets.items():
            message = fill(kind(), readings[name])
            if hasattr(message, "header"):
                message.header.stamp = stamp
            outlet.publish(message)
        self.clock.publish(Clock(clock=stamp))
        self._stepped_s = time.monotonic()
