"""Who drives: the one priority rule of both runtimes."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from sapience_ros.brain.signals import Executed, MotorCommand, Observation, Sizes, Source

PRIORITY = Source.TELEOP, Source.GOAL, Source.HABIT, Source.DELIBERATE
HALT = -1  # a bid's `active`, to hold the robot still


def usable(bid: MotorCommand) -> bool:
    """Whether a bid is a command, and one that may be carried out."""
    return bool(bid.active) and all(map(math.isfinite, bid.data.tolist()))


def arbitrate(sizes: Sizes, bids: Mapping[Source, MotorCommand]) -> Executed:
    """Return the usable bid of the highest priority, or a stop if there is none."""
    for source in PRIORITY:
        if (bid := bids.get(source)) and usable(bid):
            if bid.active == HALT:
                break
            levels = np.minimum(np.maximum(bid.levels, -1), 1)
            return Executed(sizes, source=source, levels=levels, physical=levels, gates=bid.gates)
    return Executed(sizes, source=Source.STOP)


def report(executed: Executed, observation: Observation) -> None:
    """Write what was executed into the next tick's observation."""
    observation.source = executed.source
    observation.levels = executed.levels
    observation.physical = executed.physical
    observation.gates = executed.gates
