"""Reward from outside the robot file's terms: a topic, and a person's good and bad buttons."""

from __future__ import annotations

from collections.abc import Callable

from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import Empty

from sapience_ros.body.sensors import Message
from sapience_ros.nodes.base import SapienceNode


def listen_for_reward(node: SapienceNode, give: Callable[[float], None]) -> None:
    """Call `give` with every reward that arrives."""
    reward = node.robot.reward
    node.create_subscription(Empty, "good", lambda _: give(reward.button_reward), qos_profile_sensor_data)
    node.create_subscription(Empty, "bad", lambda _: give(-reward.button_reward), qos_profile_sensor_data)
    if reward.topic:
        node.listen(reward.topic, "std_msgs/msg/Float32", lambda message: give(message.data))
    if joystick := reward.joystick:
        held: set[int] = set()

        def on_joy(message: Message) -> None:
            down = {index for index, pressed in enumerate(message.buttons) if pressed}
            fresh = down - held
            give(reward.button_reward * ((joystick.good in fresh) - (joystick.bad in fresh)))
            held.clear()
            held.update(down)

        node.listen(joystick.topic, "sensor_msgs/msg/Joy", on_joy)
