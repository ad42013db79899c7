"""From a robot's messages to one observation a tick."""

from __future__ import annotations

import math

import numpy as np

from sapience_ros.body.attempts import Pause
from sapience_ros.body.causes import Causes
from sapience_ros.body.frames import Transforms
from sapience_ros.body.goal import Goal
from sapience_ros.body.motors import Scale, Twist, action_rate
from sapience_ros.body.quantities import ACTION_RATE, MOTORS, PROTECTIVE_STOP, TARGET, Quantities
from sapience_ros.body.readings import SAME_CLOCK_S, Reading, reading_of
from sapience_ros.body.reward import Outcome, Score, Steps
from sapience_ros.body.robot import Robot
from sapience_ros.body.sensors import Message, Odometry
from sapience_ros.body.sensors.base import REMARK_S
from sapience_ros.body.tracking import Tracking
from sapience_ros.body.travel import Travel
from sapience_ros.brain.jit import Doubles
from sapience_ros.brain.priority import report
from sapience_ros.brain.signals import LARGEST, Executed, Observation, Sizes, Source

__all__ = ["SAME_CLOCK_S", "Reading", "Senses"]

GAPS = {
    "fault": "a sensor could not be used",
    "pause": "the robot was waiting for its next attempt",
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

    During a `pause` the observations are faulty and not armed, so nothing is learned or driven.
    """

    def __init__(
        self, robot: Robot, sizes: Sizes, *, watching: bool = False, random: np.random.Generator | None = None
    ) -> None:
        """`random` draws the targets."""
        self.robot, self.sizes, self.watching = robot, sizes, watching
        self.transforms, self.frames = Transforms(), Transforms()
        self.readings = {name: reading_of(robot, name, self.transforms) for name in robot.sensors}
        self.gaps = Causes(GAPS, robot.rate_hz)
        for reading in self.readings.values():
            reading.memory.frames = self.frames
        self.quantities = Quantities(robot)
        self.pause = Pause(robot.attempts, robot.rate_hz) if robot.pauses() else None
        self._random = random or np.random.default_rng()
        self.target = robot.attempts.draw(self._random)
        self.values: dict[str, Doubles] = {}  # of the newest tick: one row for all that a formula can name
        self.measures: dict[str, float] = {}  # of each reward term on that tick, if it was scored
        self.given = 0.0  # the part of its reward that came from outside
        self.navigations = {
            name: sensor.navigation(self.readings[name].memory)
            for name, sensor in robot.sensors.items()
            if isinstance(sensor, Goal)
        }
        self._steps = {  # a goal sensor knows its own jumps
            term.of: Steps()
            for term in robot.reward.terms.values()
            if term.progress and not self.quantities.terms[term.of].reads <= self.navigations.keys()
        }
        self._physical = np.zeros(sizes.motors, np.float32)
        self._before: dict[str, float] = {}
        self._broken = "start"  # why the next tick will not follow on from the last
        self._now_s = -math.inf
        self._leap = -math.inf, ""  # when a measure of progress last jumped, and which
        self._attempt_ticks = self._goals = 0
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
        if (goals := sum(navigation.goals for navigation in self.navigations.values())) != self._goals:
            self._goals, self._attempt_ticks = goals, 0  # a new goal gets the whole time limit

    def receive_transforms(self, message: Message) -> None:
        """Take a message of `/tf_static`."""
        self.transforms.add(message)
        self.frames.add(message)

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
        found.pop("gap:pause", None)
        if self.pause and (cause := self.pause.cause()):
            found["pause"] = f"the next attempt is waiting: {cause}"
        for name, reading in self.readings.items():
            found |= reading.notices(name, now_s)
        if abs(now_s - self._leap[0]) < REMARK_S:
            found[f"jump:{self._leap[1]}"] = f"{self._leap[1]} jumped, which does not count as progress"
        for axis, tracking in self._tracking.items():
            if tracking.disagrees:
                name = list(self.robot.motors.named_axes())[axis]
                found[f"tracking:{name}"] = (
                    f"{self._odometry} reports {tracking.share:.0%} of the {name} speed that is commanded: "
                    "the base is stuck, or it limits, scales or ignores the commands"
                )
        return found

    def observe(self, executed: Executed, now_s: float, *, armed: bool = True) -> Observation:
        """Return this tick's observation, given what was executed on the last."""
        fault = bool(self.faults(now_s))
        self.values = self._values(executed)
        now = {text: formula(self.values).item() for text, formula in self.quantities.terms.items()}
        if self.pause and self.pause.holds:
            hindrance = "the robot is disarmed" * (not armed) or "a sensor cannot be used" * fault
            self.pause.tick(hindrance or self._unready(now))
        paused = bool(self.pause and self.pause.holds)
        gap = "fault" if fault else "pause" if paused else self._gap(executed, now, now_s)
        self.gaps.add(gap)
        score, self.measures = Score(), {}
        if gap in ("", "unknown"):  # an attempt can still end on what is known
            self._attempt_ticks += 1
            self.measures = self.robot.reward.measures(self._before, now)
            score = self.robot.reward.score(self._before, now, self._attempt_ticks / self.robot.rate_hz)
            score = score._replace(reward=min(max(score.reward + self._given, -LARGEST), LARGEST))
        free = armed and not paused and not (score.terminated or score.truncated)
        if free and self._gives_up() and not fault:
            score = score._replace(outcome=Outcome.FAILURE, truncated=True)
        observation = Observation(
            self.sizes,
            **score._asdict(),
            gap=bool(gap),
            fault=fault or paused,
            armed=armed and not paused,
            sensors=self.quantities.seen(self.values),
        )
        observation.travelled, observation.covered = self._travel.step(gap=gap not in ("", "recovery"))
        report(executed, observation)
        if self._tracking and not fault and executed.source != Source.STOP:
            told = self._scale.command(executed.physical).tolist()
            for axis, tracking in self._tracking.items():
                tracking.add(told[axis], self._travel.speeds[axis])
        ends = observation.ends_episode
        self._before, self._now_s, self.given, self._given = now, now_s, self._given, 0.0
        self._broken = "fault" if fault else "start" if ends or paused else ""
        for reading in self.readings.values():
            reading.memory.between_attempts = ends or paused
        if ends:
            self._end_attempt(succeeded=score.outcome == Outcome.SUCCESS)
        return observation

    def _gives_up(self) -> bool:
        """Count a tick against each navigation goal, and return whether one was given up."""
        return sum(each.loses_patience(1 / self.robot.rate_hz) for each in self.navigations.values()) > 0

    def _end_attempt(self, *, succeeded: bool) -> None:
        self._attempt_ticks, self.target = 0, self.robot.attempts.draw(self._random)
        for navigation in self.navigations.values():
            navigation.end_attempt(succeeded=succeeded)
            if self.pause:
                navigation.start_over()
        if self.pause:
            self.pause.begin()

    def _unready(self, now: dict[str, float]) -> str:
        """Return why an attempt could not start now, or nothing if it could."""
        if (ready := self.quantities.ready) and not ready(self.values).item() > 0:
            return f"{self.robot.attempts.ready} does not hold"
        return next((f"the term {name} would end it at once" for name in self.robot.reward.failing(now)), "")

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

    def _values(self, executed: Executed) -> dict[str, Doubles]:
        before, self._physical = self._physical, executed.physical.copy()
        rows = {
            MOTORS: self._scale.meaning(executed.physical),
            ACTION_RATE: [action_rate(before, executed.physical)],
            PROTECTIVE_STOP: [executed.protective_stop],
            TARGET: self.target.astype(np.float32),
            **{name: reading.values for name, reading in self.readings.items()},
        }
        return self.quantities.with_inputs({name: np.array([row], np.float64) for name, row in rows.items()})
