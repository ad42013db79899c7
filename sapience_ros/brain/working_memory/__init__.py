"""What must be kept for long: gated cells (the prefrontal cortex)."""

from sapience_ros.brain.working_memory.region import WorkingMemory

__all__ = ["WorkingMemory"]
