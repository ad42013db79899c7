"""The brain on a robot in Gazebo, on this machine only and in a ROS domain of its own."""

from launch import LaunchDescription

from sapience_ros.nodes.launch.actions import launch_actions
from sapience_ros.nodes.launch.plan import GAZEBO_ARGUMENTS


def generate_launch_description() -> LaunchDescription:
    """Return the graph."""
    return LaunchDescription(launch_actions(GAZEBO_ARGUMENTS, simulated=True))
