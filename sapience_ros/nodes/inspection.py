"""What the ROS graph says about a topic, put as advice."""

from __future__ import annotations

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy

from sapience_ros.brain.errors import nearest

CLOCKS_AGREE_S = 1.0
WALL_TIME_S = 1e9  # a stamp from after 2001 is not a simulator's


def topics_of_type(node: Node, kind: str) -> list[str]:
    """Return the topics on which something publishes a type."""
    return [
        topic
        for topic, _ in node.get_topic_names_and_types()
        if any(end.topic_type == kind for end in node.get_publishers_info_by_topic(topic))
    ]


def why_silent(node: Node, topic: str, kind: str) -> str:
    """Return the likely reason that nothing arrives on a topic, and what to do."""
    publishers = node.get_publishers_info_by_topic(topic)
    if not publishers:
        if others := topics_of_type(node, kind):
            return f"nobody publishes {topic}; of the topics of that type, {nearest(topic, others)}"
        return f"nobody publishes {topic}; start the driver, and check ROS_DOMAIN_ID and the namespace"
    if all(end.topic_type != kind for end in publishers):
        return f"{topic} carries {publishers[0].topic_type}, not {kind}; change the sensor's type"
    if all(end.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for end in publishers):
        return f"{publishers[0].node_name} latches {topic}, and only new messages count; publish it again"
    return f"{publishers[0].node_name} offers {topic} but is silent or too slow; check it, or raise timeout_s"


def command_problems(node: Node, topic: str, kind: str) -> list[str]:
    """Return what would keep commands from reaching the robot."""
    listeners = node.get_subscriptions_info_by_topic(topic)
    if not listeners:
        return [f"nobody listens on {topic}; start the controller, or change motors.topic"]
    if all(end.topic_type != kind for end in listeners):
        theirs = listeners[0].topic_type
        mend = {
            "geometry_msgs/msg/Twist": "set motors.stamped to false",
            "geometry_msgs/msg/TwistStamped": "set motors.stamped to true",
        }.get(theirs, "change motors.type or motors.message")
        return [f"{listeners[0].node_name} takes {theirs} on {topic}, not {kind}; {mend}"]
    if all(end.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for end in listeners):
        return [f"{listeners[0].node_name} asks for transient-local QoS on {topic}; make it volatile"]
    return []


def clock_problem(topic: str, stamp_s: float, now_s: float, *, sim_time: bool) -> str:
    """Return what is wrong if a topic is stamped on another clock than ours, or else nothing."""
    if not stamp_s or abs(stamp_s - now_s) < CLOCKS_AGREE_S:
        return ""
    if stamp_s < WALL_TIME_S and not sim_time:
        return f"{topic} is stamped in simulated time, and commands would be in wall time; set use_sim_time"
    if stamp_s > WALL_TIME_S and sim_time:
        return f"{topic} is stamped in wall time, and commands would be in simulated time; drop use_sim_time"
    return f"{topic} is stamped on a clock that is more than {CLOCKS_AGREE_S:g} s off; synchronise the two"
