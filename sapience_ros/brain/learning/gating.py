"""The rule by which working memory fills its cells.

A **step** is a row of numbers: the ticks since the episode began, the features, and the action that followed.
An **event** is one of those numbers lying in a band. A **stripe** is a part of a cell with a gate of its own:
on each of its events it takes in some of the step's numbers, and it shows the latest or an earlier take.

The rule reads nothing but steps, so what a new rule would have held can be worked out for the whole replay.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sapience_ros.brain.jit import Longs
from sapience_ros.brain.signals import Floats

CELL_WIDTH, CELL_STRIPES = 24, 4
MOST_EVENTS, DEEPEST = 12, 8  # of a stripe
AGE = 0  # the column
STRIPE_FLOATS = 1 + 3 * MOST_EVENTS
CELL_FLOATS = CELL_STRIPES * STRIPE_FLOATS + 2 * CELL_WIDTH
NOTHING = -1


class Event(NamedTuple):
    """A column's number lies strictly between two others."""

    column: int
    low: float
    high: float


class Stripe(NamedTuple):
    """Shows some columns of the step at which one of its events last happened, or `depth` times before."""

    events: tuple[Event, ...]
    depth: int = 0
    columns: tuple[int, ...] = ()


class Gating:
    """Views of a rule as it travels, one flat array. All zeros holds nothing."""

    def __init__(self, values: Floats) -> None:
        self.values, registers = values, len(values) // CELL_FLOATS * CELL_WIDTH
        # For each of the cells' numbers: its stripe, counted from 1, and its column.
        self.owners, self.columns, rest = np.split(values, [registers, 2 * registers])
        table = rest.reshape(-1, STRIPE_FLOATS)
        self.depths, self.bands = table[:, 0], table[:, 1:].reshape(-1, MOST_EVENTS, 3)

    def stripes(self) -> dict[int, Stripe]:
        """Return the stripes in use, by their places."""
        return {
            place: Stripe(
                tuple(Event(int(column), low, high) for column, low, high in bands.tolist() if low < high),
                int(self.depths[place]) % DEEPEST,
                tuple(map(int, self.columns[owned])),
            )
            for place, bands in enumerate(self.bands)
            if (owned := self.owners == place + 1).any()
        }

    def registers(self, place: int) -> Longs:
        """Return where in the cells a stripe shows its columns."""
        return np.flatnonzero(self.owners == place + 1)

    def put(self, place: int, stripe: Stripe) -> None:
        """Set a stripe, with as many of its columns as there is room for. Those that it had stay put."""
        freed = (self.owners == place + 1) & ~np.isin(self.columns, stripe.columns)
        self.owners[freed] = self.columns[freed] = 0
        new = [column for column in stripe.columns if column not in self.columns[self.registers(place)]]
        free = np.flatnonzero(self.owners == 0)[: len(new)]
        self.owners[free], self.columns[free] = place + 1, new[: len(free)]
        self.depths[place], self.bands[place] = stripe.depth, 0
        self.bands[place, : len(stripe.events)] = np.reshape(stripe.events[:MOST_EVENTS], (-1, 3))


def happens(events: Sequence[Event], steps: Floats) -> Longs:
    """Return the steps at which any of some events happens."""
    fired = np.zeros(len(steps), np.bool_)
    for column, low, high in events:
        values = steps[:, column % steps.shape[1]]
        fired |= (low < values) & (values < high)
    return np.flatnonzero(fired)


def held_at(times: Longs, fired: Longs, depth: int, steps: Floats) -> Longs:
    """Return the step shown at some times, or `NOTHING`, by a gate that opened at the `fired` ones."""
    held = np.append(NOTHING, fired)[(np.searchsorted(fired, times) - depth).clip(0)]
    return np.where(held >= times - steps[times, AGE], held, NOTHING)


def contents(held: Longs, columns: Sequence[int], steps: Floats) -> Floats:
    """Return some columns of the steps that are held. Nothing, and an unknown number, are 0."""
    values = steps[held[..., None], np.array(columns, np.int64) % steps.shape[1]]
    return np.where((held == NOTHING)[..., None] | np.isnan(values), np.float32(0), values)
