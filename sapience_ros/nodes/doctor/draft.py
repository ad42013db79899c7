"""Drafting a robot file from what a live graph offers."""

from __future__ import annotations

import io
import re
from typing import Any

from rclpy.node import Node
from ruamel.yaml import YAML

from sapience_ros.body.names import robot_topic
from sapience_ros.brain.errors import SapienceError
from sapience_ros.nodes.doctor.survey import overhear, surveyor
from sapience_ros.nodes.inspection import topics_of_type

SENSORS = {
    "sensor_msgs/msg/LaserScan": "laser_scan",
    "sensor_msgs/msg/Range": "range",
    "sensor_msgs/msg/Imu": "imu",
    "sensor_msgs/msg/JointState": "joint_state",
    "sensor_msgs/msg/Image": "image",
    "nav_msgs/msg/Odometry": "odometry",
}
PREFACE = """\
# Drafted from the live graph. Before you arm the robot:
# - check the motors' topic, limits and order of joints, and the robot's radius: they are guesses
# - delete the sensors that the task does not need, since each one slows learning
# - write the reward, or train with the `good` and `bad` topics
"""


def draft(namespace: str) -> str:
    """Return the text of a robot file for the robot in a namespace."""
    prefix = robot_topic(namespace, "")
    with surveyor() as node:
        offered = {t: kind for kind in SENSORS for t in topics_of_type(node, kind) if t.startswith(prefix)}
        heard = overhear(node, offered)
        sensors: dict[str, dict[str, Any]] = {}
        for topic, kind in offered.items():
            if heard[topic]:
                sensor = {"type": SENSORS[kind], "topic": topic.removeprefix(prefix)}
                if sensor["type"] == "joint_state":
                    joints = {joint: None for _, message in heard[topic] for joint in message.name}
                    sensors[re.sub(r"\W", "_", sensor["topic"])] = {
                        **sensor,
                        "joints": list(joints),
                    }
                else:
                    sensors[re.sub(r"\W", "_", sensor["topic"])] = sensor
        if not sensors:
            raise SapienceError(
                f"no sensor is publishing under {prefix}; start the robot, and check ROS_DOMAIN_ID"
            )
        robot: dict[str, Any] = {
            "sensors": sensors,
            "motors": _motors(node, prefix, sensors),
            "reward": {"terms": {}},
        }
    if robot["motors"]["type"] == "twist" and (lidar := _first(sensors, "laser_scan")):
        robot["safety"] = {"stop_zone": {"sensor": lidar, "radius_m": 0.25, "margin_m": 0.1}}
    writer, text = YAML(typ="safe", pure=True), io.StringIO()
    writer.representer.sort_base_mapping_type_on_output = False
    writer.dump(robot, text)
    return PREFACE + text.getvalue().rstrip()


def _first(sensors: dict[str, dict[str, Any]], kind: str) -> str | None:
    return next((name for name, sensor in sensors.items() if sensor["type"] == kind), None)


def _motors(node: Node, prefix: str, sensors: dict[str, dict[str, Any]]) -> dict[str, Any]:
    listened = {
        end.topic_type: topic.removeprefix(prefix)
        for topic, _ in sorted(node.get_topic_names_and_types(), key=lambda each: -len(each[0]))
        for end in node.get_subscriptions_info_by_topic(topic)
        if topic.startswith(prefix) and not topic.endswith("/teleop")
    }
    for kind in ("Twist", "TwistStamped"):
        if topic := listened.get(f"geometry_msgs/msg/{kind}"):
            limits = {"linear": {"min": 0.0, "max": 0.1}, "angular": {"min": -0.5, "max": 0.5}}
            return {"type": "twist", "topic": topic, "stamped": kind != "Twist", **limits}
    state = _first(sensors, "joint_state")
    for kind, message in (
        ("trajectory_msgs/msg/JointTrajectory", "trajectory"),
        ("std_msgs/msg/Float64MultiArray", "float64"),
    ):
        if state and (topic := listened.get(kind)):
            # A wrong guess could slam the arm, so where the topic's name does not say, the user must.
            named = [word for word in ("position", "velocity", "effort") if word in topic]
            command = "position" if message == "trajectory" else named[0] if named else "FILL_IN"
            joints = {joint: {"min": -0.1, "max": 0.1} for joint in sensors[state]["joints"]}
            return {
                "type": "joints",
                "topic": topic,
                "command": command,
                "message": message,
                "state": state,
                "joints": joints,
            }
    raise SapienceError(
        f"nothing under {prefix} listens for a Twist or for joint commands; start the controller"
    )
