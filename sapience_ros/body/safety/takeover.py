"""What a person's teleop messages ask for."""

from __future__ import annotations

import math

import numpy as np

from sapience_ros.body.motors import Scale
from sapience_ros.body.safety.settings import Safety
from sapience_ros.brain.jit import Doubles

DEAD_BAND = 0.01  # of an axis's top speed: a joystick at rest is seldom exactly at zero
PAUSE_S = 1.0


class Takeover:
    """A person drives, pauses, holds the robot still, or has handed it back."""

    def __init__(self, safety: Safety, scale: Scale) -> None:
        self._safety, self._scale = safety, scale
        self.command: Doubles = np.zeros_like(scale.low)
        self._heard_s = self._moved_s = -math.inf

    def receive(self, command: Doubles, now_s: float) -> None:
        """Take a command. One that is not finite means stand still."""
        allowed = command.clip(self._scale.lowest, self._scale.highest)
        moves = np.isfinite(command).all() and (np.abs(allowed) > DEAD_BAND * self._scale.top).any()
        self.command, self._heard_s = allowed if moves else np.zeros_like(allowed), now_s
        if moves:
            self._moved_s = now_s

    def drives(self, now_s: float) -> bool:
        """Whether `command` is in force and worth imitating. A short pause in the driving is."""
        return self._live(now_s) and bool(self.command.any() or abs(now_s - self._moved_s) <= PAUSE_S)

    def in_charge(self, now_s: float) -> bool:
        """Whether the brain is kept from driving."""
        held = not self.command.any() and abs(now_s - self._heard_s) <= self._safety.hand_back_s
        return held or self._live(now_s)

    def notices(self, now_s: float) -> dict[str, str]:
        """Return why the robot is held still, if it is."""
        if self.drives(now_s) or not self.in_charge(now_s):
            return {}
        wait_s = self._safety.hand_back_s
        if self._live(now_s):
            return {
                "teleop": "teleop asks to stand still, which holds the robot and is not imitated; "
                f"the brain drives again {wait_s:g} s after the last such message"
            }
        left_s = max(math.ceil(wait_s - abs(now_s - self._heard_s)), 1)
        return {"teleop": f"teleop stopped the robot; the brain drives again in {left_s} s"}

    def _live(self, now_s: float) -> bool:
        return abs(now_s - self._heard_s) <= self._safety.teleop_hold_s
