"""One run at a time for each command topic and each namespace, with no ROS in it.

On one machine a lock settles that at once, even if its holder is frozen. Between machines each run keeps
announcing its claim, and a new one listens before it may send anything.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import socket
from collections.abc import Iterable, Iterator

from pydantic import BaseModel

from sapience_ros.brain.errors import SapienceError

LISTEN_S = 3.0  # DDS may take this long to match a new subscriber
TIE_S = 1.0  # of two claims this close in age, neither can be sure that it was first


def digest(text: str) -> str:
    """Return a short name for any text."""
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]


@contextlib.contextmanager
def locked(names: Iterable[str], node: str) -> Iterator[None]:
    """Be this machine's only such node for some ROS names. The locks end with the process."""
    domain = os.environ.get("ROS_DOMAIN_ID", "").lstrip("0")
    with contextlib.ExitStack() as stack:
        for name in names:
            lock = stack.enter_context(socket.socket(socket.AF_UNIX))
            try:
                lock.bind(f"\0sapience-{node}-{digest(domain + name)}")
            except OSError:
                raise SapienceError(f"another run on this machine has {name}; stop it first") from None
        yield


class Claim(BaseModel):
    """What a run announces. An age needs no agreement between the machines' clocks."""

    run: str
    where: str
    age_s: float
    held: bool


class Contest:
    """This run's claim, against those that it hears. The older one stays."""

    def __init__(self, run: str, where: str, now_s: float, listen_s: float) -> None:
        self.run, self.where, self.lost = run, where, False
        self._since_s, self._listen_s = now_s, listen_s

    def held(self, now_s: float) -> bool:
        """Whether this run may command the robot."""
        return not self.lost and now_s >= self._since_s + self._listen_s

    def claim(self, now_s: float) -> Claim:
        """Return what to announce."""
        return Claim(run=self.run, where=self.where, age_s=now_s - self._since_s, held=self.held(now_s))

    def hear(self, other: Claim, now_s: float) -> bool:
        """Take a claim, and return whether it calls for a stop: this run has lost, or both held the robot."""
        if other.run == self.run or self.lost:
            return False
        ours = self.claim(now_s)
        self.lost = other.age_s > ours.age_s - TIE_S if other.held == ours.held else other.held
        return self.lost or other.held
