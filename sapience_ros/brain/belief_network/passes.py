"""Whole passes over the belief tree, made of the steps in `kmer` and `pearl`."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from sapience_ros.brain.belief_network.kernels import Code, Kernels, claim_slot, pick_lowest
from sapience_ros.brain.belief_network.kmer import match_leaf, place_kernel, refine_leaf, weigh_leaf
from sapience_ros.brain.belief_network.pearl import (
    believe,
    count_together,
    encode_parent,
    scale_column,
    send_down,
)
from sapience_ros.brain.jit import Index, inlined, kernel, normalise
from sapience_ros.brain.signals import Floats
from sapience_ros.brain.tree import Tree


class Encoder(NamedTuple):
    """Everything that turns sensor values into a code."""

    tree: Tree
    kernels: Kernels
    means: Floats  # per input
    gains: Floats  # per input: 1 / standard deviation
    noise: Floats  # per input: 1 if it is only noise
    evidence: Floats  # per slot: virtual evidence, 1 by default
    sharpness: float
    interest: Floats  # per leaf: its share in novelty
    fading: bool  # or else everything stays new


@kernel
def _take_suggestion(encoder: Encoder, code: Code, leaf: int) -> None:
    """Give a leaf whose inputs are unknown the kernels that its virtual evidence favours, if it has any."""
    first, used = encoder.tree.first_slot[leaf], encoder.kernels.used[leaf]
    suggested = False
    for state in range(used):
        code.scores[state] = -encoder.evidence[first + state]
        suggested |= code.scores[state] != code.scores[0]
    code.weights[leaf] = 0
    for rank in range(pick_lowest(code, leaf, encoder.kernels.visits, first, used) if suggested else 0):
        code.weights[leaf, rank] = -code.best[leaf, rank]
    normalise(code.weights[leaf])


@kernel
def encode_nodes(encoder: Encoder, code: Code, first: Index, end: int, values: Floats) -> None:
    """Write the likelihoods of a range of nodes into `code`, which must hold their children's.

    The leaves take two short loops, which the processor overlaps better than one long one.
    """
    tree, kernels = encoder.tree, encoder.kernels
    for leaf in range(first, min(end, tree.leaves)):
        match_leaf(tree, kernels, code, leaf, values, encoder.gains)
    for leaf in range(first, min(end, tree.leaves)):
        if code.best[leaf, 0] < np.inf:
            weigh_leaf(code, leaf, encoder.sharpness, encoder.evidence)
        else:
            _take_suggestion(encoder, code, leaf)
    for node in range(max(first, tree.leaves), end):
        encode_parent(tree, kernels, code, node, encoder.evidence)


@inlined
def encode_node(encoder: Encoder, code: Code, node: int, values: Floats) -> None:
    """Write one node's likelihood into `code`."""
    encode_nodes(encoder, code, node, node + 1, values)


@inlined
def encode(encoder: Encoder, code: Code, values: Floats) -> None:
    """Pass likelihoods from the leaves up to the root."""
    encode_nodes(encoder, code, np.int64(0), len(code.slots), values)


@kernel
def encode_and_grow(encoder: Encoder, code: Code, values: Floats, tick: int, now: int, patience: int) -> None:
    """Pass likelihoods up, and add a kernel to each node where none covers the input."""
    tree, kernels = encoder.tree, encoder.kernels
    for node in range(len(code.slots)):
        encode_node(encoder, code, node, values)
        slot = claim_slot(tree, kernels, node, tick, now, patience) if code.misfit[node] > 1 else -1
        if slot < 0:
            continue
        kernels.origins[slot] = code.slots[node, 0] if code.weights[node, 0] > 0 else -1
        if node < tree.leaves:
            place_kernel(tree, kernels, node, slot, values, encoder.means)
        else:
            for child in range(tree.first_child[node], tree.first_child[node + 1]):
                scale_column(tree, kernels, child, slot - tree.first_slot[node], 0.0)
            count_together(tree, kernels, code, node, slot, 1.0)
        encode_node(encoder, code, node, values)


@kernel
def descend(encoder: Encoder, code: Code, priors: Floats, beliefs: Floats) -> float:
    """Pass the root's prior, which `priors` holds, down to the leaves. Return the information gain."""
    send_down(encoder.tree, encoder.kernels, code, encoder.evidence, priors)
    return believe(encoder.tree, encoder.kernels, code, priors, beliefs)


