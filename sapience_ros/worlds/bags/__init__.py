"""Learning from a ROS 2 bag, through the same codecs as live, with no ROS install."""

from sapience_ros.worlds.bags.bag import Bag
from sapience_ros.worlds.bags.playback import BagTask, describe, require_usable

__all__ = ["Bag", "BagTask", "describe", "require_usable"]
