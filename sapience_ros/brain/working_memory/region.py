"""Working memory: cells with gates (the prefrontal cortex)."""

from __future__ import annotations

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.learning.gating import CELL_WIDTH, DEEPEST, Gating, contents, happens
from sapience_ros.brain.region import Region
from sapience_ros.brain.signals import Belief, Cells, Floats, Gate, Lessons, Observation, Trend


class WorkingMemory(Region):
    """Holds a little of the past until it is overwritten or the episode ends.

    The stripes of a cell fill themselves, by the rule that the serial decision maker has found. A choice may
    also write the root's belief into a cell, as in the paper.
    """

    saved = ("slots", "weights", "gating", "takes", "seen")

    def __init__(self, anatomy: Anatomy) -> None:
        super().__init__(anatomy)
        sizes = self.sizes
        self.slots = np.zeros((sizes.cells, sizes.active), np.float32)
        self.weights = np.zeros_like(self.slots)
        self.gating = np.zeros(sizes.gating, np.float32)
        self.takes = np.zeros((DEEPEST, sizes.held), np.float32)  # newest first
        self.seen = np.full(1 + sizes.features, -1, np.float32)  # last tick's age and features

    def hold(self, observation: Observation, belief: Belief, trend: Trend, lessons: Lessons) -> Cells:
        """Apply the gates to last tick's step and `belief`, and show the cells that are not hidden."""
        if lessons.given:
            self.gating[:] = lessons.gating
        cells = Cells(self.sizes, gating=self.gating)
        self._apply_choice(observation, belief, cells)
        if observation.gap:
            self.takes[:], self.seen[0] = 0, -1
        elif self.gating.any():
            self._apply_rule(np.concatenate([self.seen, trend.action])[None], cells)
        self.seen[0] += 1
        self.seen[1:] = self.anatomy.states.featurise(observation.sensors)
        if observation.ends_episode:
            self.weights[:] = 0
        return cells

    def _apply_choice(self, observation: Observation, belief: Belief, cells: Cells) -> None:
        """Write, read or hide each cell. A belief shows as its best kernel, one-hot."""
        active = self.sizes.active
        sound = not (observation.gap or observation.stale or belief.stale or belief.blank)
        for cell, gate in enumerate(map(round, observation.gates.tolist())):
            if gate == Gate.WRITE and sound:
                self.slots[cell] = (belief.slots[-active:] - self.anatomy.tree.first_slot[-2]).clip(0)
                self.weights[cell] = belief.weights[-active:]
                cells.written += 1
            if gate != Gate.HIDE and self.weights[cell, 0]:
                cells.weights[cell] = self.weights[cell]
                cells.contents[cell * CELL_WIDTH + int(self.slots[cell, 0]) % CELL_WIDTH] = 1
                cells.shown += sum(self.weights[cell].tolist())
        cells.slots = self.slots

    def _apply_rule(self, step: Floats, cells: Cells) -> None:
        gating = Gating(self.gating)
        for place, (events, depth, columns) in gating.stripes().items():
            registers = gating.registers(place)
            if len(fired := happens(events, step)):
                self.takes[1:, registers] = self.takes[:-1, registers]
                self.takes[:1, registers] = contents(fired, columns, step)
                cells.written += 1
            cells.contents[registers] = self.takes[depth, registers]
            cells.shown += bool(self.takes[depth, registers].any())
