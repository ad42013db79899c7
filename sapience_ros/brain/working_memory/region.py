"""Working memory: cells that choices write and read (the prefrontal cortex)."""

from __future__ import annotations

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.region import Region
from sapience_ros.brain.signals import Belief, Cells, Gate, Observation


class WorkingMemory(Region):
    """Each cell holds a past belief of the root, until it is overwritten or the episode ends."""

    saved = ("slots", "weights")

    def __init__(self, anatomy: Anatomy) -> None:
        super().__init__(anatomy)
        self.slots = np.zeros((self.sizes.cells, self.sizes.active), np.float32)
        self.weights = np.zeros_like(self.slots)

    def hold(self, observation: Observation, belief: Belief) -> Cells:
        """Apply the gates that were executed on last tick's belief, and show the cells not hidden."""
        cells, active = Cells(self.sizes), self.sizes.active
        sound = not (observation.gap or observation.stale or belief.stale or belief.blank)
        for cell, gate in enumerate(map(round, observation.gates.tolist())):
            if gate == Gate.WRITE and sound:
                self.slots[cell] = (belief.slots[-active:] - self.anatomy.tree.first_slot[-2]).clip(0)
                self.weights[cell] = belief.weights[-active:]
                cells.written += 1
            if gate != Gate.HIDE:
                cells.weights[cell] = self.weights[cell]
                cells.shown += sum(self.weights[cell].tolist())
        cells.slots = self.slots
        if observation.ends_episode:
            self.weights[:] = 0
        return cells
