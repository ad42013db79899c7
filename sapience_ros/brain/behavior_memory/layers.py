"""The layers of behaviour memory, each coarser than the one below and running at half its rate."""

from __future__ import annotations

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.behavior_memory.places import measure, new_places
from sapience_ros.brain.behavior_memory.pursuit import choose_move, downhill, hand_down
from sapience_ros.brain.behavior_memory.routes import (
    MOVES,
    UNKNOWN,
    doubt,
    learn_move,
    learn_place,
    new_routes,
)
from sapience_ros.brain.behavior_memory.search import cheapest
from sapience_ros.brain.behavior_memory.whereabouts import Whereabouts
from sapience_ros.brain.signals import Floats
from sapience_ros.brain.state import Stateful

REACH_MOVES = 16  # of the first layer; twice as many in the next


class Layer(Stateful):
    """One layer, which holds those above it."""

    saved = ("places", "routes", "age", "beyond", "handed", "upper")

    def __init__(self, anatomy: Anatomy, where: Whereabouts, height: int = 0) -> None:
        settings = anatomy.settings.behavior_memory
        self.exact, self.directions = where.exact, where.compass is not None
        outputs = 0 if height else 2 if self.directions else anatomy.sizes.motors
        # Coarser places would merge states that only look alike, unless the inputs are the pose itself.
        capacity = settings.places >> (0 if self.exact or self.directions else min(height, 2))
        self.places = new_places(len(where.gains), capacity)
        self.routes = new_routes(capacity, outputs, REACH_MOVES << height)
        self.age = 0
        self.beyond, self.handed = 0, -1  # the last word from above
        self.upper = Layer(anatomy, where, height + 1) if height + 1 < settings.layers else None
        self.scratch = np.zeros((2, capacity), np.float32)

    @property
    def top(self) -> Layer:
        """The slowest layer."""
        return self.upper.top if self.upper else self

    def restart(self) -> None:
        """Break the trace: the next input does not follow from the last."""
        self.routes.trace[:], self.handed = -1, -1
        if self.upper:
            self.upper.restart()

    def learn(self, values: Floats, gains: Floats, levels: Floats, *, still: bool = False) -> int:
        """Take in the inputs that `levels` led to, and return their place. `still` if none changed."""
        above = self.upper.routes.below if self.upper else self.routes.below[:0]
        place = learn_place(self.places, self.routes, above, values, gains, self.scratch)
        start = self.routes.trace[0]
        if self.exact and len(levels) and start >= 0 and (still or start != place):
            doubt(self.routes, start, place, levels)
        learn_move(self.routes, place, levels, self.exact, self.directions)
        self.age += 1
        if self.upper and self.age % 2:
            above[self.upper.learn(values, gains, levels[:0])] = place
        return place

    def locate(self, values: Floats, gains: Floats) -> int:
        """Return the place nearest to some inputs, or -1 if there is none yet."""
        return measure(self.places, values, gains, self.scratch[0], -1)

    def aim(self, values: Floats, goal: Floats, gains: Floats, ticks: int) -> tuple[int, int]:
        """Return the place that this layer should head for, or -1, and a measure of how far the goal is.

        That is the goal's own place if it is within reach, and otherwise what the layer above hands down.
        """
        used = self.places.used[0]
        if not used:
            return -1, UNKNOWN
        # A place that the body was only carried to leads nowhere, and nothing leads to it.
        isolated = np.where(self.routes.counts[:used].any(axis=1), np.float32(0), np.float32(1e30))
        to_here, to_goal = self.scratch[:, :used]
        measure(self.places, goal, gains, to_goal, -1)
        measure(self.places, values, gains, to_here, -1)
        to_here += isolated
        to_goal += isolated
        here = int(to_here.argmin())
        out_of_reach = self.routes.costs[here, :used] == UNKNOWN
        target = int((to_goal + self.places.radius * out_of_reach).argmin())
        if (cost := int(self.routes.costs[here, target])) < UNKNOWN or not self.upper:
            self.handed = -1
            return (target if cost < UNKNOWN else -1), cost
        if ticks % 2 == 0 or self.handed in (-1, here):
            target, self.beyond = self.upper.aim(values, goal, gains, ticks // 2)
            self.handed = hand_down(self.upper.routes, self.routes, target, here) if target >= 0 else -1
        return self.handed, UNKNOWN + self.beyond

    def further(self) -> Floats:
        """Return how much further each place is from the body than the nearest, as `aim` found them."""
        distances = self.scratch[0, : self.places.used[0]]
        return np.asarray((distances - distances.min(initial=np.inf)) / self.places.radius)

    def move(self, target: int, fatigue: Floats, levels: Floats) -> bool:
        """Write the levels that led to a place from where `aim` found itself, if any did."""
        return target >= 0 and choose_move(self.routes, self.further(), target, fatigue, levels)

    def way(self, target: int, tolls: Floats) -> float | None:
        """Return the direction that led to a place from where `aim` found itself, if any did.

        Once there are tolls, it is that of the cheapest way to the goal itself.
        """
        if not self.places.used[0]:
            return None
        costs, way = np.full(len(tolls), np.inf, np.float32), np.zeros(2, np.float32)
        if tolls.any():
            cheapest(self.routes, tolls, int(self.scratch[1, : self.places.used[0]].argmin()), costs)
        elif target >= 0:
            np.copyto(costs, self.routes.costs[:, target], where=self.routes.costs[:, target] < UNKNOWN)
        found = downhill(self.routes, self.further(), costs, way)
        return float(np.arctan2(way[1], way[0])) if found else None

    def new_fatigue(self) -> Floats:
        """Return a zero for each move."""
        return np.zeros((len(self.places.gaps), MOVES), np.float32)
