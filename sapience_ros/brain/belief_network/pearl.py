"""Pearl's belief propagation over the tree, with counted conditional tables.

For a child X with N kernels under the parent U, M[u, x] = (1 - ε) counts[x, u] / totals[u] + ε / N.

    up       λ_X(u) = Σ_x M[u, x] λ(x)         λ(u) = e(u) Π_children λ_X(u)
    down     π(x) = Σ_u M[u, x] π_X(u)         π_X(u) ∝ π(u) e(u) Π_siblings λ(u)
    belief   ∝ λ(x) π(x)

e is virtual evidence. Each λ(x) is cut to the node's few best kernels; otherwise this is exact.
"""

from __future__ import annotations

import math

import numpy as np

from sapience_ros.brain.belief_network.kernels import Code, Kernels, pick_lowest
from sapience_ros.brain.jit import inlined, kernel, normalise
from sapience_ros.brain.signals import Floats
from sapience_ros.brain.tree import Tree

SMOOTHING = 0.05
COVERED = 0.3
MEMORY = 1000.0
TINY = np.float32(1e-6)


@inlined
def _children(tree: Tree, node: int) -> range:
    return range(tree.first_child[node], tree.first_child[node + 1])


@inlined
def _dot(some: Floats, others: Floats) -> np.float32:
    total = np.float32(0)
    for index in range(len(some)):
        total += some[index] * others[index]
    return total


@inlined
def _multiply(product: Floats, factors: Floats) -> None:
    for index in range(len(product)):
        product[index] *= factors[index]


@inlined
def _hear_children(tree: Tree, code: Code, node: int, evidence: Floats, product: Floats) -> None:
    """Multiply a parent's `product` by its virtual evidence and its children's messages."""
    _multiply(product, evidence[tree.first_slot[node] :])
    for child in _children(tree, node):
        _multiply(product, code.messages[child])


@inlined
def send_up(tree: Tree, kernels: Kernels, code: Code, child: int) -> float:
    """Write λ_X(u) into `code.messages`. Return what a kernel born on this very input would get."""
    used, width = kernels.used[tree.parent[child]], tree.first_message[1]
    slots, weights, message = code.slots[child], code.weights[child], code.messages[child]
    table = tree.first_table[child] - tree.first_slot[child] * width
    perfect = _dot(weights, weights)
    if perfect == 0:
        message[:] = 1
        return 1.0
    message[:] = 0
    for rank in range(len(slots)):
        weight, counts = weights[rank], kernels.counts[table + slots[rank] * width :]
        for u in range(used if weight > 0 else 0):
            message[u] += weight * counts[u]
    totals = kernels.totals[tree.first_message[child] :]
    floor = np.float32(SMOOTHING / kernels.used[child])
    for u in range(used):
        message[u] = np.float32(1 - SMOOTHING) * message[u] / max(totals[u], TINY) + floor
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
    code.scores[:used] = -1
    _hear_children(tree, code, node, evidence, code.scores[:used])
    found = pick_lowest(code, node, kernels.visits, first, used)
    best = code.best[node]
    telling = informed > 0 or (found > 0 and best[0] < best[found - 1])
    for rank in range(len(weights)):
        weights[rank] = -best[rank] if telling and rank < found else 0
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
        heard = code.scores[: kernels.used[node]]
        heard[:] = 1
        _multiply(heard, priors[tree.first_slot[node] :])
        _hear_children(tree, code, node, evidence, heard)
        for child in _children(tree, node):
            _send_to(tree, kernels, code, child, priors)


@inlined
def _send_to(tree: Tree, kernels: Kernels, code: Code, child: int, priors: Floats) -> None:
    """Write one child's π, from the product of all that its parent has heard, which is in `code.scores`."""
    used, width = kernels.used[tree.parent[child]], tree.first_message[1]
    start, slots, whole = tree.first_slot[child], code.slots[child], np.float32(0)
    table, message = tree.first_table[child] - start * width, code.downward[:used]
    own, totals = code.messages[child], kernels.totals[tree.first_message[child] :]
    for u in range(used):
        others = code.scores[u] / max(own[u], TINY)
        whole += others
        message[u] = others / max(totals[u], TINY)
    scale = np.float32(1 - SMOOTHING) / whole if whole > 0 else np.float32(0)
    floor, coded = (
        np.float32(SMOOTHING / kernels.used[child]),
        child < tree.leaves and code.weights[child, 0] > 0,
    )
    for entry in range(len(slots) if coded else kernels.used[child]):
        slot = slots[entry] if coded else start + entry
        priors[slot] = scale * _dot(message, kernels.counts[table + slot * width :]) + floor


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
        for rank in range(active):
            belief[rank] = priors[slots[rank]] * weights[rank]
        normalise(belief)
        overlap = np.float32(0)
        for rank in range(active):
            p, q = priors[slots[rank]], belief[rank]
            if p > 0 and q > 0:
                overlap -= p * math.log2(p / (p + q)) + q * math.log2(q / (p + q))
        code.gains[node] = max(1 - float(overlap) / 2, 0)
        gains += code.gains[node]
    return gains / len(beliefs)
