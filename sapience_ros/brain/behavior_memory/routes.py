"""What one layer of behaviour memory knows: which move led from one place to a later one, and how soon.

Each place keeps the few places that came next, with the levels that led there. `costs[s, g]` pairs it with
every later place within reach. On a move s → s', each place of a short trace, newest first, inherits

    costs[s, g] = min over its moves to n of (the move's cost + costs[n, g])

A move costs more the less often it has been seen, so a fluke or a look-alike place is not relied on.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sapience_ros.brain.behavior_memory.places import Places, closest_pair, measure, settle
from sapience_ros.brain.jit import Ints, kernel
from sapience_ros.brain.signals import Floats

MOVES, TRACE = 8, 8
MOVE_COST = 3
UNKNOWN = 240
FADE, FORGOTTEN, FAMILIAR = 0.7, 0.5, 8


class Routes(NamedTuple):
    """The pairs of one layer."""

    nexts: Ints  # (places, MOVES)
    counts: Floats  # (places, MOVES): 0 for an unused move
    levels: Floats  # (places, MOVES, motors)
    costs: NDArray[np.uint8]  # (places, places)
    trace: Ints  # the latest places, newest first, or -1
    reach: NDArray[np.uint8]  # one number: the highest cost that it keeps
    below: Ints  # per place: the place of the layer below when it was last seen


def new_routes(capacity: int, motors: int, moves: int) -> Routes:
    """Return a layer that knows no route, and will keep those of up to so many `moves`."""
    return Routes(
        nexts=np.zeros((capacity, MOVES), np.int32),
        counts=np.zeros((capacity, MOVES), np.float32),
        levels=np.zeros((capacity, MOVES, motors), np.float32),
        costs=np.full((capacity, capacity), UNKNOWN, np.uint8),
        trace=np.full(TRACE, -1, np.int32),
        reach=np.full(1, min(moves * MOVE_COST, UNKNOWN - 1), np.uint8),
        below=np.zeros(capacity, np.int32),
    )


@kernel
def move_cost(count: float) -> int:
    """Return the cost of a move that has been seen so many times."""
    return MOVE_COST + int(2 / count)


@kernel
def _add_move(routes: Routes, start: int, end: int, levels: Floats, count: float, exact: bool) -> None:
    """Count a move. With `exact`, levels are options, which cannot be averaged."""
    counts, chosen = routes.counts[start], 0
    for move in range(MOVES):
        if counts[move] > 0 and routes.nexts[start, move] == end:
            chosen = move
            break
        if counts[move] < counts[chosen]:
            chosen = move
    known = counts[chosen] if routes.nexts[start, chosen] == end else 0.0
    routes.nexts[start, chosen], counts[chosen] = end, min(known + count, FAMILIAR)
    share = 1.0 if exact else count / (known + count)
    for motor in range(len(levels)):
        routes.levels[start, chosen, motor] += share * (levels[motor] - routes.levels[start, chosen, motor])


@kernel
def doubt(routes: Routes, start: int, end: int, levels: Floats) -> None:
    """Weaken the moves that the very same levels were known for, since they have led to `end`."""
    for move in range(MOVES):
        same = routes.nexts[start, move] != end
        for motor in range(len(levels)):
            same &= abs(routes.levels[start, move, motor] - levels[motor]) < 1e-4
        if same:
            faded = FADE * routes.counts[start, move]
            routes.counts[start, move] = faded if faded > FORGOTTEN else 0


@kernel
def _inherit(routes: Routes, place: int) -> None:
    row, reach = routes.costs[place], routes.reach[0]
    row[:] = UNKNOWN
    for move in range(MOVES):
        if routes.counts[place, move] > 0:
            cost, later = move_cost(routes.counts[place, move]), routes.costs[routes.nexts[place, move]]
            for goal in range(len(row)):
                total = np.uint8(later[goal] + cost)
                row[goal] = min(row[goal], total if total <= reach else np.uint8(UNKNOWN))
    row[place] = 0


@kernel
def _merge(routes: Routes, gone: int, heir: int) -> None:
    """Hand all that is known of a place to its neighbour."""
    for move in range(MOVES):
        if routes.counts[gone, move] > 0 and routes.nexts[gone, move] != heir:
            levels, count = routes.levels[gone, move], routes.counts[gone, move]
            _add_move(routes, heir, routes.nexts[gone, move], levels, count, True)
    routes.counts[gone] = 0
    for place in range(len(routes.costs)):
        routes.costs[place, heir] = min(routes.costs[place, heir], routes.costs[place, gone])
        routes.costs[place, gone] = UNKNOWN
        for move in range(MOVES):
            if routes.nexts[place, move] == gone:
                routes.nexts[place, move] = heir
                routes.counts[place, move] *= place != heir
    _inherit(routes, heir)
    for age in range(TRACE):
        if routes.trace[age] == gone:
            routes.trace[age] = heir


@kernel
def learn_place(
    places: Places, routes: Routes, above: Ints, values: Floats, gains: Floats, scratch: Floats
) -> int:
    """Return the place of `values`, a new one if none covers them. `above` is the next layer's `below`."""
    distances = scratch[0]
    place = measure(places, values, gains, distances, -1)
    if place < 0 or distances[place] > places.radius[0]:
        place = places.used[0]
        if place == len(places.gaps):
            place, heir = closest_pair(places, gains, scratch[1])
            _merge(routes, place, heir)
            places.visits[heir] += places.visits[place]
            for upper in range(len(above)):
                if above[upper] == place:
                    above[upper] = heir
        settle(places, place, values, distances)
        _inherit(routes, place)
    places.visits[place] += 1
    return place


@kernel
def learn_move(routes: Routes, place: int, levels: Floats, exact: bool, both_ways: bool) -> None:
    """Pair the places of the trace with the one that `levels` have now led to.

    With `both_ways` they are a direction, and its opposite leads back.
    """
    start = routes.trace[0]
    if start == place:
        return
    if start >= 0:
        _add_move(routes, start, place, levels, 1.0, exact)
        if both_ways:
            levels *= np.float32(-1)
            _add_move(routes, place, start, levels, 1.0, exact)
            levels *= np.float32(-1)
        for earlier in range(len(routes.costs)):
            total = routes.costs[earlier, start] + move_cost(1.0)
            if total <= min(routes.reach[0], routes.costs[earlier, place]):
                routes.costs[earlier, place] = total
    for age in range(TRACE):
        routes.trace[age], place = place, routes.trace[age]
        if routes.trace[age] >= 0:
            _inherit(routes, routes.trace[age])
