"""The `reflex` node: the only one that moves the robot."""

from __future__ import annotations

import math
import time
from collections import deque
from functools import partial
from typing import cast

from rclpy.parameter import Parameter
from std_msgs.msg import Float32

from sapience_ros.body.safety.rest import Rest
from sapience_ros.body.sensors import Message, Odometry
from sapience_ros.brain.priority import usable
from sapience_ros.brain.signals import MotorCommand, Observation, Signal, Source
from sapience_ros.brain.wiring import BIDS, Input, written_by
from sapience_ros.nodes.arming import NOBODY, Arming, Tag
from sapience_ros.nodes.arming_port import ArmingPort
from sapience_ros.nodes.base import DEPTH, SapienceNode
from sapience_ros.nodes.claim_port import ClaimPort
from sapience_ros.nodes.motor_port import MotorPort
from sapience_ros.nodes.schedule import COMMAND_BY, Inbox, silence_s
from sapience_ros.nodes.sensor_port import listen_to_sensors
from sapience_ros.nodes.teleop import listen_for_teleop
from sapience_ros.nodes.wire import Flag, Header

ENDING = "the run is ending"
NAMED_BY_THE_NODES = {"emergency", "disarmed", "fault"}  # which know more of these than the body does
PARTING_STOPS = 3  # a best-effort subscriber may lose one


