"""Which of a brain's inputs and levels mean the same under an edited robot file.

A channel is known by its sensor's type and its own name, and a level by the command that it stands for.
What the file calls a sensor, and which topic it is on, serve only to tell alike sensors apart.
"""

from __future__ import annotations

import json
import textwrap
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from sapience_ros.body.formula import renamed
from sapience_ros.body.joints import JointState
from sapience_ros.body.motors import Axis
from sapience_ros.body.quantities import MOTORS, TARGET, Quantities
from sapience_ros.body.robot import Robot
from sapience_ros.body.sensors import Sensor, Transform
from sapience_ros.brain.checkpoint.transplant import NEW, Origins
from sapience_ros.brain.jit import Longs

Keys = dict[Any, str]


def reward_text(terms: list[dict[str, Any]]) -> str:
    """Return a manifest's record of some reward terms, in which their order does not show."""
    return ",".join(sorted(json.dumps(term, separators=(",", ":"), sort_keys=True) for term in terms))


class Edit:
    """The change from the robot file that a brain learned under to another."""

    def __init__(self, old: Robot, new: Robot) -> None:
        self.old, self.new = old, new
        self._joints = self._renamed_joints()
        self._sensors = self._paired_sensors()
        self._inputs = self._old_inputs(), _inputs(new)
        self._motors = (
            {self._joints.get(name, name): name for name in _learned(old)},
            {n: n for n in _learned(new)},
        )

    def conflict(self) -> str:
        """Return the first change that the brain cannot follow, or nothing."""
        return next(self._conflicts(), "")

    def origins(self) -> Origins:
        """Return where each of the new body's inputs and motors was in the old one."""
        return Origins(_origins(*self._inputs), _origins(*self._motors))

    def changes(self) -> list[str]:
        """Return a phrase for each way in which the inputs or the motors are others, or in another order."""
        return [*_changes("inputs", *self._inputs), *_changes("motors", *self._motors)]

    def quantity(self, old: str) -> str:
        """Return what the new file calls a sensor or a channel of the old one."""
        sensor, dot, channel = old.partition(".")
        if sensor not in self._sensors:
            return (
                self._input_name(sensor)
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
        if _changes("", *self._motors):
            built_in.discard(MOTORS)
        if list(self.old.attempts.target) != list(self.new.attempts.target):
            built_in.discard(TARGET)
        return {name: name for name in built_in} | {
            a: b for a, b in self._sensors.items() if self._alike(self.old.sensors[a], self.new.sensors[b])
        }

    def _conflicts(self) -> Iterator[str]:
        if self.old.rate_hz != self.new.rate_hz:
            yield f"rate_hz was {self.old.rate_hz:g}, and is now {self.new.rate_hz:g}"
        for what, (had, has) in (("inputs", self._inputs), ("motors", self._motors)):
            if not had.keys() & has.keys():
                yield f"none of its {what} is left; they were {_listed(had.values())}"
        kinds = [getattr(robot.motors, "command", robot.motors.type) for robot in (self.old, self.new)]
        if kinds[0] != kinds[1]:
            yield f"the motors took {kinds[0]} commands, and now take {kinds[1]} commands"
        before, now = _learned(self.old), _learned(self.new)
        for name in filter(self._motors[0].__contains__, now):
            old, new = before[self._motors[0][name]], now[name]
            was = _levels_text(old, self.quantity(old.feedback.of) if old.feedback else "")
            if was != (text := _levels_text(new, new.feedback.of if new.feedback else "")):
                yield f"the levels of the motor {name} meant {was}, and now mean {text}"

    def _input_name(self, old: str) -> str:
        """Return the new name of one of the `inputs`, which are known by their formulas."""
        if old not in self.old.inputs:
            return old
        spelling = _spelling(self.formula(self.old.inputs[old]))
        same = [name for name, formula in self.new.inputs.items() if _spelling(formula) == spelling]
        return old if old in same else next(iter(same), f"old_{old}")

    def _old_inputs(self) -> Keys:
        """Return the old inputs, each under its key in the new file if it means the same there."""

        def key(part: str, channel: str) -> tuple[str, str]:
            if part in self.old.inputs:
                return _spelling(self.formula(self.old.inputs[part])), channel
            if part not in self.old.sensors:
                return part, channel
            old, new = self.old.sensors[part], self.new.sensors.get(self._sensors.get(part, ""))
            if new and _comparable(old, new):
                return self._sensors[part], self._channel(channel, new)
            return f"old {part}", channel

        return _inputs(self.old, key)

    def _renamed_joints(self) -> dict[str, str]:
        """Return the joints whose place has a new name, where that cannot be another joint of the robot.

        A motor keeps its place in the controller's order. Joints that are only read must all be new.
        """
        before, now = _joint_names(self.old), _joint_names(self.new)
        pairs = list(zip(_learned(self.old), _learned(self.new), strict=False))
        if not set(before) & set(now):
            pairs = [*zip(before, now, strict=False), *pairs]
        read, driven = _read_joints(self.new), _learned(self.new)
        return {
            a: b
            for a, b in pairs
            if b not in before and a not in driven and (a not in now or (a in read and b not in read))
        }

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
            if (alike := self._alike(old, new))
            or a == b
            or (old.topic == new.topic and _comparable(old, new))
        ]
        for *_, old_name, name in sorted(candidates, key=lambda candidate: candidate[:4]):
            if old_name not in pairs and name not in pairs.values():
                pairs[old_name] = name
        return pairs

    def _alike(self, old: Sensor, new: Sensor) -> bool:
        if not _comparable(old, new) or old.shape() != new.shape():
            return False
        if old.shape().kind in ("ring", "image"):  # their channels are only numbered
            return True
        return [self._channel(channel, new) for channel in old.channels()] == new.channels()

    def _channel(self, old: str, sensor: Sensor) -> str:
        joint, dot, part = old.rpartition(".")
        if isinstance(sensor, JointState) and joint not in sensor.joints:
            return self._joints.get(joint, joint) + dot + part
        return old


