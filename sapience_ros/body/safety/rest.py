"""When a base with nothing to do may be sent nothing, so that a multiplexer is free for other drivers."""

from __future__ import annotations

import math

from sapience_ros.body.motors import Scale, Twist
from sapience_ros.body.readings import Age
from sapience_ros.body.robot import Robot
from sapience_ros.body.sensors import Message, Odometry, stamp_s
from sapience_ros.body.sensors.odometry import sideways_speed

STILL_S, LEAST_STOPS = 0.5, 3
STILL_SHARE = 0.02  # of an axis's top speed
FRESH_S = 0.35
NOTHING_TO_DO = {"fault", "halt"}  # `reflex` sees the wait for a navigation goal as a sensor's fault
NO_NEWS = {"guard", "bids", "ending"}  # to a base that is at rest already


class Rest:
    """Any one stop may be lost, and many bases keep their last command.

    So the stops go on until fresh odometry has shown the base standing through several of them. A robot with
    no odometry never rests.
    """

    def __init__(self, robot: Robot) -> None:
        kinds = robot.subscriptions() if isinstance(robot.motors, Twist) else {}
        self.topic = next((topic for topic in kinds if kinds[topic] == Odometry.message_type), None)
        self._slow = (STILL_SHARE * Scale(robot.motors).top).tolist()
        self._stops = max(math.ceil(STILL_S * robot.rate_hz), LEAST_STOPS)
        self._age, self._still, self._stops_seen = Age(), False, 0

    @property
    def resting(self) -> bool:
        """Whether this tick's stop may be left out."""
        return self._stops_seen > self._stops

    def receive(self, odometry: Message, now_s: float) -> None:
        """Take a message from `topic`."""
        twist = odometry.twist.twist
        speeds = twist.linear.x, twist.angular.z, sideways_speed(twist)
        self._still = all(abs(speed) <= slow for speed, slow in zip(speeds, self._slow, strict=False) if slow)
        self._age.renew(stamp_s(odometry), now_s, FRESH_S)

    def tick(self, cause: str, now_s: float) -> None:
        """Take the key of this tick's cause from `Reflex`. Once the base rests, others may move it."""
        if self.resting and cause in NOTHING_TO_DO | NO_NEWS:
            return
        standing = self._still and abs(now_s - self._age.heard_s) <= FRESH_S
        self._stops_seen = self._stops_seen + 1 if cause in NOTHING_TO_DO and standing else 0
