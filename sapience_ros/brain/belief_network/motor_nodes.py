"""The motor nodes of the belief network, which turn a choice into a continuous command."""

from __future__ import annotations

import math

from sapience_ros.brain.jit import Longs, kernel
from sapience_ros.brain.signals import Floats

SPACING = 0.125
REACH = 12
CHOICE_WIDTH = 0.1
INERTIA_WIDTH = 0.15
INERTIA = 2.0


@kernel
def motor_levels(options: Longs, chosen: Floats, before: Floats, levels: Floats) -> None:
    """Write each motor's posterior mean into `levels`.

    A node's kernels are spread evenly over the levels and a little beyond. The choice is virtual
    evidence, a bump around the chosen level. The prior is flat but for a bump around the level
    `before`. So jitter is smoothed and a real change of mind is not delayed. A motor with options, or
    one at a limit, does just what was chosen.
    """
    for motor in range(len(levels)):
        levels[motor] = chosen[motor]
        if options[motor] == 0 and abs(chosen[motor]) < 1:
            total = moment = 0.0
            for index in range(-REACH, REACH + 1):
                centre = index * SPACING
                evidence = math.exp(-0.5 * ((centre - chosen[motor]) / CHOICE_WIDTH) ** 2)
                prior = 1 + INERTIA * math.exp(-0.5 * ((centre - before[motor]) / INERTIA_WIDTH) ** 2)
                total += evidence * prior
                moment += evidence * prior * centre
            levels[motor] = min(max(moment / total, -1.0), 1.0)
