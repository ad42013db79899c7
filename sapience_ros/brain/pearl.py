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

from sapience_ros.brain.jit import kernel
from sapience_ros.brain.kernels import Code, Kernels, normalise, pick_lowest
from sapience_ros.brain.signals import Floats
from sapience_ros.brain.tree import Tree

SMOOTHING = 0.05
COVERED = 0.3
MEMORY = 1000.0
TINY = 1e-6


@kernel
def send_up(tree: Tree, kernels: Kernels, code: Code, child: int) -> float:
    """Write λ_X(u) into `code.messages`. Return what a kernel born on this very input would get."""
    used, width = kernels.used[tree.parent[child]], tree.first_message[1]
    message = code.messages[tree.first_message[child] :][:used]
    totals = kernels.totals[tree.first_message[child] :]
    message[:] = 0
    perfect = 0.0
    for rank in range(code.slots.shape[1]):
        weight = code.weights[child, rank]
        if weight > 0:
            state = code.slots[child, rank] - tree.first_slot[child]
            counts = kernels.counts[tree.first_table[child] + state * width :]
            perfect += weight * weight
            for u in range(used):
                message[u] += weight * counts[u]
    if perfect == 0:
        message[:] = 1
        return 1.0
    keep, floor = np.float32(1 - SMOOTHING), np.float32(SMOOTHING / kernels.used[child])
    for u in range(used):
        message[u] = keep * message[u] / max(totals[u], np.float32(TINY)) + floor
    return perfect


@kernel
def encode_parent(tree: Tree, kernels: Kernels, code: Code, node: int, evidence: Floats) -> None:
    """Write a parent's likelihood λ(u) into `code`, from its children's."""
    first, used = tree.first_slot[node], kernels.used[node]
    scores, weights, virtual = code.scores[:used], code.weights[node], evidence[first:]
    for u in range(used):
        scores[u] = -virtual[u]
    perfect, informed = 1.0, 0
    for child in range(tree.first_child[node], tree.first_child[node + 1]):
        perfect *= send_up(tree, kernels, code, child)
        informed += code.weights[child, 0] > 0
        message = code.messages[tree.first_message[child] :]
        for u in range(used):
            scores[u] *= message[u]
    found = pick_lowest(code, node, kernels.visits, first, used)
    weights[:] = 0
    code.misfit[node] = 0
    if informed or (found and code.best[0] < code.best[found - 1]):
        for rank in range(found):
            weights[rank] = -code.best[rank]
        if informed:
            code.misfit[node] = perfect * COVERED**informed / weights[0]
        normalise(weights)


@kernel
def count_together(tree: Tree, kernels: Kernels, code: Code, node: int, slot: int, weight: float) -> None:
    """Count the children's present codes toward one kernel of a parent. Old counts fade."""
    u, width = slot - tree.first_slot[node], tree.first_message[1]
    for child in range(tree.first_child[node], tree.first_child[node + 1]):
        total = tree.first_message[child] + u
        if kernels.totals[total] > MEMORY:
            scale_column(tree, kernels, child, u, 0.5)
        for rank in range(code.slots.shape[1]):
            state = code.slots[child, rank] - tree.first_slot[child]
            share = weight * code.weights[child, rank]
            kernels.counts[tree.first_table[child] + state * width + u] += share
            kernels.totals[total] += share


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
    width = tree.first_message[1]
    for child in range(len(tree.parent) - 1, -1, -1):
        node = tree.parent[child]
        first, used = tree.first_slot[node], kernels.used[node]
        message, totals = code.scores[:used], kernels.totals[tree.first_message[child] :]
        for u in range(used):
            message[u] = priors[first + u] * evidence[first + u]
        for sibling in range(tree.first_child[node], tree.first_child[node + 1]):
            if sibling != child:
                upward = code.messages[tree.first_message[sibling] :]
                for u in range(used):
                    message[u] *= upward[u]
        normalise(message)
        for u in range(used):
            message[u] /= max(totals[u], np.float32(TINY))
        sparse = child < tree.leaves and code.weights[child, 0] > 0
        for rank in range(code.slots.shape[1] if sparse else kernels.used[child]):
            state = code.slots[child, rank] - tree.first_slot[child] if sparse else rank
            counts = kernels.counts[tree.first_table[child] + state * width :]
            total = np.float32(0)
            for u in range(used):
                total += counts[u] * message[u]
            prior = (1 - SMOOTHING) * total + SMOOTHING / kernels.used[child]
            priors[tree.first_slot[child] + state] = prior


@kernel
def believe(tree: Tree, kernels: Kernels, code: Code, priors: Floats, beliefs: Floats) -> float:
    """Write each node's posterior into `beliefs`, and return the mean information gain in bits.

    The gain is the Jensen-Shannon divergence from prior to posterior. A node with no evidence gains
    nothing and believes its prior, whose best kernels go into `code.slots`.
    """
    total = 0.0
    for node in range(len(beliefs)):
        slots, belief = code.slots[node], beliefs[node]
        code.gains[node] = 0
        if code.weights[node, 0] == 0:
            first, scores = tree.first_slot[node], code.scores[: kernels.used[node]]
            for state in range(len(scores)):
                scores[state] = -priors[first + state]
            belief[:] = 0
            for rank in range(pick_lowest(code, node, kernels.visits, first, len(scores))):
                belief[rank] = -code.best[rank]
            normalise(belief)
            continue
        for rank in range(len(slots)):
            belief[rank] = code.weights[node, rank] * priors[slots[rank]]
        normalise(belief)
        ruled_out, gain = 1.0, 0.0
        for rank in range(len(slots)):
            p, q = priors[slots[rank]], belief[rank]
            if q > 0:
                ruled_out -= p
                gain += (p * math.log2(2 * p / (p + q)) + q * math.log2(2 * q / (p + q))) / 2
        code.gains[node] = gain + max(ruled_out, 0.0) / 2
        total += code.gains[node]
    return total / len(beliefs)
