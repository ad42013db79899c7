"""Whether the robot may move, with no ROS in it.

`reflex` alone decides, and `senses` follows. Each tags its signals with its run and with a name for this
life of its process. So either notices when the other has been respawned, with no file to rely on.
"""

from __future__ import annotations

import os
import secrets
from pathlib import Path
from typing import NamedTuple

NOBODY = "-"


class Tag(NamedTuple):
    """Who sent a signal, and what the sender knows of the arming."""

    run: str
    life: str = NOBODY
    partner: str = NOBODY  # for `senses`, the first life of `reflex`; for `reflex`, the newest of `senses`
    armed: bool = False
    emergency: bool = False

    def label(self) -> str:
        """Return it as text."""
        return f"{self.run} {self.life} {self.partner} {self.armed:d} {self.emergency:d}"

    @classmethod
    def parse(cls, label: str) -> Tag | None:
        """Return the tag in a label, if it is one."""
        match label.split():
            case [run, life, partner, "0" | "1" as armed, "0" | "1" as emergency]:
                return cls(run, life, partner, armed == "1", emergency == "1")
        return None


class Arming:
    """The arming and the emergency stop, as `reflex` holds them. The latch's file outlasts the run."""

    def __init__(self, run: str, latch: Path, *, at_start: bool) -> None:
        self.run, self.life, self.senses = run, secrets.token_hex(4), NOBODY
        self.armed, self.why = False, "it starts so"
        self.emergency = os.path.lexists(latch)
        self._latch, self._at_start = latch, at_start

    def tag(self) -> Tag:
        """Return the tag for the signals of `reflex`."""
        return Tag(self.run, self.life, self.senses, self.armed, self.emergency)

    def meet(self, senses: Tag) -> bool:
        """Take the tag of an observation. Return whether an earlier `reflex` may have left the robot moving.

        A start that was asked to be armed is so only if neither node has lived before.
        """
        known, self.senses = self.senses, senses.life
        if known == NOBODY and senses.partner != self.life:
            self._at_start, self.why = False, "a node was respawned, or the run's folder cannot be written"
            if senses.emergency:
                self.latch()
            return True
        if known not in (NOBODY, senses.life):
            self.disarm("senses was respawned")
        elif self._at_start:
            self.arm()
        return False

    def arm(self) -> bool:
        """Arm unless the emergency stop is latched, and return whether the robot is now armed."""
        self.armed, self._at_start = not self.emergency, False
        return self.armed

    def disarm(self, why: str) -> None:
        """Disarm, and note the reason."""
        self.armed, self._at_start, self.why = False, False, why

    def latch(self) -> str:
        """Latch the emergency stop, which disarms. Return what to tell the caller."""
        self.emergency = True
        self.disarm("the emergency stop was latched")
        try:
            self._latch.touch()
        except OSError as error:
            return f"latched, but only for this run: {error}"
        return "latched"

    def release(self) -> str:
        """Release the emergency stop, which does not arm. Return what to tell the caller."""
        if not self.emergency:
            return "it was not latched"
        self.emergency = False
        self.disarm("the emergency stop was released")
        try:
            self._latch.unlink(missing_ok=True)
        except OSError as error:
            return f"released and disarmed, but the next start will be latched: {error}"
        return "released; the robot stays still until it is armed"


class Follower:
    """What `senses` knows of the arming. It hands the emergency stop on to a respawned `reflex`."""

    def __init__(self, run: str, *, at_start: bool, respawned: bool) -> None:
        self.run, self.life = run, secrets.token_hex(4)
        self.armed, self.emergency = at_start and not respawned, False
        self._first_reflex = NOBODY if respawned else ""

    def tag(self) -> Tag:
        """Return the tag for an observation."""
        return Tag(self.run, self.life, self._first_reflex or NOBODY, self.armed, self.emergency)

    def hear(self, reflex: Tag) -> None:
        """Take the tag of a signal from `reflex`."""
        self._first_reflex = self._first_reflex or reflex.life
        if reflex.partner == self.life:
            self.armed, self.emergency = reflex.armed, reflex.emergency
