"""From a robot's messages to one observation a tick."""

from __future__ import annotations

import math

import numpy as np

from sapience_ros.body.causes import Causes
from sapience_ros.body.goal import Goal
from sapience_ros.body.motors import Scale, Twist
from sapience_ros.body.mount import Transforms
from sapience_ros.body.readings import SAME_CLOCK_S, Reading, reading_of
from sapience_ros.body.reward import PROTECTIVE_STOP, Outcome, Score, Steps
from sapience_ros.body.robot import Robot
from sapience_ros.body.sensors import Message, Odometry
from sapience_ros.body.sensors.base import REMARK_S
from sapience_ros.body.tracking import Tracking
from sapience_ros.body.travel import Travel
from sapience_ros.brain.priority import report
from sapience_ros.brain.signals import LARGEST, Executed, Observation, Sizes, Source

__all__ = ["SAME_CLOCK_S", "Reading", "Senses"]

GAPS = {
    "fault": "a sensor could not be used",
    "start": "an attempt had only just begun",
    "late": "ticks were missed, or the clock jumped",
    "jump": "a goal, a pose or a joint jumped",
    "stop": "the robot was stopped",
    "recovery": "the robot was freeing itself after a protective stop",
    "unknown": "a channel that the reward needs was unknown",
}


class Senses:
    """Holds each sensor's newest reading, and scores the task.

    A tick that does not follow on from the last is a gap, which nothing is learned across, and `gaps` has
    the cause. A tick after a stop is one. With `watching`, as for a recording that has no commands, the
    world is taken to move by itself and such ticks stay joined.
    """

    def __init__(self, robot: Robot, sizes: Sizes, *, watching: bool = False) -> None:
        self.robot, self.sizes, self.watching = robot, sizes, watching
        self.transforms = Transforms()
        self.readings = {name: reading_of(robot, name, self.transforms) for name in robot.sensors}
        self.gaps = Causes(GAPS, robot.rate_hz)
        self._quantities = {term.of: robot.locate(term.of) for term in robot.reward.terms.values()}
        self._steps = {
            term.of: Steps()
            for term in robot.reward.terms.values()
            if term.progress and not isinstance(robot.sensors.get(self._quantities[term.of][0]), Goal)
        }
        self._before: dict[str, float] = {}
        self._broken = "start"  # why the next tick will not follow on from the last
        self._now_s = -math.inf
        self._leap = -math.inf, ""  # when a measure of progress last jumped, and which
        self._attempt_ticks = 0
        self._given = 0.0
        self._travel = Travel()
        kinds = robot.subscriptions()
        self._odometry = next((topic for topic in kinds if kinds[topic] == Odometry.message_type), None)
        self._scale = Scale(robot.motors)
        self._tracking = {
            axis: Tracking(float(self._scale.top[axis]), 1 / robot.rate_hz)
            for axis, limits in enumerate(robot.motors.axes())
            if self._odometry and isinstance(robot.motors, Twist) and not limits.feedback
        }

    def receive(self, topic: str, message: Message, now_s: float, publisher: str = "") -> None:
        """Take a message from one of the sensors' topics."""
        if topic == self._odometry:
            self._travel.receive(message)
        for reading in self.readings.values():
            if topic in reading.topics and reading.receive(topic, message, now_s, publisher):
                self._broken = self._broken or "jump"
                if topic != reading.sensor.heartbeat():  # a new goal gets the whole time limit
                    self._attempt_ticks = 0

    def receive_transforms(self, message: Message) -> None:
        """Take a message of `/tf_static` or `/tf`."""
        self.transforms.add(message)

    def give(self, reward: float) -> None:
        """Add a reward from outside to the next observation's."""
        if abs(reward) < LARGEST:
            self._given += reward

    def faults(self, now_s: float) -> dict[str, str]:
        """Return the cause for each sensor that gives nothing usable."""
        return {name: cause for name, reading in self.readings.items() if (cause := reading.fault(now_s))}

    def notices(self, now_s: float) -> dict[str, str]:
        """Return a sentence for each present reason why ticks are not learned from, under a stable key."""
        found = {
            f"gap:{key}": f"ticks were not learned from: {why}" for key, why in self.gaps.lasting().items()
        }
        if "gap:unknown" in found:
            found["gap:unknown"] += f" ({', '.join(n for n, x in self._before.items() if math.isnan(x))})"
        if self.faults(now_s):
            found.pop("gap:fault", None)
        for name, reading in self.readings.items():
            found |= reading.notices(name, now_s)
        if abs(now_s - self._leap[0]) < REMARK_S:
            found[f"jump:{self._leap[1]}"] = f"{self._leap[1]} jumped, which does not count as progress"
        for axis, tracking in self._tracking.items():
            if tracking.disagrees:
                name = ("linear", "angular")[axis]
                found[f"tracking:{name}"] = (
                    f"{self._odometry} reports {tracking.share:.0%} of the {name} speed that is commanded: "
                    "the base is stuck, or it limits, scales or ignores the commands"
                )
        return found

    def observe(self, executed: Executed, now_s: float) -> Observation:
        """Return this tick's observation, given what was executed on the last."""
        fault = bool(self.faults(now_s))
        now = {name: self._quantity(name, executed) for name in self._quantities}
        gap = "fault" if fault else self._gap(executed, now, now_s)
        self.gaps.add(gap)
        score = Score()
        if gap in ("", "unknown"):  # an attempt can still end on what is known
            self._attempt_ticks += 1
            score = self.robot.reward.score(self._before, now, self._attempt_ticks / self.robot.rate_hz)
            score = score._replace(reward=min(max(score.reward + self._given, -LARGEST), LARGEST))
        observation = Observation(
            self.sizes,
            **score._asdict(),
            gap=bool(gap),
            fault=fault,
            armed=True,
            sensors=np.concatenate([r.values for r in self.readings.values() if not r.sensor.hidden]),
        )
        observation.travelled, observation.covered = self._travel.step(gap=gap not in ("", "recovery"))
        report(executed, observation)
        if self._tracking and not fault and executed.source != Source.STOP:
            told = self._scale.command(executed.physical).tolist()
            for axis, tracking in self._tracking.items():
                tracking.add(told[axis], self._travel.speeds[axis])
        ends = observation.ends_episode
        self._before, self._now_s, self._given = now, now_s, 0.0
        self._broken = "fault" if fault else "start" if ends else ""
        for reading in self.readings.values():
            reading.memory.between_attempts = ends
            if ends:
                self._attempt_ticks = 0
                reading.sensor.end_attempt(reading.memory, succeeded=score.outcome == Outcome.SUCCESS)
        return observation

    def _gap(self, executed: Executed, now: dict[str, float], now_s: float) -> str:
        """Return why this tick does not follow on from the last, or nothing if it does."""
        if self._broken:
            return self._broken
        if not 0 <= now_s - self._now_s < 2 / self.robot.rate_hz:
            return "late"
        if executed.source == Source.STOP and not self.watching:
            return "stop"
        if executed.source == Source.RECOVERY:
            return "recovery"
        for name, steps in self._steps.items():
            if steps.jumps(now[name] - self._before[name]):
                self._leap = now_s, name
                return "jump"
        return "unknown" if any(map(math.isnan, (*now.values(), *self._before.values()))) else ""

    def _quantity(self, name: str, executed: Executed) -> float:
        sensor, channel = self._quantities[name]
        if sensor == PROTECTIVE_STOP:
            return executed.protective_stop
        reading = self.readings[sensor]
        if channel is not None:
            return float(reading.values[channel])
        values = reading.values.tolist()
        return math.hypot(
            *([x for x in values if not math.isnan(x)] if reading.sensor.may_be_partial else values)
        )
