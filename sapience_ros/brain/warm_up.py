"""Compiling the kernels ahead of the first tick."""

from __future__ import annotations

import math
import sys
import threading

from sapience_ros.brain.brain import Brain
from sapience_ros.brain.settings import Settings
from sapience_ros.brain.shapes import BodyShape, SensorShape

TICKS = 24
NOTICE_S = 3.0
NOTICE = "Compiling the numba kernels. This takes about half a minute, the first time only."


def warm_up() -> None:
    """Run a tiny brain through every kernel, so that each is compiled or loaded from numba's cache."""
    notice = threading.Timer(NOTICE_S, print, [NOTICE], {"file": sys.stderr})
    notice.daemon = True
    notice.start()
    settings = Settings.model_validate(
        {
            "belief_network": {"trusted_error": 1, "capacity": 0.1},
            "serial_decision": {"replay_ticks": 100},
        }
    )
    brain = Brain(BodyShape(sensors=(SensorShape(shape=(2,)),), motors=(0,)), settings)
    for tick in range(TICKS):
        brain.learning = tick < TICKS - 1
        brain.step([math.sin(tick / 9), math.cos(tick / 9)], math.sin(tick), terminated=tick == TICKS // 2)
    notice.cancel()
