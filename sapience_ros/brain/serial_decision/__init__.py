"""Slow and flexible choices (the basal ganglia)."""

from sapience_ros.brain.serial_decision.paper import PaperDecision
from sapience_ros.brain.serial_decision.region import SerialDecision

__all__ = ["PaperDecision", "SerialDecision"]
