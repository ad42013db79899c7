"""What the built-in simulators have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar

import numpy as np

from sapience_ros.body.mount import CENTRED, Mount
from sapience_ros.body.robot import Robot
from sapience_ros.body.sensors import LaserScan, Message
from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.jit import Doubles


class World(ABC):
    """A simulated robot and its surroundings, which speaks in the fields of standard ROS messages.

    Noise has a random stream of its own, so that one seed gives every driver the same attempts.
    """

    publishes: ClassVar[dict[str, str]]
    takes: ClassVar[str]  # the motors' `type` or `command`
    localises: ClassVar = False  # whether its readings also have `tf`, which joins `map` to `odom`

    def __init__(self, robot: Robot, random: np.random.Generator) -> None:
        self.random, self.noise = random, np.random.default_rng(random.integers(2**63))
        self.robot = robot
        self.reset()

    @classmethod
    def require_fit(cls, robot: Robot, name: str) -> None:
        """Raise unless this kind of world, of some name, has a robot's sensors and motors."""
        for topic, message_type in robot.subscriptions().items():
            if cls.publishes.get(topic.lstrip("/")) != message_type:
                raise SapienceError(
                    f"sensors: the {name} simulator has no {message_type} on {topic}; "
                    f"it publishes {', '.join(cls.publishes)}"
                )
        if getattr(robot.motors, "command", robot.motors.type) != cls.takes:
            raise SapienceError(f"motors: the {name} simulator takes {cls.takes} commands")

    def show(self) -> None:
        """Open a window on the world."""
        raise SapienceError("only MuJoCo and Gazebo have a window")

    def close(self) -> None:  # noqa: B027
        """Close any window."""

    @cached_property
    def mount(self) -> Mount:
        """Where the robot file puts the lidar."""
        for name, sensor in self.robot.sensors.items():
            if isinstance(sensor, LaserScan):
                return (sensor.mount or CENTRED).model_copy(update=self.robot.stated_mount(name))
        return CENTRED

    def next_attempt(self) -> None:
        """Set up what follows the end of an attempt."""
        self.reset()

    @abstractmethod
    def reset(self) -> None:
        """Put the robot at a fresh start, with a fresh goal."""

    @abstractmethod
    def advance(self, command: Doubles, seconds: float) -> None:
        """Move under a command. A position that is NaN keeps the last one."""

    @abstractmethod
    def readings(self) -> dict[str, Message]:
        """Return a message for each topic of `publishes`."""

    @abstractmethod
    def position(self) -> tuple[float, float]:
        """Return where the robot (or its hand) is, in metres."""


def drive(pose: Doubles, command: Doubles, seconds: float) -> Doubles:
    """Return the pose (x, y, yaw) of a wheeled base after an arc at a `Twist`'s speeds."""
    turn, speed = command[1] * seconds, command[0]
    heading = pose[2] + turn / 2
    if len(command) > 2:
        speed, heading = np.hypot(speed, command[2]), heading + np.arctan2(command[2], speed)
    chord = speed * seconds * np.sinc(turn / (2 * np.pi))
    return np.array([pose[0] + chord * np.cos(heading), pose[1] + chord * np.sin(heading), pose[2] + turn])
