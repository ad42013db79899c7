"""Motor codecs: each kind's keys in the robot file, and how a command becomes a message.

A command is one speed, effort or offset from home for each axis, and a person's zeros are a stop. The brain
deals in levels from -1 to 1, one for each axis that has a range to choose from.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Mapping
from types import SimpleNamespace as Record
from typing import Annotated, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from sapience_ros.body.feedback import Feedback
from sapience_ros.body.names import Name, Topic
from sapience_ros.body.sensors import Message
from sapience_ros.brain.errors import nearest
from sapience_ros.brain.jit import Doubles
from sapience_ros.brain.shapes import Strict

DEFAULT_RAMP_S = 0.25
LARGEST = 1e6
GRIPPER_TYPE = "control_msgs/action/GripperCommand"


def action_rate(before: ArrayLike, now: ArrayLike) -> float:
    """Return how far the physical levels moved in a tick, on average. From one end to the other is 2."""
    return float(np.abs(np.subtract(now, before)).mean())


class Axis(Strict):
    """The limits of one speed or effort."""

    min: float = Field(ge=-LARGEST, le=LARGEST, description="The command at level -1.")
    max: float = Field(
        ge=-LARGEST,
        le=LARGEST,
        description="The command at level 1. Equal to `min`, it is not learned.",
    )
    acceleration: float | None = Field(
        None,
        gt=0,
        description=f"The fastest change, per second. By default, from 0 to full in {DEFAULT_RAMP_S} s.",
    )
    feedback: Feedback | None = Field(None, description="A law that `reflex` runs between ticks.")

    @property
    def top(self) -> float:
        """The largest command in either direction."""
        return max(abs(self.min), abs(self.max))

    @model_validator(mode="after")
    def _ordered(self) -> Axis:
        if self.min > self.max:
            raise ValueError(f"min ({self.min}) is above max ({self.max})")
        if self.feedback and self.min == self.max:
            raise ValueError("feedback needs room between min and max")
        return self


class Joint(Axis):
    """The limits of one joint."""

    lower: float | None = Field(None, description="The lowest position.")
    upper: float | None = Field(None, description="The highest position.")
    home: float | None = Field(
        None,
        ge=-LARGEST,
        le=LARGEST,
        description="Command a target around this position. `min` and `max` are then offsets from it.",
    )
    speed: float | None = Field(
        None, gt=0, le=LARGEST, description="With `home`: the fastest that the target moves, per second."
    )

    def travel(self) -> tuple[float, float]:
        """Return the lowest and highest position."""
        return (
            -math.inf if self.lower is None else self.lower,
            math.inf if self.upper is None else self.upper,
        )

    def reach(self) -> tuple[float, float]:
        """Return the lowest and highest position that it can be sent to."""
        lower, upper = self.travel()
        if self.home is None:
            return lower, upper
        return max(lower, self.home + self.min), min(upper, self.home + self.max)

    @model_validator(mode="after")
    def _has_room(self) -> Joint:
        if self.travel()[0] >= self.travel()[1]:
            raise ValueError(f"lower ({self.lower}) is not below upper ({self.upper})")
        if (self.home is None) != (self.speed is None):
            raise ValueError("give home and speed together")
        if self.home is not None and self.acceleration:
            raise ValueError("a joint with a home has a speed, and no acceleration")
        if self.home is not None and not self.min <= 0 <= self.max:
            raise ValueError("min and max are offsets from home, so 0 lies between them")
        if self.home is not None and not self.travel()[0] <= self.home <= self.travel()[1]:
            raise ValueError(f"home ({self.home}) is not between lower and upper")
        return self


class Motors(Strict):
    """What every kind of motor has."""

    topic: Topic = Field(description="Where commands go.")

    @abstractmethod
    def named_axes(self) -> Mapping[str, Axis]:
        """Return the limits of each number of a command, by name."""

    def axes(self) -> list[Axis]:
        """Return the limits of each number of a command."""
        return list(self.named_axes().values())

    def controllers(self) -> list[tuple[Motors, list[int]]]:
        """Return each listener's own topic and message, and which numbers of a command go to it."""
        return [(self, list(range(len(self.axes()))))]

    def takes_positions(self) -> bool:
        """Whether the messages hold targets, which the robot keeps when it is sent nothing."""
        return False

    def homes(self) -> Doubles | None:
        """Return the pose that commands are offsets from, if they are."""
        return None

    @abstractmethod
    def top_speeds(self) -> dict[str, float]:
        """Return the fastest that each axis is told to move, by name, where the command is a speed."""

    def ramp(self, last: Doubles, wanted: Doubles, most: Doubles) -> Doubles:
        """Return the command nearest to what is wanted that differs from the last by no more than `most`."""
        return last + np.minimum(np.maximum(wanted - last, -most), most)

    @abstractmethod
    def message_type(self) -> str:
        """Return the topic's type."""

    @abstractmethod
    def teleop_type(self) -> str:
        """Return the type in which a person gives commands."""

    @abstractmethod
    def encode(self, values: Doubles, period_s: float) -> Message:
        """Return the fields of the message that carries one value for each axis."""

    @abstractmethod
    def decode(self, message: Message) -> Doubles:
        """Return the values in a message of either type, or raise `ValueError`."""


