"""The `senses` node: it numbers the ticks, holds the run's folder, and stops the robot if `reflex` fails."""

from __future__ import annotations

import contextlib
import math
import time

from sapience_ros.body.attempts import attempts_random
from sapience_ros.body.frames import TRANSFORMS_TYPE
from sapience_ros.body.goal import GOAL_TYPE
from sapience_ros.body.senses import Senses
from sapience_ros.body.sensors import Message, stamp_s
from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.signals import Done, Executed
from sapience_ros.nodes.arming import Follower, Tag
from sapience_ros.nodes.attempt_port import AttemptPort
from sapience_ros.nodes.base import HOUSEKEEPING_S, SapienceNode
from sapience_ros.nodes.checkpointer import Checkpointer
from sapience_ros.nodes.claim_port import ClaimPort
from sapience_ros.nodes.clocks import Stamps, offset_problem
from sapience_ros.nodes.feedback import listen_for_reward
from sapience_ros.nodes.frozen_brain import FrozenBrain
from sapience_ros.nodes.inspection import clock_problem, why_silent
from sapience_ros.nodes.motor_port import MotorPort
from sapience_ros.nodes.notices import RENEW_S
from sapience_ros.nodes.options import NODES
from sapience_ros.nodes.pulse import Pulse
from sapience_ros.nodes.schedule import silence_s
from sapience_ros.nodes.sensor_port import listen_to_sensors
from sapience_ros.nodes.switches import Switches
from sapience_ros.nodes.teleop import TeleopRelay
from sapience_ros.nodes.thrift import hold_only_written_memory
from sapience_ros.nodes.transform_port import HAS_TF, NO_TF, listen_to_transforms
from sapience_ros.nodes.wire import Flag, Header
from sapience_ros.runs.acting import ENDS, begin_journal, last_tick
from sapience_ros.runs.folder import new_manifest
from sapience_ros.runs.journal import ATTEMPTS, read_journal
from sapience_ros.runs.watch import Watch

START_PATIENCE_S = 90.0  # a cold start compiles the kernels
QUIET_LOCKSTEP_S = 30.0  # no robot is waiting, so a slow start is no news


