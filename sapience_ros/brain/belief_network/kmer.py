"""The leaves of the belief tree: kernels that grow where they are needed and are refined by kMER.

Kernel i has a centre w and a radius σ, and its score for the input v is s = ‖g (v - w)‖² / σ², where
the gains g turn the sensors' units into standard deviations. It fires when s < 1.
"""

from __future__ import annotations

import math

import numpy as np

from sapience_ros.brain.belief_network.kernels import Code, Kernels, pick_lowest, release_slot
from sapience_ros.brain.jit import inlined, kernel, normalise
from sapience_ros.brain.signals import Floats
from sapience_ros.brain.tree import Tree

FARTHEST = np.float32(1e12)
FAINTEST = np.float32(-12)
TIE_BREAK = 1e-9
CROWDED = 0.2


@inlined
def match_leaf(tree: Tree, kernels: Kernels, code: Code, leaf: int, values: Floats, gains: Floats) -> None:
    """Find a leaf's best kernels. A NaN input is left out; with only those, the best score is infinite."""
    first, used = tree.first_slot[leaf], kernels.used[leaf]
    capacity = tree.first_slot[leaf + 1] - first
    inputs = tree.inputs[tree.first_input[leaf] : tree.first_input[leaf + 1]]
    scores, precision, known = code.scores[:used], kernels.precision[first:], False
    scores[:] = 0
    for dimension in range(len(inputs)):
        value, gain = values[inputs[dimension]], gains[inputs[dimension]]
        if not math.isnan(value):
            centres, known = kernels.centres[tree.first_centre[leaf] + dimension * capacity :], True
            for i in range(used):
                scores[i] += ((value - centres[i]) * gain) ** 2
    for i in range(used):
        scores[i] = scores[i] * precision[i] if scores[i] * precision[i] < FARTHEST else FARTHEST
    pick_lowest(code, leaf, kernels.visits, first, used)
    code.misfit[leaf] = code.best[leaf, 0] if known else 0
    if not known:
        code.best[leaf, 0] = np.inf


@inlined
def weigh_leaf(code: Code, leaf: int, sharpness: float, evidence: Floats) -> None:
    """Write a matched leaf's likelihood into `code`: exp(-sharpness s) × virtual evidence, normalised.

    The runner-up's likelihood is taken off each, so a kernel fades to 0 before it leaves the code.
    """
    best, weights, slope = code.best[leaf], code.weights[leaf], np.float32(sharpness)
    floor = math.exp(max(slope * (best[0] - best[-1]), FAINTEST))
    for rank in range(len(weights)):
        likelihood = math.exp(max(slope * (best[0] - best[rank]), FAINTEST)) - floor
        weights[rank] = (likelihood + (0 if rank else TIE_BREAK)) * evidence[code.slots[leaf, rank]]
    normalise(weights)


@kernel
def place_kernel(tree: Tree, kernels: Kernels, leaf: int, slot: int, values: Floats, means: Floats) -> None:
    """Centre a new kernel on the input, or on an input's mean where it is unknown."""
    capacity = tree.first_slot[leaf + 1] - tree.first_slot[leaf]
    centre = tree.first_centre[leaf] + slot - tree.first_slot[leaf]
    for dimension in range(tree.first_input[leaf + 1] - tree.first_input[leaf]):
        index = tree.inputs[tree.first_input[leaf] + dimension]
        known = not math.isnan(values[index])
        kernels.centres[centre + dimension * capacity] = values[index] if known else means[index]
    kernels.precision[slot] = tree.radius[leaf] ** -2


@kernel
def refine_leaf(
    tree: Tree,
    kernels: Kernels,
    code: Code,
    leaf: int,
    values: Floats,
    gains: Floats,
    rate: float,
    leeway: float,
) -> None:
    """Take one kMER step on a leaf's centres and radii, with a = 1 for a kernel that fires.

        Δw = η σ₀ (a / Σa) sign(v - w) / g        Δσ = η σ₀ ((1 - a) / (N - 1) - a)

    This is Van Hulle's rule with ρ = 1 and no lattice neighbourhood, so that each of the N kernels
    comes to fire equally often. σ stays within a factor `leeway` of the leaf's radius σ₀. A kernel
    that has drifted on top of a better used one is freed.
    """
    first, used = tree.first_slot[leaf], kernels.used[leaf]
    capacity = tree.first_slot[leaf + 1] - first
    inputs = tree.inputs[tree.first_input[leaf] : tree.first_input[leaf + 1]]
    centres = kernels.centres[tree.first_centre[leaf] :]
    slots, nominal = code.slots[leaf], tree.radius[leaf]
    step, firing, fired = rate * nominal, 0, code.best[leaf]
    for rank in range(len(slots)):
        fires = code.weights[leaf, rank] > 0 and code.best[leaf, rank] < 1
        fired[rank] = fires
        firing += fires
    growth = step / max(used - 1, 1)
    precision = kernels.precision[first:]
    for i in range(used):
        radius = min(1 / math.sqrt(precision[i]) + np.float32(growth), np.float32(nominal * leeway))
        precision[i] = 1 / (radius * radius)
    for rank in range(len(slots)):
        if fired[rank]:
            i = slots[rank] - first
            precision[i] = max(precision[i] ** -0.5 - growth - step, nominal / leeway) ** -2
            for dimension in range(len(inputs)):
                index, centre = np.uint32(inputs[dimension]), np.uint32(dimension * capacity + i)
                offset = values[index] - centres[centre]
                if gains[index] > 0 and abs(offset) > 0:
                    move = min(step / (firing * gains[index]), abs(offset))
                    centres[centre] += math.copysign(move, offset)
    if firing > 1 and fired[0] and fired[1]:
        apart = 0.0
        for dimension, index in enumerate(inputs):
            row = centres[dimension * capacity :]
            apart += ((row[slots[0] - first] - row[slots[1] - first]) * gains[index]) ** 2
        if apart * kernels.precision[slots[0]] < CROWDED:
            weaker = 0 if kernels.visits[slots[0]] < kernels.visits[slots[1]] else 1
            release_slot(tree, kernels, leaf, slots[weaker])
            code.weights[leaf, weaker] = 0
