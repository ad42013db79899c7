"""The world model: beliefs, novelty and foresight (the cortex)."""

from sapience_ros.brain.belief_network.region import BeliefNetwork

__all__ = ["BeliefNetwork"]