class ReflexNode(SapienceNode):
    """Sends one command a tick, as soon as the winner is known, and a stop at any moment."""

    def __init__(self) -> None:
        super().__init__("reflex", needs_ros_time=True)
        self._wall_time = not (self.get_parameter("use_sim_time").value or self.options.lockstep)
        if not getattr(self.robot.motors, "stamped", False):
            self.set_parameters([Parameter("use_sim_time", value=False)])
        self.claim = ClaimPort(self, self._disarm)
        self.arming = Arming(self.run, self.folder.emergency_stop, at_start=self.options.armed)
        self.port = MotorPort(self, self._now_s)
        self.reflex = self.port.reflex
        expected = {topic for region in self.options.regions() for topic in written_by(region)}
        self.inbox = Inbox(self.sizes, BIDS.values(), expected, 0)
        self.pending: Observation | None = None
        self.header = Header(-1)
        self.began_s = -math.inf
        self._stops_owed = 0  # while there are any, the robot is ours to stop; after that it is left alone
        self._topics = {
            t: kind for s in self.robot.guarding_sensors() for t, kind in s.subscriptions().items()
        }
        self._unread: deque[tuple[str, Message, str]] = deque()  # in lockstep, until their tick is known
        self._fresh: set[str] = set()
        self._missing = ""
        self._has_goal = False
        self._set_deadline = self.alarm(partial(self._act, overdue=True))
        self._set_watchdog = self.alarm(self._on_silence)

        self.write("executed")
        self.write("ready")
        self._latency = self.create_publisher(Float32, "plot/latency", DEPTH)
        self.read("observation", self._on_observation)
        for topic in BIDS.values():
            self.read(topic, partial(self._on_bid, topic))
        listen_to_sensors(self, self._topics, self._on_sensor, self.reflex.receive_transforms)
        self._rest = rest = Rest(self.robot)
        if rest.topic and not self.options.lockstep:  # there the simulator waits for each command
            self.listen(rest.topic, Odometry.message_type, lambda heard: rest.receive(heard, self._now_s()))
        listen_for_teleop(self, lambda command: self.reflex.teleop(command, self._now_s()))
        self.services_port = ArmingPort(self, self.arming, self._stop, self._tell_senses)

    def tag(self) -> Tag:
        return self.arming.tag()

    def admits(self, topic: str, tag: Tag | None) -> bool:
        if topic != "observation":
            return True
        if tag is None or tag.run != self.run:
            return False
        if self.arming.meet(tag) and not self.port.stops_by_itself:
            self._stops_owed = PARTING_STOPS
        return True

    def keep_house(self) -> None:
        ticking = time.monotonic() - self.began_s < 1
        ready = not ticking and self.claim.held and self.matched()
        if ready and (not self.options.lockstep or all(self.port.heard())):
            self.announce("ready", 0)
        if (ticking or self.arming.emergency) and self.arming.why != ENDING:
            self.explain(self.services_port.notices())
        if not self.settled() or self.options.lockstep:
            return
        if ticking:
            notices = self.reflex.notices(self._now_s())
            self.explain({key: text for key, text in notices.items() if key not in NAMED_BY_THE_NODES})
        elif Flag.LAST not in self.header.flags and not self._senses_is_starting():
            self.explain({"ticks": "no ticks come from senses, so the robot cannot move"})

    def _senses_is_starting(self) -> bool:
        """Whether `senses` is there and has yet to tick. It says what it is waiting for itself."""
        return self.began_s == -math.inf and self.count_publishers(self.resolve_topic_name("observation")) > 0

    def evidence(self, key: str) -> str:
        if key == "halt":
            return f"; call {self.resolve_service_name('recall/clear')} to go on"
        return f": {self._missing}" if key == "bids" else super().evidence(key)

    def leave(self) -> None:
        super().leave()
        self._disarm(ENDING)

    def finished(self) -> bool:
        return super().finished() or (self.leaving_since_s < math.inf and Flag.LAST in self.header.flags)

    def close(self) -> None:
        self._stop()
        self.port.flush()

    def _now_s(self) -> float:
        """Return the time by the ticks' own clock, which may be a simulator's."""
        if self._wall_time:
            return time.time()
        since_s = 0.0 if self.options.lockstep else min(time.monotonic() - self.began_s, self.period_s)
        return self.header.stamp_s + since_s

    def _stop(self) -> None:
        if self._stops_owed:
            self.port.stop()

    def _disarm(self, why: str) -> None:
        self._stop()
        self.arming.disarm(why)

    def _tell_senses(self) -> None:
        if self.arming.senses != NOBODY:  # before that, this would say that the ticks can start
            self.announce("ready", 0)

    def _on_silence(self) -> None:
        self._stop()
        if self.arming.armed and Flag.LAST not in self.header.flags:
            self.explain({"ticks": "the ticks have stopped, and so has the robot"})

    def _on_observation(self, observation: Observation, header: Header | None) -> None:
        self._act(overdue=True)
        self.header = header or Header(self.header.tick + 1, self.header.stamp_s + self.period_s)
        self.pending, self.began_s = observation, time.monotonic()
        self.inbox.begin(self.header.tick)
        self._set_deadline(COMMAND_BY * self.allowed_s)
        if not self.options.lockstep:
            self._set_watchdog(silence_s(self.period_s))
        self._act()

    def _on_bid(self, topic: str, bid: Signal, header: Header | None) -> None:
        self.take(self.inbox, topic, bid, self.began_s)
        if topic == BIDS[Source.GOAL]:
            self._has_goal = bool(cast("MotorCommand", bid).active)
        self._act()

    def _on_sensor(self, topic: str, message: Message, publisher: str) -> None:
        if self.options.lockstep:
            self._unread.append((topic, message, publisher))
            self._fresh.add(topic)
        elif self._wall_time or self.arming.senses != NOBODY:  # or else the simulated time is not known yet
            self.reflex.receive(topic, message, self._now_s(), publisher)
            if self.arming.armed and self.reflex.react(self._now_s()):
                self.port.publish()
        self._act()

    def _bids(self, *, overdue: bool) -> dict[Source, MotorCommand] | None:
        """Return this tick's bids down to the winner, or None while one above it may still come."""
        bids = {}
        for source, topic in BIDS.items():
            if not overdue and not self.inbox.ready(Input(topic)):
                return None
            if bid := cast("MotorCommand | None", self.inbox.current(topic)):
                bids[source] = bid
                if usable(bid):
                    break
            elif source == Source.GOAL and self._has_goal:  # nobody else may drive off while it is silent
                break
        return bids

    def _act(self, *, overdue: bool = False) -> None:
        observation = self.pending
        if observation is None:
            return
        if self.options.lockstep and not overdue and len(self._fresh) < len(self._topics):
            return
        now_s = self._now_s()
        while self._unread:
            topic, message, publisher = self._unread.popleft()
            self.reflex.receive(topic, message, now_s, publisher)
        age_s = now_s - self.header.stamp_s if self._wall_time else time.monotonic() - self.began_s
        if late := age_s > silence_s(self.period_s) and not self.options.lockstep:  # as after a freeze
            self.explain({"backlog": "a tick reached reflex too late to act on, so the robot was stopped"})
        self.reflex.emergency = self.arming.emergency or late
        allowed = self.arming.armed and self.claim.held and self.leaving_since_s == math.inf
        observation.armed = bool(observation.armed) and allowed
        overridden = self.reflex.overrides(observation, now_s)
        bids = {} if overridden else self._bids(overdue=overdue)
        if bids is None:
            return
        self.pending, self._fresh = None, set()
        self._set_deadline(None)
        executed = self.reflex.act(observation, bids, now_s)
        self._send_command(armed=bool(observation.armed))
        if executed.source == Source.STOP and not overridden:
            self._missing = self._who_is_missing(bids)
        self._latency.publish(Float32(data=(latency_s := time.monotonic() - self.began_s)))
        self.health.step(self.header.tick, latency_s)
        self.health.missed += overdue
        executed.tick = self.header.tick
        self.send("executed", executed, self.header._replace(flags=Flag.NONE))
        self.record("executed", executed)
        if Flag.LAST in self.header.flags:
            self._disarm(ENDING)

    def _send_command(self, *, armed: bool) -> None:
        """Publish while armed and not at rest, a few stops after that, and while the emergency stop holds."""
        self._rest.tick(self.reflex.causes.key, self._now_s())
        if (armed or self._stops_owed or self.options.lockstep) and not self._rest.resting:
            self.port.publish()
        if armed:
            self._stops_owed = PARTING_STOPS
        elif self.port.stops_by_itself:
            self._stops_owed = 0
        elif self._stops_owed and not self.arming.emergency and all(self.port.heard()):
            self._stops_owed -= 1

    def _who_is_missing(self, bids: dict[Source, MotorCommand]) -> str:
        if self._has_goal and Source.GOAL not in bids:
            return "behavior_memory fell silent while it was recalling a place"
        silent = "serial_decision" if Source.DELIBERATE in bids else "belief_network"
        return f"nothing comes from {silent}, and no habit stands in"
