"""Pearl's belief propagation over the tree, with counted conditional tables.

For a child X with N kernels under the parent U, M[u, x] = (1 - ε) counts[x, u] / totals[u] + ε / N.

    up       λ_X(u) = Σ_x M[u, x] λ(x)         λ(u) = e(u) Π_children λ_X(u)
    down     π(x) = Σ_u M[u, x] π_X(u)         π_X(u) ∝ π(u) e(u) Π_siblings λ(u)
    belief   ∝ λ(x) π(x)

e is virtual evidence. Each λ(x) is cut to the node's few best kernels; otherwise this is exact.
"""

from __future__ import annotations

import numpy as np

from sapience_ros.brain.belief_network.kernels import Code, Kernels, pick_lowest
from sapience_ros.brain.jit import inlined, kernel
from sapience_ros.brain.learning.lanes import (
    LANES,
    entropy_term,
    gather,
    greater,
    load,
    load_whole,
    normalise,
    peek,
    splice,
    spread,
    store,
    store_whole,
    total,
)
from sapience_ros.brain.signals import Floats
from sapience_ros.brain.tree import Tree

SMOOTHING = 0.05
COVERED = 0.3
MEMORY = 1000.0
TINY = 1e-6


@inlined
def _children(tree: Tree, node: int) -> range:
    return range(tree.first_child[node], tree.first_child[node + 1])


@inlined
def send_up(tree: Tree, kernels: Kernels, code: Code, child: int) -> float:
    """Write λ_X(u) into `code.messages`. Return what a kernel born on this very input would get."""
    used, width = kernels.used[tree.parent[child]], tree.first_message[1]
    slots, weights, message = code.slots[child], code.weights[child], code.messages[child]
    table = tree.first_table[child] - tree.first_slot[child] * width
    squares = spread(0)
    for at in range(0, len(weights), LANES):
        shares = load(weights, at, len(weights) - at)
        squares += shares * shares
    perfect = total(squares)
    if perfect == 0:
        message[:] = 1
        return 1.0
    floor = np.float32(SMOOTHING) / np.float32(kernels.used[child])
    for at in range(0, used, LANES):
        counts = spread(0)
        for rank in range(len(slots)):
            counts += weights[rank] * peek(kernels.counts, table + slots[rank] * width + at)
        totals = greater(peek(kernels.totals, tree.first_message[child] + at), TINY)
        store_whole(message, at, splice((1 - SMOOTHING) * counts / totals + floor, used - at, spread(0)))
    return float(perfect)


@inlined
def encode_parent(tree: Tree, kernels: Kernels, code: Code, node: int, evidence: Floats) -> None:
    """Write a parent's likelihood λ(u) into `code`, from its children's."""
    first, used, weights = tree.first_slot[node], kernels.used[node], code.weights[node]
    perfect, informed = 1.0, 0
    for child in _children(tree, node):
        perfect *= send_up(tree, kernels, code, child)
        if code.weights[child, 0] > 0:
            perfect *= COVERED
            informed += 1
    for at in range(0, used, LANES):
        product = load(evidence, first + at, used - at)
        for child in _children(tree, node):
            product *= load_whole(code.messages[child], at)
        store_whole(code.scores, at, 0 - product)
    found = pick_lowest(code, node, kernels.visits, first, used)
    best = code.best[node]
    telling = informed > 0 or (found > 0 and best[0] < best[found - 1])
    for at in range(0, len(weights), LANES):
        store(weights, at, len(weights) - at, 0 - load(best, at, max(telling * found - at, 0)))
    code.misfit[node] = perfect / abs(weights[0]) if informed else 0
    normalise(weights)


@kernel
def count_together(tree: Tree, kernels: Kernels, code: Code, node: int, slot: int, weight: float) -> None:
    """Count the children's present codes toward one kernel of a parent. Old counts fade."""
    u, width = slot - tree.first_slot[node], tree.first_message[1]
    for child in _children(tree, node):
        column = tree.first_message[child] + u
        if kernels.totals[column] > MEMORY:
            scale_column(tree, kernels, child, u, 0.5)
        origin = tree.first_table[child] - tree.first_slot[child] * width + u
        for rank in range(code.slots.shape[1]):
            share = weight * code.weights[child, rank]
            kernels.counts[np.uint64(origin + code.slots[child, rank] * width)] += share
            kernels.totals[np.uint64(column)] += share


