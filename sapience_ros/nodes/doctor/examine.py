"""The doctor's two jobs on the live graph: drafting a robot file, and checking one."""

from __future__ import annotations

from collections.abc import Iterator

from rclpy.node import Node

from sapience_ros.body.frames import TRANSFORMS_TYPE
from sapience_ros.body.goal import GOAL_TYPE
from sapience_ros.body.motors import GRIPPER_TYPE
from sapience_ros.body.names import checked_namespace
from sapience_ros.body.robot import Robot
from sapience_ros.body.sensors import Sensor, stamp_s
from sapience_ros.nodes import health
from sapience_ros.nodes.attempt_port import RESET_TYPES
from sapience_ros.nodes.doctor.clock_checks import clock_finding
from sapience_ros.nodes.doctor.drafting import command_topic, drafted, sensor_topics
from sapience_ros.nodes.doctor.listening import overhear, surveyor
from sapience_ros.nodes.doctor.motor_checks import motor_problems, reward_problems
from sapience_ros.nodes.doctor.sensor_checks import sensor_problems
from sapience_ros.nodes.doctor.survey import CLOCK, Finding, Survey
from sapience_ros.nodes.gripper import gripper_problems
from sapience_ros.nodes.inspection import CLOCKS_AGREE_S, command_problems, why_silent
from sapience_ros.nodes.transform_port import HAS_TF


def draft(namespace: str) -> str:
    """Listen to the robot in a namespace, and return the text of a robot file for it."""
    survey = Survey(namespace)
    with surveyor(survey) as node:
        overhear(node, survey, sensor_topics(survey), command_topic(survey)[0])
    return drafted(survey)


def examine(robot: Robot, namespace: str, *, sim_time: bool) -> list[Finding]:
    """Listen to the robot, and judge each sensor, the motors, the reward and the clocks."""
    survey = Survey(namespace, sim_time)
    topics = {survey.name(topic): kind for topic, kind in robot.subscriptions().items()}
    topics |= {CLOCK: "rosgraph_msgs/msg/Clock", health.TOPIC: "diagnostic_msgs/msg/DiagnosticArray"}
    if HAS_TF and GOAL_TYPE in topics.values():
        topics |= dict.fromkeys(("/tf", survey.name("tf")), TRANSFORMS_TYPE)
    commands = {survey.name(motors.topic): motors.message_type() for motors, _ in robot.motors.controllers()}
    with surveyor(survey) as node:
        overhear(node, survey, topics, *commands)
        arrivals = [_arrival(node, survey, name, sensor) for name, sensor in robot.sensors.items()]
        for topic, kind in commands.items():
            unheard = (
                gripper_problems(node, topic) if kind == GRIPPER_TYPE else command_problems(node, topic, kind)
            )
            arrivals.append(Finding("motors", not unheard, "; ".join(unheard) or f"{topic} is listened to"))
        if reset := robot.attempts.reset:
            arrivals.append(_reset_finding(node, survey.name(reset)))
    problems = [*sensor_problems(robot, survey), *motor_problems(robot, survey), *reward_problems(robot)]
    faulted = {problem.key for problem in problems}
    arrivals = [finding for finding in arrivals if not (finding.ok and finding.key in faulted)]
    return [*arrivals, *problems, clock_finding(robot, survey), *_brain(survey)]


def _arrival(node: Node, survey: Survey, name: str, sensor: Sensor) -> Finding:
    """Return whether a sensor's messages arrive, and how fast."""
    key, topic, heard = f"sensors.{name}", survey.name(sensor.heartbeat()), survey.on(sensor.heartbeat())
    if len(heard) < 2:
        if sensor.timeout_s is None and node.count_publishers(topic):
            return Finding(key, True, f"{topic} is offered")
        return Finding(key, False, why_silent(node, topic, sensor.subscriptions()[sensor.heartbeat()]))
    text = f"{topic} at {(len(heard) - 1) / (heard[-1].wall_s - heard[0].wall_s):.0f} Hz"
    if 0 <= (age_s := survey.time_s(heard[-1].wall_s) - stamp_s(heard[-1].message)) < CLOCKS_AGREE_S:
        text += f", {1000 * age_s:.0f} ms old"
    if not survey.on(sensor.topic):
        text += f"; nothing has come on {survey.name(sensor.topic)} yet"
    return Finding(key, True, text)


def _reset_finding(node: Node, name: str) -> Finding:
    kinds = dict(node.get_service_names_and_types()).get(name, [])
    if RESET_TYPES.keys() & kinds:
        return Finding("attempts.reset", True, f"{name} is offered")
    problem = f"{name} is a {kinds[0]}" if kinds else f"nobody offers {name}"
    return Finding("attempts.reset", False, f"{problem}; it must be a {' or '.join(RESET_TYPES)}")


def _brain(survey: Survey) -> Iterator[Finding]:
    """Yield the ages and the delay that each node of a running brain reports. Only driving shows a delay."""
    namespace = checked_namespace(survey.namespace)
    ours = (s for _, message in survey.on(health.TOPIC) for s in message.status if s.hardware_id == namespace)
    for name, status in sorted({status.name: status for status in ours}.items()):
        figures = [
            f"{pair.key} {pair.value}" for pair in status.values if pair.key.startswith(("age", "command"))
        ]
        yield Finding(name, status.message == "ok", "; ".join([status.message, *figures]))
