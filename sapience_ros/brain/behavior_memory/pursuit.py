"""Acting on behaviour memory: the goal takes the later place's part in each layer's pairs."""

from __future__ import annotations

import math

import numpy as np

from sapience_ros.brain.behavior_memory.routes import MOVE_COST, MOVES, UNKNOWN, Routes, move_cost
from sapience_ros.brain.jit import kernel
from sapience_ros.brain.signals import Floats

NEIGHBOURHOOD = 2.0  # in squared radii
FATIGUE = 1.0
EFFECT_RATE = 0.2
APPROACH_TICKS = 2


@kernel
def hand_down(upper: Routes, lower: Routes, goal: int, here: int) -> int:
    """Return the lower layer's goal: the place within its reach that is furthest on the way, or -1."""
    best, least = -1, np.inf
    for place in range(len(upper.below)):
        target = upper.below[place]
        if upper.costs[place, goal] < UNKNOWN and 0 < lower.costs[here, target] < UNKNOWN:
            cost = 2 * upper.costs[place, goal] + 0.5 * lower.costs[here, target]
            if cost < least:
                best, least = target, cost
    return best


@kernel
def choose_move(routes: Routes, further: Floats, goal: int, fatigue: Floats, levels: Floats) -> bool:
    """Write the levels of the move, from a place near here, that led to the goal soonest, if any did.

    A move tires as it is used, so one that does not work gives way to the next best.
    """
    best, least = -1, np.inf
    for place in range(len(further)):
        for move in range(MOVES if further[place] < NEIGHBOURHOOD else 0):
            count, onward = routes.counts[place, move], routes.costs[routes.nexts[place, move], goal]
            if count > 0 and onward < UNKNOWN:
                cost = move_cost(count) + onward + fatigue[place, move] + 2 * MOVE_COST * further[place]
                if cost < least:
                    best, least = place * MOVES + move, cost
    if best >= 0:
        fatigue[best // MOVES, best % MOVES] += FATIGUE
        for motor in range(len(levels)):
            levels[motor] = routes.levels[best // MOVES, best % MOVES, motor]
    return best >= 0


@kernel
def downhill(routes: Routes, further: Floats, costs: Floats, way: Floats) -> bool:
    """Write the direction in which the moves from places near here led to lower `costs`, if any did."""
    found = False
    way[:] = 0
    for place in range(len(further)):
        for move in range(MOVES if further[place] < 4 * NEIGHBOURHOOD and costs[place] < np.inf else 0):
            gain = costs[place] - costs[routes.nexts[place, move]]
            weight = routes.counts[place, move] * math.exp(-further[place] / NEIGHBOURHOOD)
            found |= bool(weight > 0 and gain > 0)
            for axis in range(len(way)):
                way[axis] += weight * min(max(gain, -MOVE_COST), MOVE_COST) * routes.levels[place, move, axis]
    return found


@kernel
def learn_effects(effects: Floats, levels: Floats, change: Floats) -> None:
    """Move a place's linear map from levels to the inputs' change by the delta rule. Row 0 is the drift."""
    energy = 1.0
    for level in levels:
        energy += level * level
    for index in range(len(change)):
        error = change[index] - effects[0, index]
        for motor in range(len(levels)):
            error -= levels[motor] * effects[1 + motor, index]
        effects[0, index] += EFFECT_RATE * error / energy
        for motor in range(len(levels)):
            effects[1 + motor, index] += EFFECT_RATE * error / energy * levels[motor]


@kernel
def approach(effects: Floats, offset: Floats, gains: Floats, levels: Floats) -> None:
    """Write the levels that close the last `offset` to a goal, which is finer than a place."""
    for motor in range(len(levels)):
        along, strength = 0.0, 1e-30
        for index in range(len(offset)):
            effect = effects[1 + motor, index] * gains[index]
            along += effect * gains[index] * (offset[index] / APPROACH_TICKS - effects[0, index])
            strength += effect * effect
        levels[motor] = min(max(along / strength, -1.0), 1.0)
