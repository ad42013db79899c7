"""Whether a brain's inputs and levels mean the same under an edited robot file.

A channel is known by its sensor's type and its own name, and a level by the command that it stands for.
What the file calls a sensor, and which topic it is on, serve only to tell alike sensors apart.
"""

from __future__ import annotations

import json
import reprlib
from collections.abc import Callable, Iterator
from typing import Any

from sapience_ros.body.formula import renamed
from sapience_ros.body.joints import JointState
from sapience_ros.body.motors import Axis
from sapience_ros.body.quantities import MOTORS, Quantities
from sapience_ros.body.robot import Robot
from sapience_ros.body.sensors import Sensor, Transform


def reward_text(terms: list[dict[str, Any]]) -> str:
    """Return a manifest's record of some reward terms, in which their order does not show."""
    return ",".join(sorted(json.dumps(term, separators=(",", ":"), sort_keys=True) for term in terms))


class Edit:
    """The change from the robot file that a brain learned under to another."""

    def __init__(self, old: Robot, new: Robot) -> None:
        self.old, self.new = old, new
        self._joints = self._renamed_joints()
        self._sensors = self._paired_sensors()

    def conflict(self) -> str:
        """Return the first change that the brain cannot follow, or nothing."""
        return next(self._conflicts(), "")

    def quantity(self, old: str) -> str:
        """Return what the new file calls a sensor or a channel of the old one."""
        sensor, dot, channel = old.partition(".")
        if sensor not in self._sensors:
            inputs = dict(zip(self.old.inputs, self.new.inputs, strict=False))
            return (
                inputs.get(sensor, sensor)
                + dot
                + (self._joints.get(channel, channel) if sensor == MOTORS else channel)
            )
        name = self._sensors[sensor]
        return name + dot + self._channel(channel, self.new.sensors[name])

    def formula(self, old: str) -> str:
        """Return a formula of the old file in the new one's names."""
        return renamed(old, self.quantity)

    def kept_names(self) -> dict[str, str]:
        """Return the new name of each thing that is measured, if its channels still mean the same."""
        built_in = Quantities(self.old).measured.keys() - self.old.sensors.keys() - self.new.sensors.keys()
        return {name: name for name in built_in} | {
            a: b for a, b in self._sensors.items() if self._alike(self.old.sensors[a], self.new.sensors[b])
        }

    def _conflicts(self) -> Iterator[str]:
        if self.old.rate_hz != self.new.rate_hz:
            yield f"rate_hz was {self.old.rate_hz:g}, and is now {self.new.rate_hz:g}"
        before, now = _seen(self.old), _seen(self.new)
        for old_name, name in zip(before, now, strict=False):
            old, new = before[old_name], now[name]
            if len(before) != len(now) or self._sensors.get(old_name) not in (name, None):
                break
            if old_name not in self._sensors or not self._alike(old, new):
                yield f"sensors.{name} was {_sensor_text(old)}, and is now {_sensor_text(new)}"
        if [self._sensors.get(name) for name in before] != list(now):
            yield f"the sensors were, in order, {_listed(before)}, and are now {_listed(now)}"
        targets = [", ".join(robot.attempts.target) or "nothing" for robot in (self.old, self.new)]
        if targets[0] != targets[1]:
            yield f"attempts.target had {targets[0]}, and now has {targets[1]}"
        if _spelling(self.old.inputs, self.formula) != _spelling(self.new.inputs, str):
            was, are = ("; ".join(robot.inputs.values()) or "none" for robot in (self.old, self.new))
            yield f"the inputs were {was}, and are now {are}"
        yield from self._motor_conflicts()

    def _motor_conflicts(self) -> Iterator[str]:
        kinds = [getattr(robot.motors, "command", robot.motors.type) for robot in (self.old, self.new)]
        if kinds[0] != kinds[1]:
            yield f"the motors took {kinds[0]} commands, and now take {kinds[1]} commands"
        before, now = _learned(self.old), _learned(self.new)
        if [self._joints.get(name, name) for name in before] != list(now):
            yield f"the learned motors were, in order, {', '.join(before)}, and are now {', '.join(now)}"
        for old, (name, new) in zip(before.values(), now.items(), strict=False):
            was = _levels_text(old, self.quantity(old.feedback.of) if old.feedback else "")
            if was != (text := _levels_text(new, new.feedback.of if new.feedback else "")):
                yield f"the levels of the motor {name} meant {was}, and now mean {text}"

    def _renamed_joints(self) -> dict[str, str]:
        """Return the joints whose place has a new name, where that cannot be another joint of the robot.

        A motor keeps its place in the controller's order. Joints that are only read must all be new.
        """
        before, now = _joint_names(self.old), _joint_names(self.new)
        pairs = list(zip(_learned(self.old), _learned(self.new), strict=False))
        if not set(before) & set(now):
            pairs = [*zip(before, now, strict=False), *pairs]
        read = _read_joints(self.new)
        return {a: b for a, b in pairs if b not in before and (a not in now or (a in read and b not in read))}

    def _paired_sensors(self) -> dict[str, str]:
        """Return each old sensor's new name. Alike ones are paired by topic, then name, then order."""
        pairs: dict[str, str] = {}
        candidates = [
            (
                not alike,
                old.topic.lstrip("/") != new.topic.lstrip("/"),
                a != b,
                old.hidden != new.hidden,
                a,
                b,
            )
            for a, old in self.old.sensors.items()
            for b, new in self.new.sensors.items()
            if (alike := self._alike(old, new)) or a == b
        ]
        for *_, old_name, name in sorted(candidates, key=lambda candidate: candidate[:4]):
            if old_name not in pairs and name not in pairs.values():
                pairs[old_name] = name
        return pairs

    def _alike(self, old: Sensor, new: Sensor) -> bool:
        if type(old) is not type(new) or old.shape() != new.shape():
            return False
        if isinstance(old, Transform) and isinstance(new, Transform) and old.frames() != new.frames():
            return False
        if old.shape().kind in ("ring", "image"):  # their channels are only numbered
            return True
        return [self._channel(channel, new) for channel in old.channels()] == new.channels()

    def _channel(self, old: str, sensor: Sensor) -> str:
        joint, dot, part = old.rpartition(".")
        if isinstance(sensor, JointState) and joint not in sensor.joints:
            return self._joints.get(joint, joint) + dot + part
        return old


