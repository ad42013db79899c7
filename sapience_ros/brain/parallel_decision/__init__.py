"""Fast and automatic choices: habits (the cerebellum)."""

from sapience_ros.brain.parallel_decision.region import ParallelDecision

__all__ = ["ParallelDecision"]
