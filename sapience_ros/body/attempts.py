"""The `attempts` section of the robot file, and the pause between one attempt and the next."""

from __future__ import annotations

import math
from enum import Enum, auto
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field

from sapience_ros.body.formula import Text
from sapience_ros.body.names import Name, Topic
from sapience_ros.brain.jit import Doubles
from sapience_ros.brain.shapes import Strict

MOST_RESETS = 3
QUIET_TICKS = 2  # by then `reflex` has sent its last command, so nothing fights the reset


def _ordered(ends: tuple[float, float]) -> tuple[float, float]:
    if not -1e9 <= ends[0] <= ends[1] <= 1e9:
        raise ValueError("give the lowest value and then the highest, each within 1e9 of 0")
    return ends


Span = Annotated[tuple[float, float], AfterValidator(_ordered)]


class Attempts(Strict):
    """How the next attempt starts. With `reset`, `ready` or `wait_for_person`, the robot pauses first."""

    reset: Topic | None = Field(
        None, description="A `std_srvs/Trigger` or `Empty` service that puts the robot back at a start."
    )
    ready: Text | None = Field(None, description="A formula that must hold, such as `abs(imu.pitch) < 0.1`.")
    wait_for_person: bool = Field(False, description="Start only when `attempt/start` is called.")
    settle_s: float = Field(0.3, ge=0, le=600, description="How long the robot must have been ready.")
    patience_s: float = Field(
        10.0, gt=0, le=3600, description="A reset that has not made it ready by then is tried again."
    )
    target: dict[Name, Span] = Field(
        {}, max_length=64, description="A box to draw each attempt's `target` from: `x: [0.1, 0.3]`, ..."
    )

    def draw(self, random: np.random.Generator) -> Doubles:
        """Return a target."""
        return np.array([random.uniform(*ends) for ends in self.target.values()])


def attempts_random(seed: int, tick: int, *, fresh: bool = False) -> np.random.Generator:
    """Return the random stream of a world. The targets come from the first one that it spawns."""
    return np.random.default_rng([seed, tick, fresh])


class Stage(Enum):
    """Where a pause has got to."""

    OVER = auto()
    RESET_DUE = auto()
    RESETTING = auto()
    SETTLING = auto()


class Pause:
    """Decides when the robot may start. Whoever can reach the reset service asks `wants_reset`.

    It counts ticks and not seconds, so that it is the same in every runtime.
    """

    def __init__(self, settings: Attempts, rate_hz: float) -> None:
        self.settings, self._rate_hz = settings, rate_hz
        self.begin()
        self._needs_person = False  # arming the robot is the word for the first attempt

    @property
    def holds(self) -> bool:
        """Whether the robot must wait."""
        return self.stage != Stage.OVER

    @property
    def wants_reset(self) -> bool:
        """Whether the reset service should be called now."""
        return self.stage == Stage.RESET_DUE and self._ticks >= QUIET_TICKS

    def begin(self) -> None:
        """Pause, since an attempt has ended."""
        self.stage = Stage.RESET_DUE if self.settings.reset else Stage.SETTLING
        self._needs_person = self.settings.wait_for_person
        self._ticks = self._stage_ticks = self._ready_ticks = self._resets = 0
        self._refusal = self._unready = ""

    def reset_sent(self) -> None:
        """Note that the reset service has been called."""
        self.stage, self._stage_ticks, self._resets = Stage.RESETTING, 0, self._resets + 1

    def reset_answered(self, refusal: str = "") -> None:
        """Note the service's answer: nothing if it worked, or else why it did not."""
        if self.stage == Stage.RESETTING:
            self.stage, self._stage_ticks, self._ready_ticks, self._refusal = Stage.SETTLING, 0, 0, refusal

    def start(self) -> str:
        """End the pause on a person's word. Return why not, if it cannot be ended yet."""
        if self.stage == Stage.RESETTING and not self._overdue:
            return f"{self.settings.reset} is still at work"
        self.stage = Stage.OVER
        return ""

    def play_the_helpers(self) -> None:
        """Stand for the reset service and the person, where a simulator or a recording sets up attempts."""
        self._needs_person = False
        if self.stage == Stage.RESET_DUE:
            self.stage = Stage.SETTLING

    def tick(self, unready: str) -> None:
        """Take one tick of the pause, and why the robot is not ready on it, if it is not."""
        self._ticks, self._stage_ticks, self._unready = self._ticks + 1, self._stage_ticks + 1, unready
        if self.stage != Stage.SETTLING:
            return
        self._ready_ticks = 0 if unready or self._refusal else self._ready_ticks + 1
        settled = self._ready_ticks > math.ceil(self.settings.settle_s * self._rate_hz - 1e-9)
        if settled and self._ticks > QUIET_TICKS and not self._needs_person:
            self.stage = Stage.OVER
        elif self._overdue and not self._ready_ticks and 0 < self._resets < MOST_RESETS:
            self.stage = Stage.RESET_DUE

    def cause(self) -> str:
        """Return what the robot is waiting for, unless that is only a moment's settling."""
        reset, lasting = self.settings.reset, self._stage_ticks > self._rate_hz
        if self.stage == Stage.RESET_DUE and lasting:
            return f"{reset} has not been called; it needs a server, and an armed robot"
        if self.stage == Stage.RESETTING and self._overdue:
            return f"{reset} has not answered"
        if self.stage != Stage.SETTLING:
            return ""
        if why := f"{reset} failed: {self._refusal}" if self._refusal else self._unready * lasting:
            return why + f", after {MOST_RESETS} resets" * (self._resets == MOST_RESETS)
        return "it needs a person's word" * self._needs_person

    @property
    def _overdue(self) -> bool:
        return self._stage_ticks > self.settings.patience_s * self._rate_hz
