"""Going back to a place or pose, with no reward."""

from sapience_ros.brain.behavior_memory.region import BehaviorMemory, Status

__all__ = ["BehaviorMemory", "Status"]
