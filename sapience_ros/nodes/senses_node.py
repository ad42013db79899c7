"""The `senses` node: it numbers the ticks, holds the run's folder, and stops the robot if `reflex` fails."""

from __future__ import annotations

import contextlib
import math
import time
from functools import partial

from rclpy.duration import Duration
from std_srvs.srv import Trigger

from sapience_ros.body.senses import Senses
from sapience_ros.body.sensors import Message
from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.signals import Done, Executed
from sapience_ros.nodes.base import SapienceNode
from sapience_ros.nodes.checkpointer import Checkpointer
from sapience_ros.nodes.feedback import listen_for_reward
from sapience_ros.nodes.inspection import clock_problem, command_problems, why_silent
from sapience_ros.nodes.motor_port import MotorPort
from sapience_ros.nodes.options import NODES
from sapience_ros.nodes.schedule import silence_s
from sapience_ros.nodes.switches import Switches
from sapience_ros.nodes.wire import Flag, Header
from sapience_ros.runs.folder import new_manifest

START_PATIENCE_S = 90.0  # a cold start compiles the kernels
DISCOVERY_S = 3.0
CHECK_EVERY_S = 1.0


class SensesNode(SapienceNode):
    """Publishes one observation a tick: on a fixed-rate timer, or in lockstep when the sensors are in."""

    def __init__(self) -> None:
        super().__init__("senses", needs_ros_time=True)
        self._claim = contextlib.ExitStack()
        self._claim.enter_context(self.folder.claimed())
        manifest = self.folder.keep_robot(self.options.robot, new_manifest(self.robot, self.options.seed))
        self.tick = self.first_tick = manifest.ticks
        self.senses = Senses(self.robot, self.sizes)
        self.checkpointer = Checkpointer(self, manifest)
        self.switches = Switches(self, manifest.contentment)
        self.port = MotorPort(self)
        self.executed = Executed(self.sizes)
        self.executed.tick = self.tick - 1
        self.awaited = {"reflex", *self.options.local_regions()}
        self.started = self.ended = self._was_armed = False
        self._built_s = self._checked_s = time.monotonic()
        self._fresh: set[str] = set()
        self._set_watchdog = self.alarm(self._on_reflex_silent)

        self.write("observation")
        self.read("executed", self._on_executed)
        self.read("ready", self._on_ready)
        for topic, kind in self.robot.subscriptions().items():
            self.listen(topic, kind, partial(self._on_sensor, topic))
        listen_for_reward(self, self.senses.give)
        self.create_service(Trigger, "save", self._on_save)

    def keep_house(self) -> None:
        self.checkpointer.keep_house()
        now = time.monotonic()
        age_s = now - self._built_s
        if not self.started and (
            (not self.awaited and self.matched()) or (age_s > START_PATIENCE_S and not self.options.lockstep)
        ):
            self._start()
        elif not self.started and age_s > 10 * DISCOVERY_S:
            self.warn(f"waiting for {', '.join(sorted(self.awaited))}")
        if age_s > DISCOVERY_S and now > self._checked_s + CHECK_EVERY_S and not self.options.lockstep:
            self._checked_s = now
            self._report_faults()

    def leave(self) -> None:
        super().leave()
        if self.started and not self.ended:
            self._publish_tick(last=True)
        self.ended = True

    def finished(self) -> bool:
        return self.ended and not self.checkpointer.busy

    def close(self) -> None:
        if self._was_armed:
            self.port.stop()
            self.port.publisher.wait_for_all_acked(Duration(seconds=0.5))
        if self.ended:
            self.folder.switches.unlink(missing_ok=True)
        self._claim.close()
        if self.ended and self.checkpointer.failed:
            raise SapienceError(f"the last ticks could not be saved in {self.folder.path}")

    def _start(self) -> None:
        self.started = True
        how = "" if self.switches.armed else f"; disarmed until {self.resolve_service_name('arm')} is called"
        self.get_logger().info(f"ticking from {self.tick}{how}")
        if self.options.lockstep:
            self._step_if_ready()
        else:
            self.create_timer(self.period_s, self._on_timer)
            self._set_watchdog(silence_s(self.period_s))

    def _now_s(self) -> float:
        if self.options.lockstep:
            return (self.tick - self.first_tick) * self.period_s
        return float(self.get_clock().now().nanoseconds * 1e-9)

    def _report_faults(self) -> None:
        if self.ended:
            return
        for name, cause in self.senses.faults(self._now_s()).items():
            reading = self.senses.readings[name]
            if not reading.problem:
                topic = reading.sensor.heartbeat()
                cause += ": " + why_silent(self, self.robot_topic(topic), reading.topics[topic])
            self.warn(f"sensor {name} keeps the robot stopped and learning suspended: {cause}")
        for problem in command_problems(self, self.port.topic, self.robot.motors.message_type()):
            self.warn(problem)
        sim_time = self.get_parameter("use_sim_time").value
        if sim_time and not self._now_s():
            self.warn("use_sim_time is set, but nothing arrives on /clock")
        elif getattr(self.robot.motors, "stamped", False):  # only then do the clocks have to agree
            for reading in self.senses.readings.values():
                sent_s = reading.stamp_s and reading.stamp_s + self._now_s() - reading.heard_s
                if math.isfinite(sent_s) and (
                    problem := clock_problem(
                        reading.sensor.heartbeat(), sent_s, self._now_s(), sim_time=sim_time
                    )
                ):
                    self.warn(problem)

    def _on_ready(self, done: Done, header: Header | None) -> None:
        if header and 0 <= done.node < len(NODES):
            self.awaited.discard(NODES[int(done.node)])
            self.checkpointer.promise(NODES[int(done.node)], header.tick)

    def _on_sensor(self, topic: str, message: Message) -> None:
        self.senses.receive(topic, message, self._now_s())
        if self.port.reflex.joints:
            self.port.reflex.receive(topic, message, self._now_s())
        self._fresh.add(topic)
        self._step_if_ready()

    def _on_executed(self, executed: Executed, header: Header | None) -> None:
        self.executed = executed
        if self.port.reflex.joints:
            self.port.reflex.joints.target = None
        if self.started and not self.options.lockstep:
            self._set_watchdog(silence_s(self.period_s))
        self._step_if_ready()

    def _on_reflex_silent(self) -> None:
        self._set_watchdog(self.period_s)
        if self._was_armed and not self.ended:
            self.port.stop()
            self.warn("reflex is silent, so senses has stopped the robot")

    def _on_save(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self.checkpointer.requested = True
        response.success, response.message = True, f"saving the next tick in {self.folder.path}"
        return response

    def _step_if_ready(self) -> None:
        answered = self.options.lockstep and self.started and self.executed.tick == self.tick - 1
        if answered and len(self._fresh) == len(self.robot.subscriptions()):
            self._fresh.clear()
            self._on_timer()

    def _on_timer(self) -> None:
        if not self.ended:
            self._publish_tick(last=self.tick + 1 - self.first_tick == self.options.ticks)

    def _publish_tick(self, *, last: bool) -> None:
        start_s, now_s, reported = time.monotonic(), self._now_s(), self.executed.tick == self.tick - 1
        observation = self.senses.observe(self.executed if reported else Executed(self.sizes), now_s)
        observation.tick = self.tick
        if self.leaving_since_s < math.inf:  # this tick is out of step, and is only there to be saved
            observation.fault = observation.gap = True
        observation.armed = self.switches.armed
        observation.learning = self.switches.allow_learning(observation)
        if reported:  # until reflex has answered a disarmed tick, the robot may still be moving
            self._was_armed = self.switches.armed or (self._was_armed and bool(observation.source))
        self._was_armed |= self.switches.armed
        flags = Flag.LAST if last else Flag.NONE
        if self.checkpointer.flags(self.tick, self.switches.contentment, last=last):
            flags |= Flag.SAVE
        self.send("observation", observation, Header(self.tick, now_s, flags))
        self.record("observation", observation)
        self.health.step(self.tick, time.monotonic() - start_s)
        self.health.missed += not reported
        for name, reading in self.senses.readings.items():
            if math.isfinite(age_s := reading.age_s(now_s)) and not self.options.lockstep:
                self.health.note(f"age of {name} (ms)", 1000 * age_s)
        self.tick, self.ended = self.tick + 1, last
