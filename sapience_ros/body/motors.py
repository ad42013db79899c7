"""Motor codecs: each kind's keys in the robot file, and how a command becomes a message.

A command is one speed or effort for each axis, and all zeros is a stop. The brain deals in levels from
-1 to 1, one for each axis that has a range to choose from.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from types import SimpleNamespace as Record
from typing import Annotated, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from sapience_ros.body.feedback import Feedback
from sapience_ros.body.names import Topic
from sapience_ros.body.sensors import Message
from sapience_ros.brain.jit import Doubles
from sapience_ros.brain.shapes import Strict

DEFAULT_RAMP_S = 0.25
LARGEST = 1e6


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

    def travel(self) -> tuple[float, float]:
        """Return the lowest and highest position."""
        return (
            -math.inf if self.lower is None else self.lower,
            math.inf if self.upper is None else self.upper,
        )

    @model_validator(mode="after")
    def _has_room(self) -> Joint:
        if self.travel()[0] >= self.travel()[1]:
            raise ValueError(f"lower ({self.lower}) is not below upper ({self.upper})")
        return self


class Motors(Strict):
    """What every kind of motor has."""

    topic: Topic = Field(description="Where commands go.")

    @abstractmethod
    def axes(self) -> list[Axis]:
        """Return the limits of each number of a command."""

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
    """A base that takes a forward and a turning speed."""

    type: Literal["twist"]
    linear: Axis = Field(description="Forward speed, m/s.")
    angular: Axis = Field(description="Turning speed, rad/s.")
    wheels: Wheels | None = Field(None, description="A limit on both speeds together.")
    stamped: bool = Field(False, description="Send `TwistStamped` instead of `Twist`.")

    def axes(self) -> list[Axis]:
        return [self.linear, self.angular]

    def top_speeds(self) -> dict[str, float]:
        return {"linear": self.linear.top, "angular": self.angular.top}

    def ramp(self, last: Doubles, wanted: Doubles, most: Doubles) -> Doubles:
        if not self.wheels:
            return super().ramp(last, wanted, most)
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
        return Record(header=Record(frame_id="base_link"), twist=twist) if self.stamped else twist

    def decode(self, message: Message) -> Doubles:
        twist: Message = getattr(message, "twist", message)
        return np.array([twist.linear.x, twist.angular.z])


class Joints(Motors):
    """A ros2_control controller, or anything else that takes one number for each joint.

    For `position`, the limits are speeds all the same, and the target moves at the chosen speed.
    """

    type: Literal["joints"]
    command: Literal["position", "velocity", "effort"] = Field(description="What the numbers mean.")
    message: Literal["float64", "float32", "trajectory"] = Field(
        "float64", description="`Float64MultiArray`, `Float32MultiArray` or `JointTrajectory`."
    )
    state: str | None = Field(None, description="The `joint_state` sensor, for positions and their limits.")
    joints: dict[str, Joint] = Field(min_length=1, description="In the controller's order.")

    @model_validator(mode="after")
    def _parts_agree(self) -> Joints:
        if self.message == "trajectory" and self.command != "position":
            raise ValueError("a trajectory needs `command: position`")
        limited = any(np.isfinite(joint.travel()).any() for joint in self.joints.values())
        if self.state is None and (limited or self.command == "position"):
            raise ValueError("positions and their limits need `state`, the name of a joint_state sensor")
        return self

    def axes(self) -> list[Axis]:
        return list(self.joints.values())

    def top_speeds(self) -> dict[str, float]:
        return {} if self.command == "effort" else {name: joint.top for name, joint in self.joints.items()}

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


AnyMotors = Annotated[Twist | Joints, Field(discriminator="type")]


class Scale:
    """Converts between the brain's levels and physical commands."""

    def __init__(self, motors: Motors) -> None:
        axes = motors.axes()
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

    def _within(self, command: Doubles) -> Doubles:
        return np.asarray(np.minimum(np.maximum(command, self.low), self.high))  # quicker than `clip`
