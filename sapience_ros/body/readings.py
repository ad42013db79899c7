"""The age and validity of every channel. `Senses` and `Reflex` both judge their sensors by this."""

from __future__ import annotations

import math

import numpy as np

from sapience_ros.body.frames import Transforms
from sapience_ros.body.robot import Robot
from sapience_ros.body.sensors import Memory, Message, Sensor, SensorFaultError
from sapience_ros.body.sensors.base import REMARK_S, ConflictError
from sapience_ros.brain.jit import Doubles
from sapience_ros.brain.signals import LARGEST

STAMP_JITTER_S = 0.5  # two publishers' messages may arrive this far out of order
SAME_CLOCK_S = 1.0  # stamps up to this old on arrival are put down to the driver, the link and the clocks
OTHER_CLOCK_S = 60.0  # stamps that start older than this are on another clock, such as a simulator's


class Age:
    """How old one group of channels is. A message is news only if its stamp is, where it has one."""

    def __init__(self) -> None:
        self.heard_s = -math.inf  # when the present values were news
        self.lag_s = 0.0  # how old they were by then, if their stamp tells
        self.stamp_s = 0.0  # the newest
        self.problem = ""  # why the last message was no news
        self._news_s = self._came_s = -math.inf
        self._our_clock = False

    def renew(self, stamp: float, now_s: float, timeout_s: float) -> bool:
        """Take a message's stamp, and return whether that jumped back."""
        self.problem, self.lag_s = "", 0.0
        if not stamp:
            self.heard_s = now_s
            return False
        lag_s, restarted = now_s - stamp, abs(now_s - self._came_s) > SAME_CLOCK_S
        if restarted:
            self._our_clock = -SAME_CLOCK_S < lag_s < OTHER_CLOCK_S
        self._came_s, jumped = now_s, stamp < self.stamp_s - STAMP_JITTER_S
        if stamp > self.stamp_s or (jumped and restarted and self._our_clock):
            self.stamp_s, self._news_s = stamp, now_s
        elif jumped:  # an old message, or a clock that was reset: the next stamp will tell
            self.stamp_s, self._news_s, self.problem = stamp, -math.inf, "its stamps jumped back"
        else:
            self.problem = "its messages repeat an old stamp"
        self.heard_s = self._news_s - (self.stamp_s - stamp)
        if self._our_clock and lag_s > max(SAME_CLOCK_S, timeout_s):
            self.heard_s = stamp
            self.problem = f"its stamps are {lag_s:.0f} s old: the data is late, or the clocks disagree"
        elif 0 < (late_s := self.heard_s - stamp) < SAME_CLOCK_S:
            self.lag_s = late_s
        return jumped


class Reading:
    """The newest values of one sensor, and whether they can be used."""

    def __init__(self, sensor: Sensor) -> None:
        self.sensor = sensor
        self.topics = sensor.subscriptions()
        self.timeout_s = sensor.timeout_s or math.inf
        self.exact: Doubles = np.full(len(sensor.channels()), 0.0 if sensor.timeout_s is None else np.nan)
        self.values = self.exact.astype(np.float32)
        self.ages = {part: Age() for part in sensor.parts()}
        self.memory = Memory()
        self.problem = ""  # what was wrong with the last message
        self.dropped = 0
        self._conflict = False
        self._valid = sensor.timeout_s is None

    @property
    def heard_s(self) -> float:
        """When the oldest channel was news."""
        return min(age.heard_s for age in self.ages.values())

    @heard_s.setter
    def heard_s(self, heard_s: float) -> None:
        for age in self.ages.values():
            age.heard_s = heard_s

    @property
    def stamp_s(self) -> float:
        """The newest stamp, or 0."""
        return max(age.stamp_s for age in self.ages.values())

    def receive(self, topic: str, message: Message, now_s: float, publisher: str = "") -> bool:
        """Take a message, and return whether its values do not follow on from the last ones."""
        memory, jumps = self.memory, self.memory.jumps
        memory.now_s, memory.publisher = now_s, publisher
        try:
            with np.errstate(all="ignore"):
                values = np.asarray(self.sensor.decode(topic, message, memory), np.float64)
            self.problem, self._conflict = "", False
        except SensorFaultError as error:
            values = np.full_like(self.exact, np.nan)
            self.problem, self._conflict = str(error), isinstance(error, ConflictError)
        except ValueError as error:
            self.problem = str(error)
            self.dropped += 1
            return False
        known = np.abs(values) < LARGEST
        count = np.count_nonzero(known)
        self.exact = values if count == known.size else np.where(known, values, np.nan)
        self.values, self._valid = self.exact.astype(np.float32), bool(count)
        if topic == self.sensor.heartbeat():
            stamp = self.sensor.stamp_s(message, memory)
            for part in self.sensor.parts_in(message):
                age = self.ages[part]
                if age.renew(stamp, now_s, self.timeout_s):
                    memory.jump("its stamps jumped back")
                if now_s - age.heard_s > self.timeout_s:
                    self.problem = self.problem or age.problem
        return memory.jumps != jumps

    def age_s(self, now_s: float) -> float:
        """Return the oldest channel's age: by its stamp if that is on our clock, or else since it came."""
        return max(now_s - age.heard_s + age.lag_s for age in self.ages.values())

    def fault(self, now_s: float) -> str:
        """Return why the values cannot be used, or nothing if they can."""
        stale = [part for part, age in self.ages.items() if abs(now_s - age.heard_s) > self.timeout_s]
        if stale and not self.problem and len(stale) < len(self.ages):
            return self.ages[stale[0]].problem or f"nothing arrives for {stale[0]!r} on {self.sensor.topic}"
        if stale:
            names = f" for {', '.join(map(repr, stale))}" if stale[0] else ""
            return self.problem or f"nothing arrives on {self.sensor.heartbeat()}{names}"
        return "" if self._valid else self.problem or "all its values are unknown"

    def remarks(self, now_s: float) -> dict[str, str]:
        """Return what was amiss in the last few seconds without being a fault, under stable keys."""
        return {
            key: text for key, (text, said_s) in self.memory.remarks.items() if abs(now_s - said_s) < REMARK_S
        }

    def notices(self, name: str, now_s: float) -> dict[str, str]:
        """Return the fault and the remarks, as sentences about the sensor of that name."""
        found = {f"{key}:{name}": f"sensor {name}: {text}" for key, text in self.remarks(now_s).items()}
        if fault := self.fault(now_s):
            key = f"conflict:{self.sensor.topic}" if self._conflict else f"sensor:{name}"
            found[key] = f"sensor {name} keeps the robot stopped and learning suspended: {fault}"
        return found


def reading_of(robot: Robot, name: str, transforms: Transforms, sensor: Sensor | None = None) -> Reading:
    """Return a reading of a robot's sensor, or of a variant of it, that knows what else the file says."""
    reading = Reading(sensor or robot.sensors[name])
    reading.memory.transforms = transforms
    reading.memory.stated_mount = robot.stated_mount(name)
    reading.memory.top_speeds = robot.motors.top_speeds()
    return reading
