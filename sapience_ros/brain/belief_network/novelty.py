"""How new the states in the replay are, by how much the robot has been near them.

In each leaf of the tree, the kernels j and their visits give a density around each kernel k:

    density[k] = Σ_j visits[j] exp(-‖centre[k] - centre[j]‖² / radius²)        novelty = -mean log density

A kernel's own visits would not do. Kernels crowd where the robot began, and each of those gets few.
"""

from __future__ import annotations

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.belief_network.kernels import Code
from sapience_ros.brain.belief_network.passes import Encoder
from sapience_ros.brain.jit import Longs
from sapience_ros.brain.signals import Floats
from sapience_ros.brain.state import Stateful

WATCHED_LEAVES = 16
REFRESHED_KERNELS = 256  # the most on one turn


class Novelty(Stateful):
    """Keeps, for each row of the replay, the kernel that was best in some of the leaves."""

    saved = ("slots", "gains", "rarity", "turns")

    def __init__(self, anatomy: Anatomy, encoder: Encoder) -> None:
        self.encoder, leaves = encoder, anatomy.tree.leaves
        self.leaves = np.linspace(leaves - 1, 0, min(leaves, WATCHED_LEAVES)).astype(np.int64)
        self.slots = np.zeros((anatomy.replay_ticks, len(self.leaves)), np.int32)
        self.gains = np.zeros(anatomy.replay_ticks, np.float32)
        self.rarity = np.full(anatomy.slots, np.nan, np.float32)  # -log density, once it has been measured
        self.turns = 0

    def note(self, row: int, code: Code, information_gain: float) -> None:
        """Remember where a row's state lay."""
        self.slots[row], self.gains[row] = code.slots[self.leaves, 0], information_gain

    def refresh(self) -> None:
        """Measure the densities in the leaf whose turn it is."""
        tree, kernels = self.encoder.tree, self.encoder.kernels
        rounds, turn = divmod(self.turns, len(self.leaves))
        leaf, self.turns = self.leaves[turn], self.turns + 1
        first, used = tree.first_slot[leaf], int(kernels.used[leaf])
        inputs = tree.inputs[tree.first_input[leaf] : tree.first_input[leaf + 1]]
        centres = kernels.centres[tree.first_centre[leaf] : tree.first_centre[leaf + 1]].reshape(
            len(inputs), -1
        )
        offsets = (centres[:, :used].T - self.encoder.means[inputs]) * self.encoder.gains[inputs]
        places, stride = (offsets / tree.radius[leaf]).clip(-1e3, 1e3), 1 + used // REFRESHED_KERNELS
        picked, squares = np.arange(rounds % stride, used, stride), np.square(places).sum(axis=1)
        distances = (squares[picked, None] + squares - 2 * places[picked] @ places.T).clip(0, 20)
        self.rarity[first + picked] = -np.log1p(np.exp(-distances) @ kernels.visits[first : first + used])

    def __call__(self, rows: Longs) -> Floats:
        """Return some rows' novelty or, if nothing fades, their information gain. NaN is not known yet."""
        if not self.encoder.fading:
            return self.gains[rows]
        return np.asarray(self.rarity[self.slots[rows]] @ self.encoder.interest[self.leaves])
