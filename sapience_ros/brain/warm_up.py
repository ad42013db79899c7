"""Compiling the kernels ahead of the first tick."""

from __future__ import annotations

import math
import sys
from typing import Any

from numba.core import event

from sapience_ros.brain.brain import Brain
from sapience_ros.brain.settings import Settings
from sapience_ros.brain.shapes import BodyShape, SensorShape

TICKS = 24
NOTICE = "Compiling the numba kernels. This takes about half a minute, the first time only."


class _Notice(event.Listener):  # type: ignore[misc]
    """Speaks up the first time that a kernel is not in the cache."""

    said = False

    def on_start(self, _: Any) -> None:
        if not self.said:
            self.said = True
            print(NOTICE, file=sys.stderr)

    def on_end(self, _: Any) -> None:
        pass


def warm_up() -> None:
    """Run a tiny brain through every kernel, so that each is compiled or loaded from numba's cache."""
    settings = Settings.model_validate(
        {"belief_network": {"trusted_error": 1, "capacity": 0.1}, "serial_decision": {"replay_ticks": 100}}
    )
    brain = Brain(BodyShape(sensors=(SensorShape(shape=(2,)),), motors=(0,)), settings)
    with event.install_listener("numba:compile", _Notice()):
        for tick in range(TICKS):
            brain.learning = tick < TICKS - 1
            brain.step(
                [math.sin(tick / 9), math.cos(tick / 9)], math.sin(tick), terminated=tick == TICKS // 2
            )
