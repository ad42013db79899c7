"""The names and units of what goes into an exported habit, and of what comes out."""

from __future__ import annotations

from typing import Any

import numpy as np

from sapience_ros.body.motors import Scale
from sapience_ros.body.quantities import Quantities
from sapience_ros.body.robot import Robot
from sapience_ros.brain.checkpoint.format import Manifest

Port = dict[str, Any]

SPEEDS = dict.fromkeys(("linear", "sideways", "upward"), "m/s") | dict.fromkeys(
    ("angular", "rolling", "pitching"), "rad/s"
)
JOINTS = {"position": "rad or m", "velocity": "rad/s or m/s", "effort": "N m or N"}
# By a sensor's type, and then by a word of the channel's name. The empty word stands for the rest.
UNITS = {
    "laser_scan": {"": "1/m"},
    "range": {"": "1/m"},
    "goal": {"distance": "m", "": "rad"},
    "odometry": SPEEDS | {"x": "m", "y": "m", "": "1"},
    "imu": {"turn": "rad/s", "acceleration": "m/s^2", "gravity": "g", "": "rad"},
    "joint_state": JOINTS | {"": "1"},
    "transform": {"x_axis": "1", "z_axis": "1", "": "m"},
}
UNSTATED = "as given"


def _unit(kind: str, channel: str) -> str:
    units, words = UNITS.get(kind, {}), channel.split(".")
    return units.get(words[-1 if kind == "joint_state" else 0]) or units.get("", UNSTATED)


def robot_ports(robot: Robot) -> tuple[list[Port], list[Port]]:
    """Return a robot's inputs and its learned motors, in order. An image is one entry, with its shape."""
    sensors: list[Port] = []
    for name, sensor in robot.sensors.items():
        kind = getattr(sensor, "type", "")
        if sensor.hidden:
            continue
        if kind == "image":
            sensors.append({"name": name, "unit": _unit(kind, ""), "shape": sensor.shape().shape})
        else:
            sensors += [{"name": f"{name}.{each}", "unit": _unit(kind, each)} for each in sensor.channels()]
    for name, width in Quantities(robot).made_inputs().items():
        channels = robot.attempts.target if name not in robot.inputs else range(width)
        sensors += [{"name": f"{name}.{each}", "unit": UNSTATED} for each in channels]
    return sensors, _motor_ports(robot)


def _motor_ports(robot: Robot) -> list[Port]:
    scale, homes, ports = Scale(robot.motors), robot.motors.homes(), []
    ends = [scale.meaning(np.full(scale.learned.sum(), level)) for level in (-1, 1)]
    command = getattr(robot.motors, "command", "")
    for index, (name, axis) in enumerate(robot.motors.named_axes().items()):
        if axis.feedback:
            unit = f"a target for {axis.feedback.of}"
        else:  # without a home, a joint that takes positions is given a speed to add up
            unit = (
                JOINTS.get("velocity" if command == "position" and homes is None else command) or SPEEDS[name]
            )
        low, high = (float(end[index] + (0 if homes is None else homes[index])) for end in ends)
        ports += [{"name": name, "unit": unit, "low": low, "high": high}] * bool(scale.learned[index])
    return ports


def task_ports(manifest: Manifest) -> tuple[list[Port], list[Port]]:
    """Return the arrays of a Gymnasium task's observation, and its actions, in order."""
    paths = [part.path for part in manifest.observations] or [
        (n,) for n in range(len(manifest.shape.sensors))
    ]
    sensors = [
        {"name": ".".join(["observation", *map(str, path)]), "unit": UNSTATED, "shape": sensor.shape}
        for path, sensor in zip(paths, manifest.shape.sensors, strict=True)
    ]
    ranges = enumerate(zip(manifest.actions.low, manifest.actions.high, strict=True))
    return sensors, [
        {"name": f"action.{n}", "unit": UNSTATED, "low": lo, "high": hi} for n, (lo, hi) in ranges
    ]
