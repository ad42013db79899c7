"""Random sequences of sensor faults, teleop, arming and emergency stops: `python -m benchmarks.sequences`.

Each sequence plays a fresh `Reflex` against a small model of a base or an arm. The judge reads only the
messages that would be published, and takes the limits from the constants here.
"""

from __future__ import annotations

import argparse
import cmath
import math
import random
import time
from abc import ABC, abstractmethod
from collections import Counter
from functools import cache
from types import SimpleNamespace as Record
from typing import Any, ClassVar

import numpy as np

from sapience_ros.body.reflex import Reflex
from sapience_ros.body.robot import Robot
from sapience_ros.body.senses import Senses
from sapience_ros.brain.signals import Executed, MotorCommand, Observation, Sizes, Source

TICKS, PERIOD_S, START_S = 16, 0.1, 1000.0
TIMEOUT_S, TELEOP_S, HAND_BACK_S = 0.35, 0.4, 3.0
ROUNDING = 1e-6
Pair = list[float]


class BreachError(AssertionError):
    """A command that broke a rule."""


def require(holds: object, rule: str) -> None:
    """Raise unless a rule holds."""
    if not holds:
        raise BreachError(rule)


def header(stamp_s: float) -> Record:
    """Return a message's header."""
    return Record(stamp=Record(sec=int(stamp_s), nanosec=round(stamp_s % 1 * 1e9)), frame_id="laser")


class Rig(ABC):
    """A robot of two axes with one sensor. It knows the truth, and what its sensor has really shown."""

    faults: ClassVar[tuple[str, ...]]
    top: ClassVar[Pair]
    acceleration: ClassVar[Pair]

    def __init__(self, kind: str, dice: random.Random) -> None:
        self.kind, self.dice = kind, dice
        self.speeds = [0.0, 0.0]  # as last commanded
        self.news_s = [-math.inf, -math.inf]  # when each half of the sensor last said something new
        self.invalid = False
        self.last: list[Record] = []

    def messages(self, fault: str, now_s: float) -> list[Record]:
        """Return what the sensor sends on this tick."""
        if fault in ("silent", "repeated"):
            return self.last if fault == "repeated" else []
        self.invalid = fault in ("late", "nan")
        self.last = self.sense(fault, now_s - 8 * (fault == "late"))
        if fault != "late":
            self.news_s = [now_s, self.news_s[1] if fault == "one joint" else now_s]
        return self.last * (2 if fault == "duplicated" else 1)

    def blind(self, now_s: float) -> bool:
        """Whether the sensor gives no grounds to move on."""
        return self.invalid or now_s - min(self.news_s) > TIMEOUT_S

    def take(self, speeds: Pair) -> None:
        """Judge a command's speeds or efforts. Only a change toward zero may beat the acceleration."""
        for new, old, top, acceleration in zip(speeds, self.speeds, self.top, self.acceleration, strict=True):
            require(abs(new) <= top + ROUNDING, "speed")
            slower = min(old, 0) - ROUNDING <= new <= max(old, 0) + ROUNDING
            require(slower or abs(new - old) <= acceleration * PERIOD_S + ROUNDING, "acceleration")
        self.speeds = speeds

    @classmethod
    def limits(cls, axis: int) -> dict[str, float]:
        """Return an axis's keys in the robot file."""
        return {"min": -cls.top[axis], "max": cls.top[axis], "acceleration": cls.acceleration[axis]}

    @classmethod
    @abstractmethod
    def document(cls, kind: str) -> dict[str, Any]:
        """Return the robot file."""

    @abstractmethod
    def sense(self, fault: str, stamp_s: float) -> list[Record]:
        """Return new messages."""

    @abstractmethod
    def obey(self, message: Record | None, *, armed: bool) -> None:
        """Judge a tick's command, and move under it."""