class Wheels(Strict):
    """The limit of a differential drive's wheels. A command that needs more is slowed, along the same arc."""

    separation_m: float = Field(gt=0, le=100, description="From one wheel to the other.")
    max: float = Field(gt=0, le=LARGEST, description="The top speed of either wheel, m/s.")


class Twist(Motors):
    """A base that takes a forward and a turning speed. It may also slide sideways, or steer like a car."""

    type: Literal["twist"]
    linear: Axis = Field(description="Forward speed, m/s.")
    angular: Axis = Field(description="Turning speed, rad/s.")
    sideways: Axis | None = Field(None, description="For a holonomic base: speed to the left, m/s.")
    turning_radius_m: float | None = Field(
        None, gt=0, le=1000, description="For a car-like base: its tightest turn, at the rear axle's middle."
    )
    wheels: Wheels | None = Field(None, description="A limit on both speeds together.")
    stamped: bool = Field(False, description="Send `TwistStamped` instead of `Twist`.")

    @model_validator(mode="after")
    def _one_kind_of_base(self) -> Twist:
        if sum(map(bool, (self.sideways, self.turning_radius_m, self.wheels))) > 1:
            raise ValueError("give only one of sideways, turning_radius_m and wheels")
        return self

    def named_axes(self) -> Mapping[str, Axis]:
        axes = {"linear": self.linear, "angular": self.angular}
        return axes | ({"sideways": self.sideways} if self.sideways else {})

    def top_speeds(self) -> dict[str, float]:
        sideways = self.sideways.top if self.sideways else 0.0
        return {"linear": math.hypot(self.linear.top, sideways), "angular": self.angular.top}

    def steerable(self, command: Doubles) -> Doubles:
        """Return a command with no more turning than a car can do at its speed."""
        if not self.turning_radius_m:
            return command
        most = abs(command[0]) / self.turning_radius_m
        return np.array([command[0], min(max(command[1], -most), most)])

    def ramp(self, last: Doubles, wanted: Doubles, most: Doubles) -> Doubles:
        if not self.wheels:
            return self.steerable(super().ramp(last, wanted, most))
        outer = abs(wanted[0]) + abs(wanted[1]) * self.wheels.separation_m / 2
        change = wanted / max(outer / self.wheels.max, 1) - last
        # Both axes change in step, so that the wheels keep their limit on the way too.
        return np.asarray(last + change / max((np.abs(change) / np.maximum(most, 1e-12)).max(), 1))

    def message_type(self) -> str:
        return "geometry_msgs/msg/TwistStamped" if self.stamped else "geometry_msgs/msg/Twist"

    def teleop_type(self) -> str:
        return self.message_type()

    def encode(self, values: Doubles, period_s: float) -> Message:
        twist = Record(linear=Record(x=float(values[0])), angular=Record(z=float(values[1])))
        if self.sideways:
            twist.linear.y = float(values[2])
        return Record(header=Record(frame_id="base_link"), twist=twist) if self.stamped else twist

    def decode(self, message: Message) -> Doubles:
        twist: Message = getattr(message, "twist", message)
        return np.array([twist.linear.x, twist.angular.z, *([twist.linear.y] if self.sideways else [])])


