"""Getting round a route that does not work, as when two places that look alike seem to make a shortcut.

Each place charges a toll, which grows while the body is near it. The cheapest way to the goal is worked out
anew on every tick, so a way that keeps failing soon costs more than the next best (after Korf, 1990).
"""

from __future__ import annotations

import numpy as np

from sapience_ros.brain.behavior_memory.routes import MOVES, Routes, move_cost
from sapience_ros.brain.jit import kernel
from sapience_ros.brain.signals import Floats

TOLL_PER_S, FRESH_S = 20.0, 1.0
TOLL_REACH = 2.0  # in squared radii


def charge(tolls: Floats, further: Floats, seconds: float) -> bool:
    """Raise the tolls for some time spent, and return whether the nearest place had hardly any.

    `further` is how much further each place is than the nearest.
    """
    fresh = bool(tolls[: len(further)][further == 0].sum() < TOLL_PER_S * FRESH_S)
    tolls[: len(further)] += np.float32(TOLL_PER_S * seconds) * np.exp(further / np.float32(-TOLL_REACH))
    return fresh


@kernel
def cheapest(routes: Routes, tolls: Floats, goal: int, costs: Floats) -> None:
    """Write the cost from each place to the goal, with its tolls, or infinity. This is Bellman and Ford's."""
    costs[:] = np.inf
    costs[goal], changed = 0, True
    while changed:
        changed = False
        for place in range(len(costs)):
            for move in range(MOVES):
                count = routes.counts[place, move]
                if count > 0:
                    total = np.float32(costs[routes.nexts[place, move]] + move_cost(count) + tolls[place])
                    if total < costs[place]:
                        costs[place], changed = total, True
