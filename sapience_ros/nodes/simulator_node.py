"""The `simulator` node: a built-in world, MuJoCo or Gazebo, on the topics of a real robot."""

from __future__ import annotations

import math
import time
from functools import partial

import numpy as np
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from std_srvs.srv import Trigger

from sapience_ros.body.frames import TRANSFORMS_TYPE
from sapience_ros.body.motors import Gripper, Motors
from sapience_ros.body.sensors import Message
from sapience_ros.brain.signals import Done, Observation
from sapience_ros.nodes.base import DEPTH, HOUSEKEEPING_S, SapienceNode
from sapience_ros.nodes.gripper import play_gripper
from sapience_ros.nodes.messages import fill, message_class
from sapience_ros.nodes.options import NODES
from sapience_ros.nodes.transform_port import transform_publisher, transforms_message
from sapience_ros.nodes.wire import Flag, Header
from sapience_ros.worlds.linked import Linked
from sapience_ros.worlds.simulation import build_world

READINGS_PER_TICK = 2


class SimulatorNode(SapienceNode):
    """Like many real bases, it keeps the last command until it gets another.

    It watches the observations only to learn when attempts end and start. In lockstep it takes a step once
    the command is in and every live region has finished the tick.
    """

    def __init__(self) -> None:
        super().__init__("simulator")
        world = build_world(
            self.robot, self.options.seed, self.folder.ticks(), gazebo=self.options.gazebo != "off"
        )
        if self.options.gazebo == "gui" or self.options.viewer:
            world.show()
        self.world = Linked(world)
        self.command = self.world.idle
        self.time_ns = 0 if self.options.lockstep else time.time_ns()
        self.tick = 0
        self.outlets = {"tf": transform_publisher(self, self.robot_topic("tf"))} if world.localises else {}
        for topic, kind in self.robot.subscriptions().items():
            name = self.robot_topic(topic)
            self.outlets[topic.lstrip("/")] = (
                transform_publisher(self, name)
                if kind == TRANSFORMS_TYPE
                else self.create_publisher(message_class(kind), name, DEPTH)
            )
        self.clock = self.create_publisher(Clock, "/clock", DEPTH)
        self._controllers = self.robot.motors.controllers()
        for motors, axes in self._controllers:
            take = partial(self._on_command, motors, axes)
            if isinstance(motors, Gripper):
                play_gripper(self, self.robot_topic(motors.topic), take)
            else:
                self.listen(motors.topic, motors.message_type(), take)
        if reset := self.robot.attempts.reset:
            self.create_service(Trigger, self.robot_topic(reset), self._on_reset)
        self.read("observation", self._on_observation)

        self.live = set(self.options.regions())
        self._done: dict[str, int] = {}
        self._commanded: set[str] = set()  # the topics
        self._newest = Observation(self.sizes)
        self._observed: Observation | None = None
        self._begun = False
        self._waited_s = 0.0  # counted, and not read off a clock, which runs on while a graph is suspended
        if self.options.lockstep:
            self.read("done", self._on_done)
        else:
            seconds = self.period_s / max(self.world.settings.readings_per_tick, READINGS_PER_TICK)
            self.create_timer(seconds, lambda: self._step(seconds), clock=self.steady)

    def keep_house(self) -> None:
        if not self.options.lockstep:
            return
        self._waited_s += HOUSEKEEPING_S
        if not self._begun:
            guarded = {sensor.topic.lstrip("/") for sensor in self.robot.guarding_sensors()}
            if all(
                self.reaches(outlet, ["senses", "reflex"] if name in guarded else ["senses"])
                for name, outlet in self.outlets.items()
            ):
                self._publish()
        elif self._observed and self._waited_s > self.allowed_s:
            late = {name for name in self.live if self._done.get(name) != self._observed.tick}
            self.warn(f"going on without {', '.join(sorted(late)) or 'a command'}")
            self.live -= late
            self._commanded = {motors.topic for motors, _ in self._controllers}
            self._step_if_ready()

    def finished(self) -> bool:
        return self.leaving_since_s < math.inf

    def close(self) -> None:
        self.world.world.close()

    def _on_command(self, motors: Motors, axes: list[int], message: Message) -> None:
        command = self.command.copy()
        try:
            command[axes] = motors.decode(message)
        except ValueError as error:
            if not (self.options.lockstep and message == type(message)()):  # that means no command
                self.warn(f"dropped a command: {error}")
                return
        self.command = np.where(np.isfinite(command), command, self.world.idle)
        self._commanded.add(motors.topic)
        self._step_if_ready()

    def _on_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self.world.next_attempt()
        response.success = True
        return response

    def _on_observation(self, observation: Observation, header: Header | None) -> None:
        self.tick, self._newest = observation.tick, observation
        if self.options.lockstep:
            self._observed = None if header and Flag.LAST in header.flags else observation
            self._begun, self._waited_s = True, 0.0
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
        commanded = len(self._commanded) == len(self._controllers)
        if seen and commanded and all(self._done.get(name) == seen.tick for name in self.live):
            self._observed, self._commanded = None, set()
            self._step(self.period_s, next_attempt=seen.ends_episode)

    def _step(self, seconds: float, *, next_attempt: bool = False) -> None:
        start_s = time.monotonic()
        if next_attempt:
            self.world.next_attempt()
        if self.world.holds(self._newest):
            self.command = self.world.idle
        elif not next_attempt:
            self.world.advance(self.command, seconds)
        self.time_ns = self.time_ns + round(seconds * 1e9) if self.options.lockstep else time.time_ns()
        self._publish()
        self.health.step(self.tick, time.monotonic() - start_s)

    def _publish(self) -> None:
        stamp, readings = Time(nanoseconds=self.time_ns).to_msg(), self.world.readings()
        for name, outlet in self.outlets.items():
            if hasattr(readings[name], "transforms"):
                message = transforms_message(readings[name], stamp)
            elif hasattr(message := fill(outlet.msg_type(), readings[name]), "header"):
                message.header.stamp = stamp
            outlet.publish(message)
        self.clock.publish(Clock(clock=stamp))
        self._begun = True