JointMessage = Literal["float64", "float32", "trajectory"]


class Controller(Strict):
    """A further controller, such as a gripper's, that takes the same kind of command for some joints."""

    topic: Topic = Field(description="Where its commands go.")
    message: Literal[JointMessage, "gripper"] = Field(
        "float64", description="Their type, as for the first controller, or the `GripperCommand` action."
    )
    joints: list[str] = Field(min_length=1, description="Its share of `motors.joints`, in its order.")
    max_effort: float | None = Field(None, gt=0, le=LARGEST, description="For `gripper`: its force limit.")

    @model_validator(mode="after")
    def _fits_a_gripper(self) -> Controller:
        if (self.message == "gripper") != (self.max_effort is not None):
            raise ValueError("give `message: gripper` and max_effort together")
        if self.message == "gripper" and len(self.joints) > 1:
            raise ValueError("a gripper has one joint")
        return self


class Joints(Motors):
    """A ros2_control controller, or anything else that takes one number for each joint.

    For `position`, the limits are speeds all the same, and the target moves at the chosen speed. If the
    joints have a `home`, the brain chooses the targets themselves.
    """

    type: Literal["joints"]
    command: Literal["position", "velocity", "effort"] = Field(description="What the numbers mean.")
    message: JointMessage = Field(
        "float64", description="`Float64MultiArray`, `Float32MultiArray` or `JointTrajectory`."
    )
    state: str | None = Field(None, description="The `joint_state` sensor, for positions and their limits.")
    joints: dict[str, Joint] = Field(min_length=1, description="In the controller's order.")
    others: dict[Name, Controller] = Field({}, max_length=16, description="Further controllers, by any name.")

    @model_validator(mode="after")
    def _parts_agree(self) -> Joints:
        messages = [self.message, *(other.message for other in self.others.values())]
        for message in ("trajectory", "gripper"):
            if message in messages and self.command != "position":
                raise ValueError(f"a {message} needs `command: position`")
        homeless = [name for name, joint in self.joints.items() if joint.home is None]
        if len(homeless) < len(self.joints) and self.command != "position":
            raise ValueError("a home needs `command: position`")
        if 0 < len(homeless) < len(self.joints):
            raise ValueError(f"give every joint a home, or none; {homeless[0]} has none")
        limited = any(np.isfinite(joint.travel()).any() for joint in self.joints.values())
        if self.state is None and (limited or self.command == "position"):
            raise ValueError("positions and their limits need `state`, the name of a joint_state sensor")
        return self

    @model_validator(mode="after")
    def _each_joint_has_one_controller(self) -> Joints:
        shared = [joint for other in self.others.values() for joint in other.joints]
        for joint in set(shared) - self.joints.keys():
            raise ValueError(f"others: {joint!r} is not in joints; {nearest(joint, self.joints)}")
        if len(set(shared)) < len(shared) or len(shared) == len(self.joints):
            raise ValueError("others: each joint has one controller, and the first keeps at least one joint")
        if len({motors.topic.lstrip("/") for motors, _ in self.controllers()}) <= len(self.others):
            raise ValueError("others: each controller needs a topic of its own")
        return self

    def named_axes(self) -> Mapping[str, Axis]:
        return self.joints

    def controllers(self) -> list[tuple[Motors, list[int]]]:
        names, shared = list(self.joints), {j for other in self.others.values() for j in other.joints}
        first = Controller(
            topic=self.topic, message=self.message, joints=[n for n in names if n not in shared]
        )
        found: list[tuple[Motors, list[int]]] = []
        for each in (first, *self.others.values()):
            own = dict(self) | dict(each)
            own |= {"joints": {name: self.joints[name] for name in each.joints}, "others": {}}
            kind = Gripper if each.message == "gripper" else Joints
            found.append((kind.model_construct(**own), list(map(names.index, each.joints))))
        return found

    def takes_positions(self) -> bool:
        return self.command == "position"

    def homes(self) -> Doubles | None:
        homes = [joint.home for joint in self.joints.values()]
        return None if None in homes else np.array(homes)

    def top_speeds(self) -> dict[str, float]:
        return {n: joint.speed or joint.top for n, joint in self.joints.items() if self.command != "effort"}

    def message_type(self) -> str:
        if self.message == "trajectory":
            return "trajectory_msgs/msg/JointTrajectory"
        return f"std_msgs/msg/{self.message.title()}MultiArray"

    def teleop_type(self) -> str:
        return "std_msgs/msg/Float64MultiArray"

    def encode(self, values: Doubles, period_s: float) -> Message:
        if self.message != "trajectory":
            return Record(data=values.tolist())
        point = Record(positions=values.tolist(), time_from_start=Record(nanosec=round(period_s * 1e9)))
        return Record(joint_names=list(self.joints), points=[point])

    def decode(self, message: Message) -> Doubles:
        if hasattr(message, "points"):
            positions = message.points[0].positions if message.points else []
            by_name = dict(zip(message.joint_names, positions, strict=False))
            values = [by_name[joint] for joint in self.joints if joint in by_name]
        else:
            values = message.data
        if len(values) != len(self.joints):
            raise ValueError(f"a command has one number for each of the {len(self.joints)} joints")
        return np.array(values, np.float64)


