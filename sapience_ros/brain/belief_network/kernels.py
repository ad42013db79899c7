"""The kernels of every node of the belief tree: their state, birth, reuse and selection."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sapience_ros.brain.jit import Ints, Longs, inlined, kernel
from sapience_ros.brain.signals import Floats
from sapience_ros.brain.tree import Tree

STAMPS = 2**24 - 1  # float32 counts exactly this far


class Kernels(NamedTuple):
    """What the tree has learned. A slot is free while its `visits` is 0."""

    used: Longs  # per node: how many of its slots have ever held a kernel
    centres: Floats  # per leaf: (inputs, capacity), in the sensors' own units
    precision: Floats  # per slot of a leaf: 1 / radius²
    counts: Floats  # per edge: (child's capacity, parent's capacity) co-occurrences
    totals: Floats  # per edge: the column sums of `counts`
    visits: Floats  # per slot: the weight that it has gathered
    last_won: Longs  # per slot: the learning tick on which it was last the best
    births: Floats  # per slot: a stamp that changes whenever it gets a new kernel
    origins: Floats  # per slot: the kernel that was best until then, or -1


class Code(NamedTuple):
    """One pass over the tree. `slots` and `weights` hold each node's best kernels, best first."""

    slots: Ints
    weights: Floats  # (nodes, active): the likelihood λ; all 0 for a node with no evidence
    misfit: Floats  # per node: over 1 if no kernel covers the input
    gains: Floats  # per node: the information gain, in bits
    messages: Floats  # (edges, parent's capacity): λ from the child
    scores: Floats  # scratch, as long as the largest node
    downward: Floats  # scratch, as long
    best: Floats  # (nodes, active + 1): the scores of `slots`, and the runner-up's


def new_kernels(tree: Tree) -> Kernels:
    """Return a tree's kernels before any learning."""
    slots = tree.first_slot[-1]
    return Kernels(
        used=np.zeros(len(tree.first_slot) - 1, np.int64),
        centres=np.zeros(tree.first_centre[-1], np.float32),
        precision=np.ones(slots, np.float32),
        counts=np.zeros(tree.first_table[-1], np.float32),
        totals=np.zeros(tree.first_message[-1], np.float32),
        visits=np.zeros(slots, np.float32),
        last_won=np.zeros(slots, np.int64),
        births=np.zeros(slots, np.float32),
        origins=np.full(slots, -1, np.float32),
    )


def new_code(tree: Tree, active: int) -> Code:
    """Return the buffers for one pass."""
    nodes, scratch = len(tree.first_slot) - 1, np.diff(tree.first_slot).max()
    return Code(
        slots=np.zeros((nodes, active), np.int32),
        weights=np.zeros((nodes, active), np.float32),
        misfit=np.zeros(nodes, np.float32),
        gains=np.zeros(nodes, np.float32),
        messages=np.ones((nodes - 1, tree.first_message[1]), np.float32),
        scores=np.zeros(scratch, np.float32),
        downward=np.zeros(scratch, np.float32),
        best=np.zeros((nodes, active + 1), np.float32),
    )


@inlined
def pick_lowest(code: Code, node: int, visits: Floats, first: int, used: int) -> int:
    """Put the node's live slots of lowest score in `code.slots`, and return how many there are.

    Its row of `code.best` gets their scores in rising order and then the runner-up's, padded with infinity.
    """
    slots, best, found = code.slots[node], code.best[node], 0
    slots[:], best[:] = first, np.inf
    for index in range(used):
        score = code.scores[index]
        if score < best[len(slots)] and visits[first + index] > 0:
            rank = found
            while rank and score < best[rank - 1]:
                best[rank] = best[rank - 1]
                if rank < len(slots):
                    slots[rank] = slots[rank - 1]
                rank -= 1
            best[rank], found = score, min(found + 1, len(slots))
            if rank < len(slots):
                slots[rank] = first + index
    return found


@kernel
def claim_slot(tree: Tree, kernels: Kernels, node: int, tick: int, now: int, patience: int) -> int:
    """Return a slot for a new kernel, with its old links cut, or -1 if the node has none to spare.

    A full node gives up the kernel that has gone longest without winning, once that is more than
    `patience` learning ticks. So a full tree still learns a new room, and does not churn in an old one.
    """
    first, slot = tree.first_slot[node], -1
    idle_since = now - patience
    for candidate in range(first, tree.first_slot[node + 1]):
        if kernels.visits[candidate] == 0:
            slot = candidate
            break
        if kernels.last_won[candidate] < idle_since:
            slot, idle_since = candidate, kernels.last_won[candidate]
    if slot >= 0:
        release_slot(tree, kernels, node, slot)
        kernels.used[node] = max(kernels.used[node], slot - first + 1)
        kernels.visits[slot] = 1
        kernels.last_won[slot] = now
        kernels.births[slot] = tick % STAMPS + 1
    return slot


@kernel
def release_slot(tree: Tree, kernels: Kernels, node: int, slot: int) -> None:
    """Free a slot, and take its counts out of the table that links it to its parent."""
    kernels.visits[slot] = 0
    if node < len(tree.parent):
        edge, width = tree.first_message[node], tree.first_message[1]
        row = tree.first_table[node] + (slot - tree.first_slot[node]) * width
        for state in range(width):
            remaining = kernels.totals[edge + state] - kernels.counts[row + state]
            kernels.totals[edge + state] = remaining if remaining > 1e-3 else 0
            kernels.counts[row + state] = 0