def _comparable(old: Sensor, new: Sensor) -> bool:
    """Whether channels of the same name mean the same in two sensors."""
    if isinstance(old, Transform) and isinstance(new, Transform):
        return old.frames() == new.frames()
    return type(old) is type(new) and (old.shape().kind == "vector" or old.shape() == new.shape())


def _inputs(robot: Robot, key: Callable[[str, str], tuple[str, str]] | None = None) -> Keys:
    """Return the brain's inputs in order: a key for each, and what to call it."""
    channels = {name: sensor.channels() for name, sensor in robot.sensors.items() if not sensor.hidden}
    for name, width in Quantities(robot).made_inputs().items():
        channels[name] = list(map(str, range(width) if name in robot.inputs else robot.attempts.target))
    found: Keys = {}
    for part, names in channels.items():
        for channel in names:
            known = key(part, channel) if key else (_spelling(robot.inputs.get(part, part)), channel)
            while known in found:  # the same thing may be given twice
                known = known[0], f"{known[1]} again"
            found[known] = part if channel.isdigit() else f"{part}.{channel}"
    return found


def _origins(before: Keys, now: Keys) -> Longs:
    places = {key: place for place, key in enumerate(before)}
    return np.array([places.get(key, NEW) for key in now], np.int64)


def _changes(what: str, before: Keys, now: Keys) -> list[str]:
    found = [
        f"{verb} {what}: {_listed(names)}"
        for verb, some, others in (("dropped", before, now), ("added", now, before))
        if (names := [name for key, name in some.items() if key not in others])
    ]
    same_order = [key for key in before if key in now] == [key for key in now if key in before]
    return found if same_order else [*found, f"reordered {what}"]


def _learned(robot: Robot) -> dict[str, Axis]:
    return {name: axis for name, axis in robot.motors.named_axes().items() if axis.min < axis.max}


def _spelling(formula: str) -> str:
    return "".join(formula.split())


def _read_joints(robot: Robot) -> list[str]:
    return [joint for s in robot.sensors.values() if isinstance(s, JointState) for joint in s.joints]


def _joint_names(robot: Robot) -> list[str]:
    return list(dict.fromkeys([*_read_joints(robot), *getattr(robot.motors, "joints", ())]))


def _listed(names: Iterable[str]) -> str:
    return textwrap.shorten(", ".join(dict.fromkeys(names)), 300, placeholder=" ...")


def _levels_text(axis: Axis, controlled: str) -> str:
    if law := axis.feedback:
        return f"targets of {law.lowest + 0} to {law.highest + 0} for {controlled}"
    if (home := getattr(axis, "home", None)) is not None:
        return f"targets of {axis.min + 0} to {axis.max + 0} around {home + 0}"
    return f"commands of {axis.min + 0} to {axis.max + 0}"
