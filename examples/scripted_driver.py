"""Takes the serial decision maker's place in the arena. It knows only msg/Observation and msg/Choice."""

import contextlib
import math

import rclpy
from std_msgs.msg import Float32MultiArray

SCALARS, SECTORS = 11, 16  # an observation has 11 scalars, the lidar's sectors, and the goal


def choose(observation: Float32MultiArray) -> Float32MultiArray:
    """Head for the goal, and away from whatever is near ahead. Abstain while a reading is unknown."""
    start = observation.layout.data_offset
    *nearness, _, bearing = observation.data[start + SCALARS :][: SECTORS + 2]
    left, right = (max(max(side) - 2, 0) for side in (nearness[:3], nearness[-3:]))
    turn = math.tanh(2 * math.tanh(bearing) + 2 * (right if right > left else -left))
    known = not any(map(math.isnan, [*nearness, bearing]))
    levels = [1 - 1.6 * turn**2, turn] if known else [0.0, 0.0]
    header, scalars, gates = observation.data[:start], [float(known), 0.0, 0.0, 0.0], [0.0]
    choice = Float32MultiArray(data=[*header, *scalars, *levels, *gates, *levels, *gates])
    choice.layout.data_offset = start
    return choice


if __name__ == "__main__":
    rclpy.init()
    node = rclpy.create_node("scripted_driver", namespace="/sapience")
    choices = node.create_publisher(Float32MultiArray, "choice", 4)
    node.create_subscription(Float32MultiArray, "observation", lambda seen: choices.publish(choose(seen)), 4)
    with contextlib.suppress(KeyboardInterrupt, rclpy.executors.ExternalShutdownException):
        rclpy.spin(node)
