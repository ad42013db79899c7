"""Checking a robot file against the live graph."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from rclpy.node import Node

from sapience_ros.body.goal import Goal
from sapience_ros.body.joints import JointState
from sapience_ros.body.motors import Joints
from sapience_ros.body.names import checked_namespace, robot_topic
from sapience_ros.body.robot import Robot
from sapience_ros.body.senses import SAME_CLOCK_S, Reading
from sapience_ros.body.sensors import Sensor, stamp_s
from sapience_ros.nodes import health
from sapience_ros.nodes.doctor.survey import Heard, overhear, surveyor
from sapience_ros.nodes.inspection import clock_problem, command_problems, why_silent


class Finding(NamedTuple):
    """What was found about one key of the robot file."""

    key: str
    ok: bool
    text: str


def examine(robot: Robot, namespace: str, *, sim_time: bool) -> list[Finding]:
    """Listen to the robot, and judge each sensor, the motors and the clocks."""
    names = {topic: robot_topic(namespace, topic) for topic in robot.subscriptions()}
    with surveyor() as node:
        topics = {names[topic]: kind for topic, kind in robot.subscriptions().items()}
        heard = overhear(
            node,
            topics
            | {"/clock": "rosgraph_msgs/msg/Clock", health.TOPIC: "diagnostic_msgs/msg/DiagnosticArray"},
        )
        own = {topic: heard[name] for topic, name in names.items()}
        findings = [_sensor(node, key, sensor, own, names) for key, sensor in robot.sensors.items()]
        findings += _motors(node, robot, robot_topic(namespace, robot.motors.topic), own)
    return [
        *findings,
        _clocks(own, heard["/clock"], sim_time=sim_time),
        *_brain(heard[health.TOPIC], namespace),
    ]


def _brain(heard: list[Heard], namespace: str) -> Iterator[Finding]:
    """Yield the ages and the delay that each node of a running brain reports. Only driving shows a delay."""
    ours = (
        s for _, message in heard for s in message.status if s.hardware_id == checked_namespace(namespace)
    )
    for name, status in sorted({status.name: status for status in ours}.items()):
        figures = [
            f"{pair.key} {pair.value}" for pair in status.values if pair.key.startswith(("age", "command"))
        ]
        yield Finding(name, status.message == "ok", "; ".join([status.message, *figures]))


def _joint_names(heard: list[Heard]) -> set[str]:
    return {joint for _, message in heard for joint in message.name}


def _sensor(
    node: Node, name: str, sensor: Sensor, heard: dict[str, list[Heard]], names: dict[str, str]
) -> Finding:
    key, topic, reading = f"sensors.{name}", sensor.heartbeat(), Reading(sensor)
    times = [wall_s for wall_s, _ in heard[topic]]
    if sensor.timeout_s is None and not times and node.count_publishers(names[topic]):
        return Finding(key, True, f"{names[topic]} is offered")
    if len(times) < 2:
        return Finding(key, False, why_silent(node, names[topic], reading.topics[topic]))
    if isinstance(sensor, JointState) and (absent := set(sensor.joints) - _joint_names(heard[topic])):
        present = ", ".join(sorted(_joint_names(heard[topic])))
        return Finding(
            key,
            False,
            f"{names[topic]} has no {', '.join(sorted(absent))}; its joints are {present}",
        )
    for source in reading.topics:
        for wall_s, message in heard[source]:
            reading.receive(source, message, wall_s)
    rate = f"{names[topic]} at {(len(times) - 1) / (times[-1] - times[0]):.0f} Hz"
    if 0 <= (age_s := times[-1] - reading.stamp_s) < SAME_CLOCK_S:
        rate += f", {1000 * age_s:.0f} ms old"
    pause_s = max(later - earlier for earlier, later in itertools.pairwise(times))
    if sensor.timeout_s and pause_s > sensor.timeout_s:
        return Finding(key, False, f"{rate} pauses for {pause_s:.2f} s; speed it up, or raise timeout_s")
    awaits_goal = isinstance(sensor, Goal) and not heard[sensor.topic]
    if (fault := reading.fault(times[-1])) and not awaits_goal:
        return Finding(key, False, f"{rate}, but {fault}")
    return Finding(key, True, f"{rate}; {fault}" if fault else rate)


def _motors(node: Node, robot: Robot, topic: str, heard: dict[str, list[Heard]]) -> Iterator[Finding]:
    problems = command_problems(node, topic, robot.motors.message_type())
    if isinstance(robot.motors, Joints) and robot.motors.state:
        present = _joint_names(heard[robot.sensors[robot.motors.state].topic])
        if present and (absent := robot.motors.joints.keys() - present):
            problems.append(
                f"no joint {', '.join(sorted(absent))}; the joints are {', '.join(sorted(present))}"
            )
    yield from (Finding("motors", False, problem) for problem in problems)
    if not problems:
        yield Finding("motors", True, f"{topic} is listened to")


def _clocks(heard: dict[str, list[Heard]], clock: list[Heard], *, sim_time: bool) -> Finding:
    if sim_time and not clock:
        return Finding("clock", False, "nothing arrives on /clock; start the simulator, or drop use_sim_time")
    for topic, messages in heard.items():
        if messages:
            now_s, message = messages[-1]
            if sim_time:
                tick = min(clock, key=lambda each: abs(each.wall_s - now_s)).message.clock
                now_s = tick.sec + tick.nanosec * 1e-9
            if problem := clock_problem(topic, stamp_s(message), now_s, sim_time=sim_time):
                return Finding("clock", False, problem)
    return Finding("clock", True, f"no stamp disagrees with {'/clock' if sim_time else 'the wall clock'}")