@kernel
def infer(encoder: Encoder, code: Code, values: Floats, priors: Floats, beliefs: Floats) -> float:
    """Pass messages up and down, and add no kernel."""
    encode(encoder, code, values)
    return descend(encoder, code, priors, beliefs)


@kernel
def refine(encoder: Encoder, code: Code, values: Floats, now: int, rate: float, leeway: float) -> None:
    """Learn from the input that `code` was made from: kMER in the leaves, counts in the parents."""
    tree, kernels = encoder.tree, encoder.kernels
    for node in range(len(code.slots) - 1, -1, -1):
        if code.weights[node, 0] == 0:
            continue
        kernels.last_won[code.slots[node, 0]] = now
        for rank in range(code.slots.shape[1]):
            slot, weight = code.slots[node, rank], code.weights[node, rank]
            kernels.visits[slot] += weight
            if node >= tree.leaves and weight > 0.05:
                count_together(tree, kernels, code, node, slot, weight)
        if node < tree.leaves:
            refine_leaf(tree, kernels, code, node, values, encoder.gains, rate, leeway)


@kernel
def novelty(encoder: Encoder, code: Code) -> float:
    """Return the mean of 1 / √visits over the leaves' codes: 1 for a new place, 0 for a worn one."""
    if not encoder.fading:
        return 1.0
    total = 0.0
    for leaf in range(encoder.tree.leaves):
        for rank in range(code.slots.shape[1]):
            visits = max(encoder.kernels.visits[code.slots[leaf, rank]], 1)
            total += encoder.interest[leaf] * code.weights[leaf, rank] / math.sqrt(visits)
    return total


@kernel
def share_interest(encoder: Encoder, jitters: Floats) -> None:
    """Give a leaf less of a share in novelty the more that any of its inputs jumps about like noise."""
    tree = encoder.tree
    for leaf in range(tree.leaves):
        worst = 0.0
        for index in tree.inputs[tree.first_input[leaf] : tree.first_input[leaf + 1]]:
            worst = max(worst, jitters[index] * encoder.gains[index] ** 2)
        encoder.interest[leaf] = max(1 - worst, 0.1) ** 2
    normalise(encoder.interest)


@kernel
def write_code(tree: Tree, code: Code, slots: Floats, weights: Floats) -> None:
    """Flatten the likelihoods into a signal's fields, softening each parent's to a geometric mean."""
    active = code.slots.shape[1]
    for node in range(len(slots) // active):
        children = tree.first_child[node + 1] - tree.first_child[node]
        for rank in range(active):
            weight = code.weights[node, rank]
            slots[node * active + rank] = code.slots[node, rank]
            weights[node * active + rank] = math.sqrt(weight) if children > 1 else weight
        if children > 1:
            normalise(weights[node * active : (node + 1) * active])


@kernel
def temper(code: Code, beliefs: Floats, priors: Floats, prior_weight: float, weights: Floats) -> None:
    """Fold the priors into flattened likelihoods, as λ π^prior_weight.

    At full weight, a kernel's meaning would shift with context and spoil what readers have learned of
    it. A node with no evidence gives its whole belief.
    """
    nodes, active = beliefs.shape
    for node in range(nodes):
        part = weights[node * active : (node + 1) * active]
        for rank in range(active):
            if code.weights[node, 0] == 0:
                part[rank] = beliefs[node, rank]
            elif part[rank] > 0:
                part[rank] *= priors[np.uint32(code.slots[node, rank])] ** np.float32(prior_weight)
        normalise(part)


@kernel
def publish(
    encoder: Encoder,
    code: Code,
    beliefs: Floats,
    priors: Floats,
    prior_weight: float,
    jitters: Floats,
    slots: Floats,
    weights: Floats,
    births: Floats,
    origins: Floats,
    root: Floats,
) -> tuple[int, float]:
    """Write a belief's fields, and the `root`'s likelihood. Return the count of kernels, and the novelty."""
    write_code(encoder.tree, code, slots, weights)
    for rank in range(len(root)):
        root[rank] = weights[rank - len(root)]
    temper(code, beliefs, priors, prior_weight, weights)
    for entry in range(len(slots)):
        slot = np.uint32(code.slots.flat[entry])
        births[entry], origins[entry] = encoder.kernels.births[slot], encoder.kernels.origins[slot]
    share_interest(encoder, jitters)
    return encoder.kernels.used.sum(), novelty(encoder, code)