class SensesNode(SapienceNode):
    """Publishes one observation a tick: on a fixed-rate timer, or in lockstep when the sensors are in.

    A frozen run has a `brain` here, and no `checkpointer`.
    """

    def __init__(self) -> None:
        super().__init__("senses", needs_ros_time=True)
        new, self.brain = new_manifest(self.robot, self.options.seed), None
        if frozen := self.options.frozen:  # before the claim, which must listen while its time runs
            hold_only_written_memory()
            checkpoint = self.folder.resume(new, self.options.checkpoint)
            self.brain, self.built_s = FrozenBrain(self, checkpoint), time.monotonic()
        self.claim = ClaimPort(self)
        self.resources.enter_context(self.folder.claimed())
        if not frozen:  # a launcher has readied the folder, before any region could read it
            launched, robot_file = self.options.launch_id, self.options.robot
            checkpoint = self.folder.resume(new) if launched else self.folder.keep_robot(robot_file, new)
        self.tick = self.first_tick = checkpoint.manifest.ticks
        self.senses = Senses(
            self.robot, self.sizes, random=attempts_random(self.options.seed, self.tick).spawn(1)[0]
        )
        self.attempts = AttemptPort(self, self.senses)
        self.watch = Watch(self.journal, self.senses)
        self.checkpointer = None if frozen else Checkpointer(self, checkpoint)
        self.switches = Switches(self)
        if frozen and self.switches.respawned:  # the same run goes on, and so does its journal
            self.tick = max(self.tick, last_tick(self.folder.journal))
        elif frozen:
            begin_journal(self.folder.journal, self.tick)
        self._attempts = len(read_journal(self.folder.journal, ATTEMPTS)) if frozen else 0
        self.arming = Follower(self.run, at_start=self.options.armed, respawned=self.switches.respawned)
        self.port = MotorPort(self, self._now_s)
        self.stamps = Stamps()
        self.teleop = TeleopRelay(self)
        self.pulse = Pulse([] if frozen else self.options.regions(), self.period_s, time.monotonic())
        self.executed = Executed(self.sizes)
        self.executed.tick = self.tick - 1
        self.awaited = {"reflex", *self.options.region_nodes()}
        self.started = self.ended = False
        self._armed_tick = -math.inf  # the last tick that was
        self._streams = {sensor.heartbeat() for sensor in self.robot.sensors.values() if sensor.timeout_s}
        self._fresh: set[str] = set()
        self._waited_s = 0.0  # in lockstep, since the last tick
        self._set_watchdog = self.alarm(self._on_reflex_silent)

        self.write("observation")
        self.read("executed", self._on_executed)
        self.read("ready", self._on_ready)
        listen_to_sensors(self, self.robot.subscriptions(), self._on_sensor, self.senses.receive_transforms)
        if GOAL_TYPE in self.robot.subscriptions().values():
            for topic in {"/tf", self.robot_topic("tf")}:
                listen_to_transforms(
                    self, topic, lambda message: self.senses.frames.add(message, self._now_s())
                )
        listen_for_reward(self, self.senses.give)
        if not self.options.lockstep:
            self.create_timer(RENEW_S, self._check_the_graph, clock=self.steady)

    def tag(self) -> Tag:
        return self.arming.tag()

    def admits(self, topic: str, tag: Tag | None) -> bool:
        if tag is None:
            return topic == "ready"
        if tag.run == self.run:
            self.arming.hear(tag)
        return tag.run == self.run

    def keep_house(self) -> None:
        if self.checkpointer:
            self.checkpointer.keep_house()
        self.teleop.keep_house()
        self.explain(self.switches.notices())
        if self.teleop.problem:
            self.explain({"teleop": self.teleop.problem})
        if not self.started and not self.ended:
            self._start_if_ready()
        elif self.options.lockstep and not self.ended:
            self._waited_s += HOUSEKEEPING_S
            if self._waited_s > 2 * self.allowed_s:  # by now reflex and the simulator have given up too
                self.warn("going on without an answer from reflex or the simulator")
                self._step()
        if self.started and self.settled() and not self.options.lockstep:  # drivers start slowly too
            # Reflex says why the robot is stopped, and a frozen brain loses nothing by a gap.
            unsaid = "gap:stop" if self.switches.learning else "gap:"
            notices = self.senses.notices(self._now_s())
            self.explain({key: text for key, text in notices.items() if not key.startswith(unsaid)})

    def evidence(self, key: str) -> str:
        kind, _, name = key.partition(":")
        if kind == "pause":
            return f"; call {self.resolve_service_name('attempt/start')} to start all the same"
        if kind != "sensor" or not (reading := self.senses.readings.get(name)) or reading.problem:
            return super().evidence(key)
        topic = reading.sensor.heartbeat()
        if reading.topics[topic] == TRANSFORMS_TYPE and not HAS_TF:
            return f": {NO_TF}"
        return ": " + why_silent(self, self.robot_topic(topic), reading.topics[topic])

    def leave(self) -> None:
        super().leave()
        if self.started and not self.ended:
            self._publish_tick(last=True)
        self.ended = True

    def finished(self) -> bool:
        return self.ended and not (self.checkpointer and self.checkpointer.busy)

    def close(self) -> None:
        if self._stop():
            self.port.flush()
        if self.brain:
            self.journal.append(ENDS, self.tick, {})
        if self.ended:
            with contextlib.suppress(OSError):  # then the next start is taken for a respawn
                self.folder.switches.unlink()
        if self.ended and self.checkpointer and self.checkpointer.failed:
            raise SapienceError(f"the last ticks could not be saved in {self.folder.path}")

    def _start_if_ready(self) -> None:
        age_s, lockstep = time.monotonic() - self.built_s, self.options.lockstep
        ready = (not self.awaited and self.matched()) or (age_s > START_PATIENCE_S and not lockstep)
        if ready and self.claim.held:
            self._start()
        elif self.settled() and (age_s > QUIET_LOCKSTEP_S or not lockstep):
            awaited = ", ".join(sorted(self.awaited)) or "the nodes to find each other"
            self.explain({"waiting": f"not ticking yet: waiting for {awaited}"})

    def _start(self) -> None:
        self.started = True
        self.get_logger().info(f"ticking from {self.tick}")
        if self.options.lockstep:
            self._step_if_ready()
        else:
            self.create_timer(self.period_s, self._on_timer)
            self._set_watchdog(silence_s(self.period_s))

    def _now_s(self) -> float:
        if self.options.lockstep:
            return (self.tick - self.first_tick) * self.period_s
        return float(self.get_clock().now().nanoseconds * 1e-9)

    def _stop(self) -> bool:
        """Send a stop if `reflex` has not answered a disarmed tick since the last armed one."""
        needed = self.executed.tick <= self._armed_tick and not self.port.stops_by_itself
        if needed:
            self.port.stop()
        return needed

    def _check_the_graph(self) -> None:
        now_s, sim_time = self._now_s(), self.get_parameter("use_sim_time").value
        notices, ages_s = self.pulse.notices(now_s, time.monotonic()), self.stamps.take()
        if not self.settled() or self.ended:
            return
        for key, text in notices.items():
            if self.started or key == "clock":
                self.health.warn(text, key)
        for problem in self.port.problems() if self.started else ():
            self.warn(problem)
        if "clock" not in notices and getattr(self.robot.motors, "stamped", False):  # the clocks must agree
            for topic, age_s in ages_s.items():
                other_clock = clock_problem(topic, now_s - age_s, now_s, sim_time=sim_time)
                if problem := other_clock or offset_problem(topic, age_s):
                    self.health.warn(problem, f"stamps:{topic}")

    def _on_ready(self, done: Done, header: Header | None) -> None:
        if header and 0 <= done.node < len(NODES):
            self.awaited.discard(NODES[int(done.node)])
            self.pulse.hear(NODES[int(done.node)], time.monotonic())
            if self.checkpointer:
                self.checkpointer.promise(NODES[int(done.node)], header.tick)

    def _on_sensor(self, topic: str, message: Message, publisher: str) -> None:
        self.senses.receive(topic, message, now_s := self._now_s(), publisher)
        if topic in self._streams:
            self.stamps.note(topic, stamp_s(message), now_s)
        self._fresh.add(topic)
        self._step_if_ready()

    def _on_executed(self, executed: Executed, header: Header | None) -> None:
        self.executed = executed
        if self.started and not self.options.lockstep:
            self._set_watchdog(silence_s(self.period_s))
        self._step_if_ready()

    def _on_reflex_silent(self) -> None:
        self._set_watchdog(self.period_s)
        if not self.ended:
            self._stop()
            if self.executed.tick < self.tick - 1:  # or else it is the ticks that have stopped
                self.explain({"reflex": "reflex is silent, so the robot is stopped and nothing is learned"})

    def _step_if_ready(self) -> None:
        answered = self.options.lockstep and self.started and self.executed.tick == self.tick - 1
        if answered and len(self._fresh) == len(self.robot.subscriptions()):
            self._step()

    def _step(self) -> None:
        self._fresh, self._waited_s = set(), 0.0
        self._on_timer()

    def _on_timer(self) -> None:
        if not self.ended:
            self._publish_tick(last=0 < self.options.ticks <= self.tick + 1 - self.first_tick)

    def _publish_tick(self, *, last: bool) -> None:
        start_s, now_s, reported = time.monotonic(), self._now_s(), self.executed.tick == self.tick - 1
        self.attempts.before_tick(armed=self.arming.armed and reported and self.leaving_since_s == math.inf)
        executed = self.executed if reported else Executed(self.sizes)
        observation = self.senses.observe(executed, now_s, armed=self.arming.armed)
        observation.tick = self.tick
        if self.leaving_since_s < math.inf:  # this tick is out of step, and is only there to be saved
            observation.fault = observation.gap = True
        if self.teleop.problem:
            observation.fault = observation.gap = True
        observation.learning = self.switches.allow_learning(armed=self.arming.armed)
        if observation.armed:
            self._armed_tick = self.tick
        self.pulse.tick(now_s)
        self._attempts += observation.ends_episode
        last = last or 0 < self.options.attempts <= self._attempts
        flags = Flag.LAST if last else Flag.NONE
        if self.checkpointer:
            self.checkpointer.logbook.note(observation, self.senses)
            flags |= Flag.SAVE if self.checkpointer.flags(self.tick, last=last) else Flag.NONE
        self.send("observation", observation, header := Header(self.tick, now_s, flags))
        if self.brain:
            self.brain.act(observation, header)
        self.record("observation", observation)
        self.watch.note(observation)
        self.attempts.after_tick(observation)
        self.health.step(self.tick, time.monotonic() - start_s)
        self.health.missed += not reported
        for name, reading in self.senses.readings.items():
            if math.isfinite(age_s := reading.age_s(now_s)) and not self.options.lockstep:
                self.health.note(f"age of {name} (ms)", 1000 * age_s)
        self.tick, self.ended = self.tick + 1, last
