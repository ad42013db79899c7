"""A feedback law that `reflex` runs at the sensor's rate, with the brain setting its target."""

from __future__ import annotations

from pydantic import Field

from sapience_ros.brain.shapes import Strict


class Feedback(Strict):
    """The command is `gain * (target - of) - damping * rate`, within the axis's limits.

    The brain's level, or a person's, then picks the target and not the command.
    """

    of: str = Field(description="The channel to bring to the target, such as `joints.pivot.position`.")
    gain: float = Field(ge=-1e9, le=1e9, description="Command for each unit of error.")
    rate: str | None = Field(None, description="The channel to damp, such as `joints.pivot.velocity`.")
    damping: float = Field(0.0, ge=-1e9, le=1e9, description="Command against each unit of it.")
    lowest: float = Field(ge=-1e9, le=1e9, description="The target at level -1.")
    highest: float = Field(ge=-1e9, le=1e9, description="The target at level 1.")

    def channels(self) -> list[str]:
        """Return the channels that it reads."""
        return [self.of, self.rate or self.of]

    def target(self, level: float) -> float:
        """Return the target that a level stands for."""
        return self.lowest + (level + 1) / 2 * (self.highest - self.lowest)

    def command(self, level: float, value: float, rate: float) -> float:
        """Return the command, before limits."""
        return self.gain * (self.target(level) - value) - (self.damping * rate if self.rate else 0.0)
