"""Drafting a robot file from a survey."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from sapience_ros.body.image import COMPRESSED_TYPE
from sapience_ros.body.robot import Robot
from sapience_ros.body.yaml_text import dump
from sapience_ros.brain.errors import SapienceError, explain
from sapience_ros.nodes.doctor.description import DescribedJoint, described_joints
from sapience_ros.nodes.doctor.motor_checks import motor_problems, reward_problems
from sapience_ros.nodes.doctor.sensor_checks import sensor_problems
from sapience_ros.nodes.doctor.survey import End, Survey

Section = dict[str, Any]

SENSORS = {
    "sensor_msgs/msg/LaserScan": "laser_scan",
    "sensor_msgs/msg/Range": "range",
    "sensor_msgs/msg/Imu": "imu",
    "sensor_msgs/msg/JointState": "joint_state",
    "sensor_msgs/msg/Image": "image",
    COMPRESSED_TYPE: "image",
    "nav_msgs/msg/Odometry": "odometry",
}
MOTORS: dict[str, Section] = {
    "geometry_msgs/msg/Twist": {"type": "twist", "stamped": False},
    "geometry_msgs/msg/TwistStamped": {"type": "twist", "stamped": True},
    "trajectory_msgs/msg/JointTrajectory": {"type": "joints", "message": "trajectory"},
    "std_msgs/msg/Float64MultiArray": {"type": "joints", "message": "float64"},
}
COMMANDS = ("position", "velocity", "effort")
UNKNOWN = "FILL_IN"
GENTLE = 0.1  # m/s, rad/s or N m
PREFACE = """\
# Drafted from the live graph. Before you arm the robot:
# - check the motors' topic, and any stop zone's size: they are guesses
# - raise the motors' min and max, which start very low
# - delete the sensors that the task does not need, since each one slows learning
"""


def sensor_topics(survey: Survey) -> dict[str, str]:
    """Return the type of each topic of the robot that could be a sensor."""
    offered = {topic: kind for kind in SENSORS for topic in _topics(survey, survey.publishers, kind)}
    # image_transport offers a camera's pictures again, compressed, below its topic.
    return {
        topic: kind
        for topic, kind in offered.items()
        if kind != COMPRESSED_TYPE or topic.rpartition("/")[0] not in offered
    }


def command_topic(survey: Survey) -> tuple[str, str]:
    """Return the likeliest topic for commands, and its type. Both are empty if there is none."""
    for kind in MOTORS:
        if topics := [t for t in _topics(survey, survey.listeners, kind) if not t.endswith("/teleop")]:
            return min(topics, key=len), kind
    return "", ""


def drafted(survey: Survey) -> str:
    """Return the text of a robot file, which begins by listing what it still lacks."""
    try:
        described = described_joints(survey.description)
    except ValueError:  # the checks of the motors say so
        described = {}
    prefix = survey.name("")
    heard = {t.removeprefix(prefix): kind for t, kind in sensor_topics(survey).items() if survey.on(t)}
    sensors = {t.replace("/", "_"): _sensor(survey, t, kind, described) for t, kind in heard.items()}
    if not sensors:
        raise SapienceError(
            f"no sensor is publishing under {prefix}; start the robot, and check ROS_DOMAIN_ID"
        )
    robot = {"sensors": sensors, "motors": _motors(survey, sensors, described), "reward": {"terms": {}}}
    lidars = [name for name, sensor in sensors.items() if sensor["type"] == "laser_scan"]
    if robot["motors"]["type"] == "twist" and lidars:
        robot["safety"] = {"stop_zone": {"sensor": lidars[0], "radius_m": 0.25, "margin_m": 0.1}}
    lacks = "".join(f"# - {' '.join(lack.split())}\n" for lack in _lacks(robot, survey))
    return PREFACE + lacks + dump(robot)


def _topics(survey: Survey, ends: dict[str, list[End]], kind: str) -> list[str]:
    ours = sorted(topic for topic in ends if topic.startswith(survey.name("")))
    return [topic for topic in ours if any(end.kind == kind for end in ends[topic])]


def _sensor(survey: Survey, topic: str, kind: str, described: dict[str, DescribedJoint]) -> Section:
    sensor: Section = {"type": SENSORS[kind], "topic": topic}
    if kind == COMPRESSED_TYPE:
        sensor["compressed"] = True
    if sensor["type"] == "laser_scan" and (mount := survey.mount(topic)):
        sensor["mount"] = mount.model_dump()
    if sensor["type"] == "joint_state":
        sensor["joints"] = survey.joints(topic)
        if endless := [name for name in sensor["joints"] if name in described and described[name].endless]:
            sensor["continuous"] = endless
    return sensor


def _motors(survey: Survey, sensors: dict[str, Section], described: dict[str, DescribedJoint]) -> Section:
    topic, kind = command_topic(survey)
    if not topic:
        raise SapienceError(
            f"nothing under {survey.name('')} listens for a Twist or for joint commands; start the controller"
        )
    motors = MOTORS[kind] | {"topic": topic.removeprefix(survey.name(""))}
    if motors["type"] == "twist":
        return motors | {"linear": {"min": 0.0, "max": GENTLE}, "angular": {"min": -0.5, "max": 0.5}}
    controller = survey.controller(topic)
    states = {name: sensor["joints"] for name, sensor in sensors.items() if sensor["type"] == "joint_state"}
    if not states:
        raise SapienceError(f"{topic} takes joint commands, but no JointState is published; start its driver")
    state = max(states, key=lambda name: len(set(controller.joints) & set(states[name])))
    names = controller.joints or [n for n in states[state] if n not in described or described[n].driven]
    # A wrong guess could slam the arm, so where nothing says what the numbers mean, the user must.
    interfaces = {word for name in names if name in described for word in described[name].interfaces}
    clues = [{controller.interface}, {word for word in COMMANDS if word in topic}, interfaces]
    command = next((min(clue) for clue in clues if len(clue) == 1 and clue <= set(COMMANDS)), UNKNOWN)
    if motors["message"] == "trajectory":
        command = "position"
    joints = {name: joint_limits(described.get(name), command, GENTLE) for name in names}
    return motors | {"command": command, "state": state, "joints": joints}


def joint_limits(facts: DescribedJoint | None, command: str, top: float) -> Section:
    """Return a joint's keys: its travel, and its own limit on the command if that is under `top`."""
    if facts is None:
        return {"min": -top, "max": top}
    least, most = facts.ranges["effort" if command == "effort" else "velocity"]
    travel = zip(("lower", "upper"), facts.ranges["position"], strict=True)
    return {
        "min": max(least, -top),
        "max": min(most, top),
        **{k: v for k, v in travel if math.isfinite(v)},
    }


def _lacks(document: Section, survey: Survey) -> Iterator[str]:
    motors = document["motors"]
    if motors["type"] == "joints" and not survey.controller(motors["topic"]).joints:
        yield "motors.joints: the controller does not name its joints; list just those, in its order"
    if motors.get("command") == UNKNOWN:
        yield f"motors.command: say whether the controller takes {', '.join(COMMANDS[:2])} or {COMMANDS[2]}"
        motors = motors | {"command": "velocity"}  # so that the rest can be checked
    try:
        robot = Robot.model_validate(document | {"motors": motors})
    except ValidationError as error:
        yield explain(error, Robot)
        return
    for finding in (*sensor_problems(robot, survey), *motor_problems(robot, survey), *reward_problems(robot)):
        yield f"{finding.key}: {finding.text}"