def _seen(robot: Robot) -> dict[str, Sensor]:
    return {name: sensor for name, sensor in robot.sensors.items() if not sensor.hidden}


def _learned(robot: Robot) -> dict[str, Axis]:
    return {name: axis for name, axis in robot.motors.named_axes().items() if axis.min < axis.max}


def _spelling(formulas: dict[str, str], rename: Callable[[str], str]) -> list[str]:
    return ["".join(rename(text).split()) for text in formulas.values()]


def _read_joints(robot: Robot) -> list[str]:
    return [joint for s in robot.sensors.values() if isinstance(s, JointState) for joint in s.joints]


def _joint_names(robot: Robot) -> list[str]:
    return list(dict.fromkeys([*_read_joints(robot), *getattr(robot.motors, "joints", ())]))


def _listed(sensors: dict[str, Sensor]) -> str:
    return ", ".join(f"{name} on {sensor.topic}" for name, sensor in sensors.items())


def _sensor_text(sensor: Sensor) -> str:
    shape, brief = sensor.shape(), reprlib.Repr()
    brief.maxlist, brief.maxstring = 24, 80
    channels = brief.repr(sensor.channels()) if shape.kind == "vector" else " x ".join(map(str, shape.shape))
    frames = " from {} to {}".format(*sensor.frames()) if isinstance(sensor, Transform) else ""
    return f"{getattr(sensor, 'type', '')} {channels}{frames}"


def _levels_text(axis: Axis, controlled: str) -> str:
    if law := axis.feedback:
        return f"targets of {law.lowest + 0} to {law.highest + 0} for {controlled}"
    if (home := getattr(axis, "home", None)) is not None:
        return f"targets of {axis.min + 0} to {axis.max + 0} around {home + 0}"
    return f"commands of {axis.min + 0} to {axis.max + 0}"