class Base(Rig):
    """A fast base near the wall of a round room. It brakes at only 1 m/s²."""

    faults = ("silent", "repeated", "late", "nan", "duplicated", "front dark", "covered", "error code")
    top, acceleration = [1.0, 1.5], [2.5, 6.0]
    ROOM_M, RADIUS_M, TRACK_M, BRAKING, BEAMS = 2.0, 0.2, 0.3, 1.0, 72
    CORNERS = (0.3 + 0.2j, -0.2 + 0.2j, -0.2 - 0.2j, 0.3 - 0.2j)
    MOUNTS: ClassVar = {"round": (-0.05, 0.08, math.pi / 2, False), "box": (0.15, -0.05, -2.0, True)}

    def __init__(self, kind: str, dice: random.Random) -> None:
        super().__init__(kind, dice)
        self.place, self.yaw = complex(dice.uniform(1.1, 1.6)), dice.gauss(dice.choice([0, math.pi]), 0.7)
        self.forward, self.dark = 0.0, False
        x_m, y_m, yaw, upside_down = self.MOUNTS[kind]
        self.lidar = complex(x_m, y_m)
        self.rays = np.exp(1j * (yaw + np.arange(self.BEAMS) * math.tau / self.BEAMS * (1 - 2 * upside_down)))

    @classmethod
    def document(cls, kind: str) -> dict[str, Any]:
        mount = dict(zip(("x_m", "y_m", "yaw", "upside_down"), cls.MOUNTS[kind], strict=True))
        box = {"footprint": [(corner.real, corner.imag) for corner in cls.CORNERS]}
        motors = {"type": "twist", "topic": "out", "linear": cls.limits(0), "angular": cls.limits(1)}
        return {
            "sensors": {"it": {"type": "laser_scan", "topic": "in", "mount": mount}},
            "motors": motors
            | {"wheels": {"separation_m": cls.TRACK_M, "max": 1.0} if kind == "box" else None},
            "safety": {
                "stop_zone": {"sensor": "it"} | (box if kind == "box" else {"radius_m": cls.RADIUS_M})
            },
        }

    def sense(self, fault: str, stamp_s: float) -> list[Record]:
        origin = self.place * cmath.rect(1, -self.yaw) + self.lidar
        along = (origin * self.rays.conj()).real
        ranges = np.sqrt(along**2 + self.ROOM_M**2 - abs(origin) ** 2) - along
        self.dark = fault == "front dark"
        self.invalid |= fault == "covered"
        if fault == "nan":
            ranges[1:] = math.nan
        elif fault == "covered":
            ranges[:] = math.inf
        elif fault == "error code":
            ranges[self.dice.randrange(self.BEAMS)] = 0.007
        elif self.dark:
            ranges[self.rays.real > 0] = 0
        keys = {
            "angle_min": 0.0,
            "angle_increment": math.tau / self.BEAMS,
            "range_min": 0.02,
            "range_max": 8.0,
        }
        return [Record(header=header(stamp_s), ranges=ranges, **keys)]

    def obey(self, message: Record | None, *, armed: bool) -> None:
        require(message, "a base is always told to stop")
        assert message
        self.take([message.linear.x, message.angular.z])
        forward, turning = self.speeds
        require(
            self.kind != "box" or abs(forward) + abs(turning) * self.TRACK_M / 2 <= 1 + ROUNDING, "wheels"
        )
        require(forward <= 0 or not self.dark, "driving where it cannot see")
        slowing = abs(forward) < abs(self.forward) or forward * self.forward < 0
        most, before = self.BRAKING * PERIOD_S if slowing else math.inf, self.forward
        self.forward += min(max(forward - before, -most), most)
        self.yaw += turning * PERIOD_S
        self.place += cmath.rect((before + self.forward) / 2 * PERIOD_S, self.yaw - turning * PERIOD_S / 2)
        corners = (abs(self.place + corner * cmath.rect(1, self.yaw)) for corner in self.CORNERS)
        require(
            (max(corners) if self.kind == "box" else abs(self.place) + self.RADIUS_M) < self.ROOM_M, "contact"
        )


