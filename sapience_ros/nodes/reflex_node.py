"""The `reflex` node: the only one that moves the robot."""

from __future__ import annotations

import contextlib
import math
import time
from functools import partial
from typing import cast

from rclpy.duration import Duration
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import Float32
from std_srvs.srv import SetBool

from sapience_ros.body.sensors import Message
from sapience_ros.brain.priority import usable
from sapience_ros.brain.signals import MotorCommand, Observation, Signal, Source
from sapience_ros.brain.wiring import BIDS, Input, written_by
from sapience_ros.nodes.base import DEPTH, SapienceNode
from sapience_ros.nodes.messages import message_class
from sapience_ros.nodes.motor_port import MotorPort
from sapience_ros.nodes.schedule import COMMAND_BY, Inbox, silence_s
from sapience_ros.nodes.wire import Flag, Header


class ReflexNode(SapienceNode):
    """Sends one command a tick, as soon as the winner is known, and a stop at any moment."""

    def __init__(self) -> None:
        super().__init__("reflex", needs_ros_time=True)
        if not getattr(self.robot.motors, "stamped", False):
            self.set_parameters([Parameter("use_sim_time", value=False)])
        self.port = MotorPort(self)
        self.reflex = self.port.reflex
        self.reflex.emergency = self.folder.emergency_stop.exists()
        expected = {topic for region in self.options.regions() for topic in written_by(region)}
        self.inbox = Inbox(self.sizes, BIDS.values(), expected, 0)
        self.pending: Observation | None = None
        self.header = Header(-1)
        self.began_s = -math.inf
        self.in_charge = False  # whether the robot is ours to stop; a disarmed one is left alone
        self._scans = 0
        self._has_goal = False
        self._set_deadline = self.alarm(partial(self._act, overdue=True))
        self._set_watchdog = self.alarm(self._on_silence)

        self.write("executed")
        self.write("ready")
        self._latency = self.create_publisher(Float32, "plot/latency", DEPTH)
        self.read("observation", self._on_observation)
        for topic in BIDS.values():
            self.read(topic, partial(self._on_bid, topic))
        self.port.watch(self._on_sensor)
        teleop = message_class(self.robot.motors.teleop_type())
        self.create_subscription(teleop, "teleop", self._on_teleop, qos_profile_sensor_data)
        self.create_service(SetBool, "emergency_stop", self._on_emergency_stop)

    def keep_house(self) -> None:
        heard = self.port.publisher.get_subscription_count()
        if time.monotonic() - self.began_s > 1 and self.matched() and (heard or not self.options.lockstep):
            self.announce("ready", 0)
        if self.reflex.emergency:
            self.warn("the emergency stop is latched; release it with the emergency_stop service")

    def leave(self) -> None:
        super().leave()
        self._stop()

    def finished(self) -> bool:
        return super().finished() or (self.leaving_since_s < math.inf and Flag.LAST in self.header.flags)

    def close(self) -> None:
        self._stop()
        self.port.publisher.wait_for_all_acked(Duration(seconds=0.5))

    def _now_s(self) -> float:
        """Return the time by the ticks' own clock, which may be a simulator's."""
        since_s = 0.0 if self.options.lockstep else min(time.monotonic() - self.began_s, self.period_s)
        return self.header.stamp_s + since_s

    def _stop(self) -> None:
        if self.in_charge:
            self.port.stop()

    def _on_silence(self) -> None:
        self._stop()
        if self.in_charge and Flag.LAST not in self.header.flags:
            self.warn("the ticks have stopped, and so has the robot")

    def _on_observation(self, observation: Observation, header: Header | None) -> None:
        self._act(overdue=True)
        self.header = header or Header(self.header.tick + 1, self.header.stamp_s + self.period_s)
        self.pending, self.began_s = observation, time.monotonic()
        self.inbox.begin(self.header.tick)
        if not self.options.lockstep:
            self._set_deadline(COMMAND_BY * self.period_s)
            self._set_watchdog(silence_s(self.period_s))
        self._act()

    def _on_bid(self, topic: str, bid: Signal, header: Header | None) -> None:
        self.take(self.inbox, topic, bid, self.began_s)
        if topic == BIDS[Source.GOAL]:
            self._has_goal = bool(cast("MotorCommand", bid).active)
        self._act()

    def _on_sensor(self, topic: str, message: Message) -> None:
        self.reflex.receive(topic, message, self._now_s())
        self._scans += 1
        if self.in_charge and not self.options.lockstep and self.reflex.react(self._now_s()):
            self.port.publish()
        self._act()

    def _on_teleop(self, message: Message) -> None:
        try:
            self.reflex.teleop(self.robot.motors.decode(message), self._now_s())
        except ValueError as error:
            self.warn(f"dropped a teleop message: {error}")

    def _on_emergency_stop(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self.reflex.emergency = request.data
        if request.data:
            self._stop()
        with contextlib.suppress(OSError):  # the file only carries the latch across a restart
            if request.data:
                self.folder.emergency_stop.touch()
            else:
                self.folder.emergency_stop.unlink()
        response.success, response.message = True, "latched" if request.data else "released"
        return response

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
        if self.options.lockstep and not overdue:
            if self._scans < len(self.reflex.guards):
                return
            for guard in self.reflex.guards:  # the scan may have come before the tick's stamp was known
                guard.heard_s = self.header.stamp_s
        bids = {} if self.reflex.overrides(observation, self._now_s()) else self._bids(overdue=overdue)
        if bids is None:
            return
        self.pending, self._scans = None, 0
        self._set_deadline(None)
        observation.fault = observation.fault or self.leaving_since_s < math.inf
        executed = self.reflex.act(observation, bids, self._now_s())
        if observation.armed or self.in_charge:
            self.port.publish()
        if not observation.armed and self.reflex.joints:  # someone else may move the joints now
            self.reflex.joints.target = None
        self.in_charge = bool(observation.armed)
        self._latency.publish(Float32(data=(latency_s := time.monotonic() - self.began_s)))
        self.health.step(self.header.tick, latency_s)
        self.health.missed += overdue
        executed.tick = self.header.tick
        self.send("executed", executed, self.header._replace(flags=Flag.NONE))
        self.record("executed", executed)
        if Flag.LAST in self.header.flags:
            self._stop()
