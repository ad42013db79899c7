"""A software brain that lets a ROS 2 robot learn a task by itself."""

from sapience_ros.brain.brain import Brain
from sapience_ros.brain.errors import SapienceError

__all__ = ["Brain", "SapienceError"]