@kernel
def scale_column(tree: Tree, kernels: Kernels, child: int, u: int, factor: float) -> None:
    """Scale what one kernel of a parent has counted of one child."""
    for state in range(kernels.used[child]):
        cell = tree.first_table[child] + state * tree.first_message[1] + u
        scaled = kernels.counts[cell] * factor
        kernels.counts[cell] = scaled if scaled > TINY else 0
    kernels.totals[tree.first_message[child] + u] *= factor


@kernel
def send_down(tree: Tree, kernels: Kernels, code: Code, evidence: Floats, priors: Floats) -> None:
    """Write π into `priors`, which holds the root's on entry.

    A leaf that has evidence gets it only for the kernels in its code, since no other can be believed.
    """
    for node in range(len(tree.parent), tree.leaves - 1, -1):
        first, used = tree.first_slot[node], kernels.used[node]
        for at in range(0, used, LANES):
            lanes = load(priors, first + at, used - at) * load(evidence, first + at, used - at)
            for child in _children(tree, node):
                lanes *= load_whole(code.messages[child], at)
            store_whole(code.scores, at, lanes)
        for child in _children(tree, node):
            _send_to(tree, kernels, code, child, priors)


@inlined
def _send_to(tree: Tree, kernels: Kernels, code: Code, child: int, priors: Floats) -> None:
    """Write one child's π, from the product of all that its parent has heard, which is in `code.scores`."""
    used, width = kernels.used[tree.parent[child]], tree.first_message[1]
    start, slots, sums = tree.first_slot[child], code.slots[child], spread(0)
    table, message = tree.first_table[child] - start * width, code.downward
    for at in range(0, used, LANES):
        others = load_whole(code.scores, at) / greater(load_whole(code.messages[child], at), TINY)
        sums += others
        store_whole(message, at, others / greater(peek(kernels.totals, tree.first_message[child] + at), TINY))
    whole = total(sums)
    scale = np.float32(1 - SMOOTHING) / whole if whole > 0 else np.float32(0)
    floor = np.float32(SMOOTHING) / np.float32(kernels.used[child])
    if child < tree.leaves and code.weights[child, 0] > 0:
        for rank in range(len(slots)):
            slot = np.uint32(slots[rank])
            priors[slot] = scale * _dot(kernels.counts, table + slot * width, message, used) + floor
    else:
        for every in range(start, start + kernels.used[child]):
            priors[every] = scale * _dot(kernels.counts, table + every * width, message, used) + floor


@inlined
def _dot(counts: Floats, row: int, message: Floats, used: int) -> np.float32:
    sums = peek(counts, row) * load_whole(message, 0)
    for at in range(LANES, used, LANES):
        sums += peek(counts, row + at) * load_whole(message, at)
    return np.float32(total(sums))


@kernel
def _believe_prior(
    tree: Tree, kernels: Kernels, code: Code, node: int, priors: Floats, belief: Floats
) -> None:
    first, scores = tree.first_slot[node], code.scores[: kernels.used[node]]
    for state in range(len(scores)):
        scores[state] = -priors[first + state]
    belief[:] = 0
    for rank in range(pick_lowest(code, node, kernels.visits, first, len(scores))):
        belief[rank] = -code.best[node, rank]
    normalise(belief)


@kernel
def believe(tree: Tree, kernels: Kernels, code: Code, priors: Floats, beliefs: Floats) -> float:
    """Write each node's posterior into `beliefs`, and return the mean information gain in bits.

    The gain is the Jensen-Shannon divergence from the prior p to the posterior q, which is
    1 - Σ (p + q) H(p / (p + q)) / 2 with H the binary entropy. A node with no evidence gains
    nothing and believes its prior, whose best kernels go into `code.slots`.
    """
    gains, active = 0.0, beliefs.shape[1]
    for node in range(len(beliefs)):
        slots, weights, belief = code.slots[node], code.weights[node], beliefs[node]
        if weights[0] == 0:
            _believe_prior(tree, kernels, code, node, priors, belief)
            code.gains[node] = 0
            continue
        for at in range(0, active, LANES):
            p = gather(priors, slots, at)
            store_whole(code.scores, at, p)
            store(belief, at, active - at, p * load(weights, at, active - at))
        normalise(belief)
        overlap = spread(0)
        for at in range(0, active, LANES):
            q = load(belief, at, active - at)
            both = load_whole(code.scores, at) + q
            share = q / greater(both, 1e-30)
            overlap += both * (entropy_term(share) + entropy_term(1 - share))
        code.gains[node] = max(1 - total(overlap) / 2, 0)
        gains += code.gains[node]
    return gains / len(beliefs)
