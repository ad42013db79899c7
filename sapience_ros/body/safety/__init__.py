"""The `safety` section of the robot file, and the guards that `Reflex` enforces it with."""

from sapience_ros.body.safety.settings import Safety, StopZone

__all__ = ["Safety", "StopZone"]