class Gripper(Joints):
    """One of `Joints.controllers`, whose messages are the goals of an action."""

    max_effort: float

    def message_type(self) -> str:
        return GRIPPER_TYPE

    def encode(self, values: Doubles, period_s: float) -> Message:
        return Record(command=Record(position=float(values[0]), max_effort=self.max_effort))

    def decode(self, message: Message) -> Doubles:
        return np.array([message.command.position])


AnyMotors = Annotated[Twist | Joints, Field(discriminator="type")]


class Scale:
    """Converts between the brain's levels and physical commands."""

    def __init__(self, motors: Motors) -> None:
        axes = motors.axes()
        self._laws = {index: axis.feedback for index, axis in enumerate(axes) if axis.feedback}
        self.low = np.array([axis.min for axis in axes])
        self.high = np.array([axis.max for axis in axes])
        self.learned, self._span = self.high > self.low, self.high - self.low
        self.lowest, self.highest = np.minimum(self.low, 0), np.maximum(self.high, 0)  # a stop included
        self.top = np.array([axis.top for axis in axes])
        self.acceleration = np.array([axis.acceleration or axis.top / DEFAULT_RAMP_S for axis in axes])

    def command(self, levels: ArrayLike) -> Doubles:
        """Return the command for some levels, which is always within the axes' limits."""
        shares = np.zeros(len(self.low))
        shares[self.learned] = (np.asarray(levels, np.float64) + 1) / 2
        return self._within(self.low + shares * self._span)

    def levels(self, command: Doubles) -> Doubles:
        """Return the levels nearest to a command."""
        above_low = self._within(command) - self.low
        return np.asarray(2 * above_low[self.learned] / self._span[self.learned] - 1)

    def meaning(self, levels: ArrayLike) -> Doubles:
        """Return the command for some levels, with each feedback law's target in place of its axis."""
        command = self.command(levels)
        for axis, law in self._laws.items():
            command[axis] = law.target(float(np.asarray(levels)[self.learned[:axis].sum()]))
        return command

    def _within(self, command: Doubles) -> Doubles:
        return np.asarray(np.minimum(np.maximum(command, self.low), self.high))  # quicker than `clip`
