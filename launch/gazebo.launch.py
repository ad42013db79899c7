"""The brain on a robot in Gazebo, on this machine only and in a ROS domain of its own."""

from pathlib import Path

from launch import LaunchDescription
from launch.launch_description_sources import load_python_launch_file_as_module


def generate_launch_description() -> LaunchDescription:
    """Return the graph."""
    return load_python_launch_file_as_module(str(Path(__file__).with_name("graph.py"))).describe("gazebo")
