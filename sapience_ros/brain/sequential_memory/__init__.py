"""What the present does not show: the recent past (the hippocampus)."""

from sapience_ros.brain.sequential_memory.region import SequentialMemory

__all__ = ["SequentialMemory"]
