"""Linear read-outs of a context: the belief, the history and the cells, as one sparse vector."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.jit import Ints, inlined, kernel
from sapience_ros.brain.lanes import LANES, load_whole, spread, store_whole
from sapience_ros.brain.signals import Belief, Cells, Floats, Foresight, History, Trend
from sapience_ros.brain.state import Stateful

# Parents and memories tell places apart so sharply that at full strength they overfit.
PARENT_GAIN, MEMORY_GAIN = 0.1, 0.05
TREND_GAIN = 2.0
CACHED_ROWS = 128  # so many stay in the first cache while each of their columns is changed
PAIRS = 4099  # rows for each cell's pairs, which are hashed


class Context(NamedTuple):
    """A sparse vector: the rows of a read-out that are active, and how strongly."""

    rows: Ints
    weights: Floats


@inlined
def read(matrix: Floats, rows: Ints, weights: Floats, out: Floats) -> None:
    """Write xᵀW into `out`. `matrix` is W flattened, and has a multiple of `LANES` columns."""
    for column in range(0, len(out), LANES):
        even = odd = spread(0)  # two sums, so that neither waits for the other
        for entry in range(len(rows)):
            even, odd = odd, even + weights[entry] * load_whole(matrix, rows[entry] * len(out) + column)
        store_whole(out, column, even + odd)


@inlined
def nudge(matrix: Floats, rows: Ints, weights: Floats, change: Floats) -> None:
    """Apply ΔW = x changeᵀ / ‖x‖², which moves this context's read-out by just `change`."""
    energy = np.float32(1e-3)
    for entry in range(len(rows)):
        energy += weights[entry] * weights[entry]
    scale = np.float32(1) / energy
    for start in range(0, len(rows), CACHED_ROWS):
        for column in range(0, len(change), LANES):
            step = scale * load_whole(change, column)
            for entry in range(start, min(start + CACHED_ROWS, len(rows))):
                at = rows[entry] * len(change) + column
                store_whole(matrix, at, load_whole(matrix, at) + weights[entry] * step)


class Contexts:
    """Lays signals out as contexts.

    There is a row for each slot; then for the root's slots in each tap and cell; then for each cell's best
    kernel paired with the root's, since a single layer cannot combine them; and then for the trends.
    """

    def __init__(self, anatomy: Anatomy) -> None:
        sizes = anatomy.sizes
        memories = sizes.taps + sizes.cells
        self.sizes, first_pair = sizes, anatomy.slots + memories * sizes.root
        self.rows = first_pair + sizes.cells * PAIRS + sizes.tiles
        self.width = sizes.code + memories * sizes.active + sizes.cells + sizes.trend
        memory_starts = anatomy.slots + sizes.root * np.arange(memories)
        starts = np.append(np.zeros(anatomy.nodes), memory_starts)
        pair_starts = first_pair + PAIRS * np.arange(sizes.cells)
        trend_starts = np.full(sizes.trend, self.rows - sizes.tiles)
        self._starts = np.concatenate([starts.repeat(sizes.active), pair_starts, trend_starts]).astype(
            np.int32
        )
        gains = np.full(anatomy.nodes + memories, MEMORY_GAIN, np.float32)
        gains[: anatomy.nodes] = PARENT_GAIN
        gains[: anatomy.tree.leaves] = 1
        self.gains = np.concatenate(
            [gains.repeat(sizes.active), [1] * sizes.cells, [TREND_GAIN] * sizes.trend], dtype=np.float32
        )

    def blank(self) -> Context:
        """Return a context in which nothing is active."""
        return Context(np.zeros(self.width, np.int32), np.zeros(self.width, np.float32))

    def fill(
        self, context: Context, belief: Belief | Foresight, history: History, cells: Cells, trend: Trend
    ) -> None:
        """Overwrite a context with one tick's signals."""
        slots, held, shown = belief.slots, cells.slots, cells.weights
        ahead = isinstance(belief, Foresight)
        tiles, shares = (trend.ahead_slots, trend.ahead_weights) if ahead else (trend.slots, trend.weights)
        pairs = (held[:, 0] + slots[-self.sizes.active] % self.sizes.root * 131) % PAIRS
        context.rows[:] = np.concatenate([slots, history.slots, held, pairs, tiles], axis=None)
        context.rows[:] += self._starts
        weights = np.concatenate([belief.weights, history.weights, shown, shown[:, 0] > 0, shares], axis=None)
        np.multiply(weights, self.gains, out=context.weights)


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
) -> None:
    for entry in range(len(slots)):
        slot, origin = int(slots[entry]), int(origins[entry])
        if weights[entry] > 0 and known[slot] != births[entry]:
            known[slot] = births[entry]
            for column in range(table.shape[1]):
                table[slot, column] = table[origin, column] if origin >= 0 else 0
            if slot >= len(known) - root:
                for row in range(slot + root, min(len(known) + memories * root, len(table)), root):
                    table[row] = 0


class Readout(Stateful):
    """A single layer of weights from a context to some outputs."""

    saved = ("table", "births")

    def __init__(self, anatomy: Anatomy, rows: int, outputs: int) -> None:
        self.columns = -(-outputs // LANES) * LANES
        self.table = np.zeros((rows, self.columns), np.float32)
        self.matrix = self.table.reshape(-1)
        self.births = np.zeros(anatomy.slots, np.float32)
        self._root, self._memories = anatomy.sizes.root, anatomy.sizes.taps + anatomy.sizes.cells

    def adopt(self, belief: Belief) -> None:
        """Start the weights of each kernel that is new to this read-out from those of its origin.

        Every belief carries its kernels' birth stamps, so a lost message only delays this.
        """
        _adopt(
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
