"""The parts of the reflex that watch a raw sensor: the stop zone, the joints' travel and feedback."""

from __future__ import annotations

import contextlib
import math
from abc import ABC, abstractmethod

import numpy as np

from sapience_ros.body.motors import Joints, Scale
from sapience_ros.body.safety import StopZone
from sapience_ros.body.sensors import Memory, Message, Sensor, scan_points
from sapience_ros.brain.jit import Doubles

RECOVERY_CLEARANCE_M = 0.03
RECOVERY_SPEED_SHARE = 0.5
LEAD_TICKS = 3


class Guard(ABC):
    """Something that can only judge a command while its sensor keeps reporting."""

    def __init__(self, sensor: Sensor) -> None:
        self.sensor = sensor
        self.heard_s = -math.inf

    def receive(self, topic: str, message: Message, now_s: float) -> None:
        """Take a sensor message. One that shows nothing counts as silence."""
        if topic == self.sensor.topic:
            with contextlib.suppress(ValueError), np.errstate(all="ignore"):
                if self._read(message):
                    self.heard_s = now_s

    def blind(self, now_s: float) -> bool:
        """Whether the sensor has been silent for too long."""
        return not abs(now_s - self.heard_s) <= (self.sensor.timeout_s or 0)

    @abstractmethod
    def _read(self, message: Message) -> bool: ...


class ChannelGuard(Guard):
    """Keeps a sensor's newest values for a feedback law."""

    def __init__(self, sensor: Sensor) -> None:
        super().__init__(sensor)
        self.values: dict[str, float] = {}
        self._memory: Memory = {}

    def _read(self, message: Message) -> bool:
        values = np.asarray(self.sensor.decode(self.sensor.topic, message, self._memory), float)
        self.values = dict(zip(self.sensor.channels(), values.tolist(), strict=True))
        return bool(np.isfinite(values).any())


class ZoneGuard(Guard):
    """Keeps a round base from closing on anything near its rim."""

    def __init__(self, sensor: Sensor, zone: StopZone, scale: Scale) -> None:
        super().__init__(sensor)
        self.zone, self.scale = zone, scale
        self.reach_m = zone.radius_m + zone.margin_m
        self.points = np.empty(0, complex)  # in the base's frame, with x ahead

    def _read(self, message: Message) -> bool:
        angles, ranges = scan_points(message)
        if ranges.size:
            # Under its minimum range a lidar cannot tell how near a thing is, so that counts as touching.
            near = ranges < self.reach_m + RECOVERY_CLEARANCE_M + abs(self.zone.lidar_x_m)
            touching = ranges <= message.range_min
            ranges = np.where(touching, 1e-3 + abs(self.zone.lidar_x_m), ranges)[near | touching]
            beams = np.exp(1j * (angles[near | touching] + self.zone.lidar_yaw))
            self.points = ranges * beams + self.zone.lidar_x_m
        return bool(angles.size)

    def blocks(self, speed: float) -> bool:
        """Whether driving at `speed` closes on anything in the zone. Turning on the spot never does."""
        return bool(((np.abs(self.points) < self.reach_m) & (speed * self.points.real > 0)).any())

    def way_out(self) -> Doubles | None:
        """Return a slow command that turns away from what is near and leaves, or None once clear."""
        near = self.points[np.abs(self.points) < self.reach_m + RECOVERY_CLEARANCE_M]
        if not near.size:
            return None
        away = np.angle(-near.sum())
        speed = 0.0 if self.blocks(1.0) or abs(away) > math.pi / 2 else RECOVERY_SPEED_SHARE
        command = np.array([speed * self.scale.high[0], 2 * away])
        return np.asarray(command.clip(np.minimum(self.scale.low, 0), np.maximum(self.scale.high, 0)))


class JointGuard(Guard):
    """Keeps joints within their travel, and moves the target of those that take positions."""

    def __init__(self, sensor: Sensor, motors: Joints, scale: Scale, period_s: float) -> None:
        super().__init__(sensor)
        self.motors, self.scale, self.period_s = motors, scale, period_s
        self.lower, self.upper = np.transpose([joint.travel() for joint in motors.joints.values()])
        self.positions = np.full(len(motors.joints), np.nan)
        self.target: Doubles | None = None

    def _read(self, message: Message) -> bool:
        reported = dict(zip(message.name, message.position, strict=True))
        news = np.array([reported.get(joint, math.nan) for joint in self.motors.joints])
        sane = np.abs(news) < 1e9
        self.positions[sane] = news[sane]
        return bool(sane.any() and np.isfinite(self.positions).all())

    def limit(self, command: Doubles) -> Doubles:
        """Return a command that goes no further than the travel. A speed leaves room to brake."""
        room = np.array([self.positions - self.lower, self.upper - self.positions]).clip(0)
        if self.motors.command == "effort":
            most = np.where(room > 0, np.inf, 0)
        else:
            most = np.minimum(
                room / (LEAD_TICKS * self.period_s),
                np.sqrt(room * (self.scale.acceleration + 1e-12)),
            )
        return np.asarray(command.clip(-most[0], most[1]))

    def advance(self, speeds: Doubles) -> Doubles | None:
        """Move the position target for one tick and return it, or None while a position is unknown.

        The target never leads a blocked joint by more than a few ticks' travel.
        """
        if not np.isfinite(self.positions).all():
            return None
        start = self.positions if self.target is None else self.target
        if speeds.any():
            lead = LEAD_TICKS * self.period_s * np.maximum(np.abs(self.scale.low), np.abs(self.scale.high))
            start = (start + speeds * self.period_s).clip(self.positions - lead, self.positions + lead)
            start = start.clip(np.minimum(self.lower, self.positions), np.maximum(self.upper, self.positions))
        self.target = start.copy()
        return self.target
