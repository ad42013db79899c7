"""From a robot's messages to one observation a tick."""

from __future__ import annotations

import math

import numpy as np

from sapience_ros.body.mount import Transforms
from sapience_ros.body.reward import PROTECTIVE_STOP, Outcome, Score
from sapience_ros.body.robot import Robot
from sapience_ros.body.sensors import Memory, Message, Odometry, Sensor, SensorFaultError, stamp_s
from sapience_ros.body.travel import Travel
from sapience_ros.brain.priority import report
from sapience_ros.brain.signals import LARGEST, Executed, Observation, Sizes, Source

STAMP_JITTER_S = 0.5  # two publishers' messages may arrive this far out of order
SAME_CLOCK_S = 1.0


class Reading:
    """The newest values of one sensor."""

    def __init__(self, sensor: Sensor) -> None:
        self.sensor = sensor
        self.topics = sensor.subscriptions()
        awaited = 0 if sensor.timeout_s is None else np.nan
        self.values = np.full(len(sensor.channels()), awaited, np.float32)
        self.memory: Memory = {}
        self.heard_s = -math.inf
        self.stamp_s = 0.0
        self.problem = ""
        self.dropped = 0

    def receive(self, topic: str, message: Message, now_s: float) -> bool:
        """Take a message, and return whether its stamp jumped back."""
        beats, jumped = topic == self.sensor.heartbeat(), False
        if beats:
            stamp = stamp_s(message)
            jumped, self.stamp_s = stamp < self.stamp_s - STAMP_JITTER_S, stamp
            if jumped:
                self.memory.clear()
        try:
            with np.errstate(all="ignore"):
                values = np.asarray(self.sensor.decode(topic, message, self.memory), np.float64)
            self.values, self.problem = (
                np.where(np.abs(values) < LARGEST, values, np.nan).astype(np.float32),
                "",
            )
        except SensorFaultError as error:
            self.values, self.problem = np.full_like(self.values, np.nan), str(error)
        except ValueError as error:
            self.problem, beats = str(error), False
            self.dropped += 1
        if beats:
            self.heard_s = now_s
        return jumped

    def age_s(self, now_s: float) -> float:
        """Return how old the values are: by their stamp if it is on our clock, or else since they came."""
        return now_s - (self.stamp_s if 0 <= self.heard_s - self.stamp_s < SAME_CLOCK_S else self.heard_s)

    def fault(self, now_s: float) -> str:
        """Return why the values cannot be used, or nothing if they can."""
        if now_s - self.heard_s > (self.sensor.timeout_s or math.inf):
            return self.problem or f"nothing arrives on {self.sensor.heartbeat()}"
        if np.isnan(self.values).all():
            return self.problem or "all its values are unknown"
        return ""


class Senses:
    """Holds each sensor's newest reading, and scores the task.

    A tick after a stop is a gap, which nothing is learned across. With `watching`, as for a recording
    that has no commands, the world is taken to move by itself and the ticks stay joined.
    """

    def __init__(self, robot: Robot, sizes: Sizes, *, watching: bool = False) -> None:
        self.robot, self.sizes, self.watching = robot, sizes, watching
        self.readings = {name: Reading(sensor) for name, sensor in robot.sensors.items()}
        self._quantities = {term.of: robot.locate(term.of) for term in robot.reward.terms.values()}
        self._before: dict[str, float] | None = None
        self._now_s = -math.inf
        self._attempt_ticks = 0
        self._given = 0.0
        self.transforms = Transforms()
        self._travel = Travel()
        kinds = robot.subscriptions()
        self._odometry = next((topic for topic in kinds if kinds[topic] == Odometry.message_type), None)

    def receive(self, topic: str, message: Message, now_s: float, publisher: str = "") -> None:
        """Take a message from one of the sensors' topics."""
        if topic == self._odometry:
            self._travel.receive(message)
        for reading in self.readings.values():
            if topic in reading.topics and reading.receive(topic, message, now_s):
                self._before = None

    def receive_transforms(self, message: Message) -> None:
        """Take a message of `/tf_static` or `/tf`."""
        self.transforms.add(message)

    def notices(self, now_s: float) -> dict[str, str]:
        """Return a sentence for each present reason why ticks are not learned from, under a stable key."""
        return {f"sensor:{name}": f"sensor {name}: {cause}" for name, cause in self.faults(now_s).items()}

    def give(self, reward: float) -> None:
        """Add a reward from outside to the next observation's."""
        if abs(reward) < LARGEST:
            self._given += reward

    def faults(self, now_s: float) -> dict[str, str]:
        """Return the cause for each sensor that gives nothing usable."""
        return {name: cause for name, reading in self.readings.items() if (cause := reading.fault(now_s))}

    def observe(self, executed: Executed, now_s: float) -> Observation:
        """Return this tick's observation, given what was executed on the last."""
        if not 0 <= now_s - self._now_s < 2 / self.robot.rate_hz:  # a missed tick, or a clock that jumped
            self._before = None
            for reading in self.readings.values():
                reading.heard_s = min(reading.heard_s, now_s)
        self._now_s = now_s
        fault = bool(self.faults(now_s))
        now = {name: self._quantity(name, executed) for name in self._quantities}
        before = None if fault or (executed.source == Source.STOP and not self.watching) else self._before
        score = Score()
        if before is not None and executed.source != Source.RECOVERY:
            self._attempt_ticks += 1
            score = self.robot.reward.score(before, now, self._attempt_ticks / self.robot.rate_hz)
            score = score._replace(reward=min(max(score.reward + self._given, -LARGEST), LARGEST))
        self._given = 0.0
        observation = Observation(
            self.sizes,
            **score._asdict(),
            gap=before is None or executed.source == Source.RECOVERY,
            fault=fault,
            armed=True,
            sensors=np.concatenate([r.values for r in self.readings.values() if not r.sensor.hidden]),
        )
        observation.travelled, observation.covered = self._travel.step(gap=before is None)
        report(executed, observation)
        self._before = None if fault or observation.ends_episode else now
        if observation.ends_episode:
            self._attempt_ticks = 0
            for reading in self.readings.values():
                reading.sensor.end_attempt(reading.memory, succeeded=score.outcome == Outcome.SUCCESS)
        return observation

    def _quantity(self, name: str, executed: Executed) -> float:
        sensor, channel = self._quantities[name]
        if sensor == PROTECTIVE_STOP:
            return executed.protective_stop
        values = self.readings[sensor].values
        return math.hypot(*values) if channel is None else float(values[channel])
