"""Linear read-outs of a context: the belief, the history and the cells, as one sparse vector."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.jit import Ints, inlined, kernel
from sapience_ros.brain.signals import Belief, Cells, Floats, History
from sapience_ros.brain.state import Stateful

# Parents and memories tell places apart so sharply that at full strength they overfit.
PARENT_GAIN, MEMORY_GAIN = 0.1, 0.05
COLUMNS = 8  # a stored table has a multiple of so many
PAIRS = 4099  # rows for each cell's pairs, which are hashed

Sparse = tuple[Floats, Floats]  # a signal's slots and weights


class Context(NamedTuple):
    """A sparse vector: the rows of a read-out that are active, and how strongly."""

    rows: Ints
    weights: Floats


@inlined
def read(matrix: Floats, rows: Ints, weights: Floats, out: Floats) -> None:
    """Write xᵀW into `out`. `matrix` is W flattened."""
    out[:] = 0
    for entry in range(len(rows)):
        for column in range(len(out)):
            out[column] += weights[entry] * matrix[rows[entry] * len(out) + column]


@inlined
def nudge(matrix: Floats, rows: Ints, weights: Floats, change: Floats) -> None:
    """Apply ΔW = x changeᵀ / ‖x‖², which moves this context's read-out by just `change`."""
    energy = np.float32(1e-3)
    for entry in range(len(rows)):
        energy += weights[entry] * weights[entry]
    for entry in range(len(rows)):
        for column in range(len(change)):
            matrix[rows[entry] * len(change) + column] += weights[entry] / energy * change[column]


@inlined
def _append(context: Context, origin: Context, at: int, slots: Floats, weights: Floats) -> int:
    for entry in range(slots.size):
        context.rows[at + entry] = origin.rows[at + entry] + np.int32(slots.flat[entry])
        context.weights[at + entry] = origin.weights[at + entry] * weights.flat[entry]
    return at + slots.size


@kernel
def _fill(context: Context, origin: Context, root: int, belief: Sparse, taps: Sparse, cells: Sparse) -> None:
    """Write the parts end to end. `origin` has each entry's first row, and its gain."""
    at = _append(context, origin, 0, *belief)
    at = _append(context, origin, at, *taps)
    at = _append(context, origin, at, *cells)
    held, shown = cells
    best = int(belief[0][-held.shape[1]]) % root
    for cell in range(len(held)):
        context.rows[at + cell] = origin.rows[at + cell] + (int(held[cell, 0]) + 131 * best) % PAIRS
        context.weights[at + cell] = origin.weights[at + cell] * (shown[cell, 0] > 0)


class Contexts:
    """Lays signals out as contexts.

    There is a row for each slot; then for the root's slots in each tap and cell; then for each cell's best
    kernel paired with the root's, since a single layer cannot combine them.
    """

    def __init__(self, anatomy: Anatomy) -> None:
        sizes = anatomy.sizes
        memories = sizes.taps + sizes.cells
        self.sizes, first_pair = sizes, anatomy.slots + memories * sizes.root
        self.rows = first_pair + sizes.cells * PAIRS
        self.width = sizes.code + memories * sizes.active + sizes.cells
        memory_starts = anatomy.slots + sizes.root * np.arange(memories)
        starts = np.append(np.zeros(anatomy.nodes), memory_starts)
        pair_starts = first_pair + PAIRS * np.arange(sizes.cells)
        first_rows = np.concatenate([starts.repeat(sizes.active), pair_starts]).astype(np.int32)
        gains = np.full(anatomy.nodes + memories, MEMORY_GAIN, np.float32)
        gains[: anatomy.nodes] = PARENT_GAIN
        gains[: anatomy.tree.leaves] = 1
        self.gains = np.concatenate([gains.repeat(sizes.active), [1] * sizes.cells], dtype=np.float32)
        self._origin = Context(first_rows, self.gains)

    def blank(self) -> Context:
        """Return a context in which nothing is active."""
        return Context(np.zeros(self.width, np.int32), np.zeros(self.width, np.float32))

    def fill(self, context: Context, belief: Belief, history: History, cells: Cells) -> None:
        """Overwrite a context with one tick's signals."""
        _fill(
            context,
            self._origin,
            self.sizes.root,
            (belief.slots, belief.weights),
            (history.slots, history.weights),
            (cells.slots, cells.weights),
        )


@kernel
def _adopt(
    table: Floats,
    known: Floats,
    root: int,
    memories: int,
    slots: Floats,
    weights: Floats,
    births: Floats,
    origins: Floats,
) -> bool:
    found = False
    for entry in range(len(slots)):
        slot = np.uint32(slots[entry])
        if known[slot] != births[entry] and weights[entry] > 0:
            known[slot], origin, found = births[entry], int(origins[entry]), True
            for column in range(table.shape[1]):
                table[slot, column] = table[origin, column] if origin >= 0 else 0
            if slot >= len(known) - root:
                for row in range(slot + root, min(len(known) + memories * root, len(table)), root):
                    table[row] = 0
    return found


class Readout(Stateful):
    """A single layer of weights from a context to some outputs."""

    saved = ("table", "births")

    def __init__(self, anatomy: Anatomy, rows: int, outputs: int) -> None:
        self.columns = -(-outputs // COLUMNS) * COLUMNS
        self.table = np.zeros((rows, self.columns), np.float32)
        self.matrix = self.table.reshape(-1)
        self.births = np.zeros(anatomy.slots, np.float32)
        self._root, self._memories = anatomy.sizes.root, anatomy.sizes.taps + anatomy.sizes.cells

    def adopt(self, belief: Belief) -> bool:
        """Start each new kernel's weights from its origin's. Return if any was new.

        Every belief carries its kernels' birth stamps, so a lost message only delays this.
        """
        return _adopt(
            self.table,
            self.births,
            self._root,
            self._memories,
            belief.slots,
            belief.weights,
            belief.births,
            belief.origins,
        )

    def read(self, context: Context) -> Floats:
        """Return the outputs in a context."""
        out = np.empty(self.columns, np.float32)
        read(self.matrix, context.rows, context.weights, out)
        return out

    def nudge(self, context: Context, change: Floats) -> None:
        """Move the outputs in a context by `change`."""
        nudge(self.matrix, context.rows, context.weights, change)
