"""Checking a robot file's motors, stop zone and reward against a survey."""

from __future__ import annotations

import math
from collections.abc import Iterator

from sapience_ros.body.joints import JointState
from sapience_ros.body.motors import Joint, Joints, Motors, Twist
from sapience_ros.body.names import checked_namespace
from sapience_ros.body.robot import Robot
from sapience_ros.nodes.doctor.description import DescribedJoint, described_joints
from sapience_ros.nodes.doctor.survey import Finding, Survey

ROUNDING = 1e-3


def motor_problems(robot: Robot, survey: Survey) -> Iterator[Finding]:
    """Yield what would make the robot's motion unsafe, or other than the file says."""
    for motors, _ in robot.motors.controllers():
        yield from _problems_of(robot, motors, survey)


def _problems_of(robot: Robot, motors: Motors, survey: Survey) -> Iterator[Finding]:
    topic = survey.name(motors.topic)
    brain = checked_namespace(survey.namespace).rstrip("/")
    others = {end.node for end in survey.publishers.get(topic, [])} - {f"{brain}/senses", f"{brain}/reflex"}
    if others:
        yield Finding(
            "motors.topic",
            False,
            f"{topic} is also published by {', '.join(sorted(others))}, past every limit and stop; "
            f"end that, or send a person's commands to {brain}/teleop",
        )
    if isinstance(motors, Twist) and not robot.safety.stop_zone:
        yield Finding("safety.stop_zone", False, "there is none, so no obstacle stops the base; add one")
    if isinstance(motors, Joints):
        yield from (Finding("motors", False, text) for text in _controller_problems(robot, motors, survey))
        yield from _joint_problems(robot, motors, survey)


def reward_problems(robot: Robot) -> Iterator[Finding]:
    """Yield a finding if nothing in the file says what the robot is to learn."""
    reward = robot.reward
    paid = any(term.weight for term in reward.terms.values()) or reward.topic or reward.joystick
    if not paid and not ("button_reward" in reward.model_fields_set and reward.button_reward):
        remedy = "write its terms, or to teach by `good` and `bad` alone, set button_reward"
        yield Finding("reward", False, f"there is none; {remedy}")


def _controller_problems(robot: Robot, motors: Joints, survey: Survey) -> Iterator[str]:
    present = survey.joints(robot.sensors[motors.state].topic) if motors.state else []
    if present and (absent := motors.joints.keys() - present):
        yield f"no joint {', '.join(sorted(absent))}; the joints are {', '.join(sorted(present))}"
    controller = survey.controller(motors.topic)
    arrange = sorted if motors.message == "trajectory" else list  # a trajectory names its joints
    if controller.joints and arrange(controller.joints) != arrange(motors.joints):
        yield f"the controller takes {', '.join(controller.joints)}; list just those, in that order"
    if controller.interface not in ("", motors.command):
        yield f"the controller takes {controller.interface}, not {motors.command}; change motors.command"


def _joint_problems(robot: Robot, motors: Joints, survey: Survey) -> Iterator[Finding]:
    try:
        described = described_joints(survey.description)
    except ValueError as error:
        described = {}
        yield Finding("motors.joints", False, str(error))
    endless = {name for s in robot.sensors.values() if isinstance(s, JointState) for name in s.continuous}
    for name, joint in motors.joints.items():
        texts: list[str] = []
        if facts := described.get(name):
            texts += _disagreements(joint, motors, facts)
            if not facts.driven and name not in survey.controller(motors.topic).joints:
                texts = ["robot_description gives it no motor of its own; remove it from motors.joints"]
        unset = [end for end, at in zip(("lower", "upper"), joint.reach(), strict=True) if math.isinf(at)]
        if unset and not texts and not (facts.endless if facts else name in endless):
            texts.append(
                f"it has no {' or '.join(unset)}; set its travel, "
                "or if it turns without end, list it under its sensor's `continuous`"
            )
        yield from (Finding(f"motors.joints.{name}", False, text) for text in texts)


def _disagreements(joint: Joint, motors: Joints, facts: DescribedJoint) -> Iterator[str]:
    commanded = "effort" if motors.command == "effort" else "velocity"
    for keys, (low, high), kind in (
        ("lower and upper", joint.reach(), "position"),
        ("speed", (-joint.speed, joint.speed), commanded)
        if joint.speed
        else ("min and max", (joint.min, joint.max), commanded),
    ):
        least, most = facts.ranges[kind]
        if low < least - ROUNDING or high > most + ROUNDING:
            yield f"robot_description limits its {kind} to {least:g} to {most:g}; set {keys} within that"
    # A trajectory controller may itself turn positions into another command.
    if facts.interfaces and motors.command not in facts.interfaces and motors.message != "trajectory":
        yield f"robot_description commands it by {' or '.join(facts.interfaces)}; change motors.command"