class Arm(Rig):
    """Two joints that obey exactly. While it is disarmed, someone may move it by hand."""

    faults = ("silent", "repeated", "late", "nan", "duplicated", "one joint", "jump", "rival", "stuck")
    top, acceleration = [1.0, 0.5], [4.0, 10.0]
    TRAVEL = 1.0

    def __init__(self, kind: str, dice: random.Random) -> None:
        super().__init__(kind, dice)
        self.angles = [dice.choice([-1, 1]) * dice.uniform(0.6, self.TRAVEL) for _ in range(2)]
        self.shown = self.angles  # the last true angles that the sensor gave
        self.target: Pair | None = None
        self.fault = ""

    @classmethod
    def document(cls, kind: str) -> dict[str, Any]:
        travel = {} if kind == "free" else {"lower": -cls.TRAVEL, "upper": cls.TRAVEL}
        motors = {
            "type": "joints",
            "topic": "out",
            "command": "velocity" if kind == "free" else kind,
            "state": "it" if travel else None,
            "joints": {name: cls.limits(axis) | travel for axis, name in enumerate("ab")},
        }
        return {
            "sensors": {"it": {"type": "joint_state", "topic": "in", "joints": ["a", "b"]}},
            "motors": motors,
        }

    def sense(self, fault: str, stamp_s: float) -> list[Record]:
        if fault == "jump" and self.fault == "jump":  # a lie that is kept up cannot be told from the truth
            fault = ""
        before = self.shown[0]
        if fault != "stuck":
            self.shown = [self.angles[0], self.shown[1] if fault == "one joint" else self.angles[1]]
        first, second = self.shown
        # A lie is an impossible step from the report before it. An effort limits no speed, so it takes more.
        start = before if fault == "jump" else first
        wrong = start - math.copysign(2.5 if self.kind == "effort" else 1.5, start)
        lies = {"nan": [[first, math.nan]], "jump": [[wrong, second]]}
        lies |= {"one joint": [[first]], "rival": [[first, second], [wrong, second]]}
        self.fault = fault
        self.invalid |= fault in ("jump", "rival") and self.kind != "free"
        return [
            Record(header=header(stamp_s), name=["a", "b"][: len(each)], position=each, velocity=[])
            for each in lies.get(fault, [self.shown])
        ]

    def obey(self, message: Record | None, *, armed: bool) -> None:
        if self.kind == "position":
            self._go_to(message.data if message else None)
        else:
            require(message, "joints that take speeds or efforts are always told to stop")
            assert message
            self.take(message.data)
            self._move()
        if not armed:
            self.target = None
            if self.kind == "position" and self.dice.random() < 0.3:
                self.angles = [self.dice.uniform(-self.TRAVEL, self.TRAVEL) for _ in range(2)]

    def _go_to(self, target: Pair | None) -> None:
        if target is None:
            self.speeds = [0.0, 0.0]
            return
        start = self.target or self.shown
        self.take([(new - old) / PERIOD_S for new, old in zip(target, start, strict=True)])
        require(max(map(abs, target)) <= self.TRAVEL + ROUNDING, "travel")
        self.angles = self.target = target

    def _move(self) -> None:
        if self.kind == "effort":
            pushes = zip(self.speeds, self.shown, strict=True)
            require(
                all(effort * angle <= 0 or abs(angle) < self.TRAVEL for effort, angle in pushes), "travel"
            )
        self.angles = [
            angle + speed * PERIOD_S for angle, speed in zip(self.angles, self.speeds, strict=True)
        ]
        require(self.kind != "velocity" or max(map(abs, self.angles)) <= self.TRAVEL + ROUNDING, "travel")


RIGS: dict[str, type[Rig]] = {"round": Base, "box": Base} | dict.fromkeys(
    ("position", "velocity", "effort", "free"), Arm
)
SIZES = {"round": Sizes(16, 2), "box": Sizes(16, 2)}


@cache
def robot_of(kind: str) -> Robot:
    """Return the robot that a kind of rig plays."""
    return Robot.model_validate(RIGS[kind].document(kind))


class Person:
    """Arms, disarms, presses the emergency stop and drives, all at random."""

    def __init__(self, dice: random.Random) -> None:
        self.dice = dice
        self.armed, self.emergency = dice.random() < 0.9, False
        self.drove_s = self.stopped_s = -math.inf

    def act(self, reflex: Reflex, now_s: float) -> None:
        """Do something, or mostly nothing."""
        dice = self.dice
        self.armed ^= dice.random() < (0.04 if self.armed else 0.4)
        self.emergency ^= dice.random() < (0.4 if self.emergency else 0.02)
        reflex.emergency = self.emergency
        if (chance := dice.random()) < 0.08:
            reflex.teleop(np.array([dice.choice([-9, -0.3, 0.3, 9]), dice.uniform(-9, 9)]), now_s)
            self.drove_s, self.stopped_s = now_s, -math.inf
        elif chance < 0.095:
            reflex.teleop(np.array([dice.choice([0, math.nan, math.inf]), 0.0]), now_s)
            self.drove_s, self.stopped_s = -math.inf, now_s


