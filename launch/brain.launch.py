"""The brain on a real robot, or beside your own simulator: one process a node."""

from launch import LaunchDescription

from sapience_ros.nodes.launch.actions import launch_actions
from sapience_ros.nodes.launch.plan import BRAIN_ARGUMENTS


def generate_launch_description() -> LaunchDescription:
    """Return the graph."""
    return LaunchDescription(launch_actions(BRAIN_ARGUMENTS, simulated=False))
