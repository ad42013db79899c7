"""Compiling the kernels ahead of the first tick."""

from __future__ import annotations

import math
import sys
from typing import Any

from numba.core import event

from sapience_ros.brain.behavior_memory import BehaviorMemory
from sapience_ros.brain.behavior_memory.pursuit import approach, hand_down
from sapience_ros.brain.brain import Brain
from sapience_ros.brain.settings import Settings
from sapience_ros.brain.shapes import BodyShape, SensorShape

TICKS = 40
NOTICE = "Compiling the numba kernels. This takes about a minute, the first time only."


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
    """Run tiny brains through every kernel, so that each is compiled or loaded from numba's cache."""
    settings = Settings.model_validate(
        {
            "belief_network": {"capacity": 0.1, "delay_s": 0.1},
            "behavior_memory": {"places": 64, "layers": 2},
        }
    )
    with event.install_listener("numba:compile", _Notice()):
        for options, profile in ((0, "default"), (3, "paper")):
            shape = BodyShape(sensors=(SensorShape(shape=(2,)),), motors=(options,))
            _exercise(Brain(shape, settings.changed({"profile": profile})))


def _exercise(brain: Brain) -> None:
    def place(tick: int) -> list[float]:
        return [math.sin(tick / 9), math.cos(tick / 9)]

    for tick in range(TICKS):
        brain.step(place(tick), math.sin(tick), terminated=tick == TICKS - 1)
    recall = brain.regions["behavior_memory"]
    assert isinstance(recall, BehaviorMemory)
    layer, where = recall.layer, recall.whereabouts
    layer.way(0, recall.tolls + 1)
    layer.move(0, recall.fatigue, recall.levels)
    hand_down(layer.routes, layer.routes, 0, 0)
    approach(recall.effects[0], where.values, where.gains, recall.levels)
    brain.learning = False
    brain.step(place(0))