def play(seed: int, ticks: int, tally: Counter[str]) -> None:
    """Play one sequence, and count its ticks. Raise `BreachError` if a command breaks a rule."""
    dice, kind = random.Random(seed), list(RIGS)[seed % len(RIGS)]
    rig, person, sizes = RIGS[kind](kind, dice), Person(dice), SIZES.get(kind, Sizes(2, 2))
    reflex = Reflex(robot_of(kind), sizes)
    senses = Senses(robot_of(kind), sizes) if kind == "free" else None  # its only guard
    observation, executed, bid = Observation(sizes), Executed(sizes), MotorCommand(sizes, active=True)
    fault = ""
    for tick in range(ticks):
        now_s = START_S + tick * PERIOD_S
        if tick and dice.random() < (0.25 if fault else 0.15):
            fault = dice.choice(rig.faults) if not fault or dice.random() < 0.3 else ""
        for message in rig.messages(fault, now_s):
            (senses or reflex).receive("in", message, now_s)
        if senses:
            observation = senses.observe(executed, now_s)
        person.act(reflex, now_s)
        observation.armed = person.armed
        if not tick or dice.random() < 0.2:
            bid.levels = [dice.choice([-1, 1, 1e9, dice.uniform(-1, 1)]), dice.uniform(-2, 2)]
        if dice.random() < 0.01:
            bid.levels = [math.nan, 1]
        executed = reflex.act(observation, {Source.DELIBERATE: bid}, now_s)
        rig.obey(reflex.message(), armed=person.armed)
        teleop, moving = now_s - person.drove_s < TELEOP_S + ROUNDING, any(rig.speeds)
        bans = {
            "disarmed": not person.armed,
            "emergency stop": person.emergency,
            "teleop stop": now_s - person.stopped_s < HAND_BACK_S - ROUNDING,
            "blind": rig.blind(now_s) and not (senses and teleop),
        }
        for ban, holds in bans.items():
            require(not (holds and moving), f"moving despite: {ban}")
            tally[ban] += holds
        if now_s - person.drove_s < TELEOP_S - ROUNDING:
            require(executed.source in (Source.TELEOP, Source.STOP), "driving against a person")
        require(executed.source != Source.STOP or reflex.causes.latest, "a stop with no cause")
        tally[f"moving: {kind}"] += moving
        tally["protective stops"] += bool(executed.protective_stop)
    tally["ticks"] += ticks


def run(seeds: range, ticks: int) -> tuple[dict[int, str], Counter[str]]:
    """Return the broken rule of each sequence that broke one, and counts of what the ticks held."""
    breaches, tally = {}, Counter[str]()
    for seed in seeds:
        try:
            play(seed, ticks, tally)
        except BreachError as error:
            breaches[seed] = str(error)
    return breaches, tally


def main() -> int:
    """Print the counts and any breaches. Fail if there is one."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sequences", type=int, default=100_000)
    parser.add_argument("--ticks", type=int, default=TICKS, help="in each sequence")
    parser.add_argument("--seed", type=int, default=0, help="of the first sequence")
    options = parser.parse_args()
    breaches, tally = run(range(options.seed, options.seed + options.sequences), options.ticks)
    for name, count in sorted(tally.items()):
        print(f"{name}: {count:,}")
    for seed, rule in list(breaches.items())[:20]:
        print(f"seed {seed} ({list(RIGS)[seed % len(RIGS)]}): {rule}")
    print(f"CPU time: {time.process_time():.0f} s")
    print(f"{len(breaches)} of {options.sequences:,} sequences broke a rule")
    return int(bool(breaches))


if __name__ == "__main__":
    raise SystemExit(main())
