"""The leaves of the belief tree: kernels that grow where they are needed and are refined by kMER.

Kernel i has a centre w and a radius σ, and its score for the input v is s = ‖g (v - w)‖² / σ², where
the gains g turn the sensors' units into standard deviations. It fires when s < 1.
"""

from __future__ import annotations

import math

import numpy as np

from sapience_ros.brain.jit import kernel
from sapience_ros.brain.kernels import Code, Kernels, normalise, pick_lowest, release_slot
from sapience_ros.brain.signals import Floats
from sapience_ros.brain.tree import Tree

FARTHEST = 1e12
FAINTEST = np.float32(-12)
CROWDED = 0.2


@kernel
def encode_leaf(
    tree: Tree,
    kernels: Kernels,
    code: Code,
    leaf: int,
    values: Floats,
    gains: Floats,
    sharpness: float,
) -> None:
    """Write a leaf's likelihood into `code`: exp(-sharpness s) for the best kernels, normalised.

    The runner-up's likelihood is taken off each, so a kernel fades to 0 before it leaves the code.
    A NaN input is left out of the distance. With only such inputs, the leaf has no evidence.
    """
    first, used = tree.first_slot[leaf], kernels.used[leaf]
    capacity = tree.first_slot[leaf + 1] - first
    scores, weights = code.scores[:used], code.weights[leaf]
    scores[:] = 0
    weights[:] = 0
    seen = False
    for dimension in range(tree.first_input[leaf + 1] - tree.first_input[leaf]):
        index = tree.inputs[tree.first_input[leaf] + dimension]
        value, gain = values[index], gains[index]
        if not math.isnan(value):
            seen = True
            centres = kernels.centres[tree.first_centre[leaf] + dimension * capacity :]
            for i in range(used):
                offset = (value - centres[i]) * gain
                scores[i] += offset * offset
    precision = kernels.precision[first:]
    for i in range(used):
        scores[i] = min(scores[i] * precision[i], np.float32(FARTHEST))
    found = pick_lowest(code, leaf, kernels.visits, first, used)
    code.misfit[leaf] = code.best[0] if seen else 0
    if seen and found:
        slope = np.float32(sharpness)
        floor = math.exp(max(slope * (code.best[0] - code.best[-1]), FAINTEST))
        for rank in range(found):
            exponent = min(max(slope * (code.best[0] - code.best[rank]), FAINTEST), np.float32(0))
            weights[rank] = max(math.exp(exponent) - floor, np.float32(0))
        weights[0] += np.float32(1e-9)  # so that an exact tie with the runner-up has a winner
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
    step, firing = rate * nominal, 0
    for rank in range(len(slots)):
        score = 0.0
        for dimension, index in enumerate(inputs):
            offset = values[index] - centres[dimension * capacity + slots[rank] - first]
            score += 0.0 if math.isnan(offset) else (offset * gains[index]) ** 2
        fires = code.weights[leaf, rank] > 0 and score * kernels.precision[slots[rank]] < 1
        code.best[rank] = fires
        firing += fires
    growth = step / max(used - 1, 1)
    precision = kernels.precision[first:]
    for i in range(used):
        radius = min(1 / math.sqrt(precision[i]) + np.float32(growth), np.float32(nominal * leeway))
        precision[i] = 1 / (radius * radius)
    for rank in range(len(slots)):
        if code.best[rank]:
            i = slots[rank] - first
            precision[i] = max(precision[i] ** -0.5 - growth - step, nominal / leeway) ** -2
            for dimension, index in enumerate(inputs):
                offset = values[index] - centres[dimension * capacity + i]
                if gains[index] > 0 and abs(offset) > 0:
                    move = min(step / (firing * gains[index]), abs(offset))
                    centres[dimension * capacity + i] += math.copysign(move, offset)
    if firing > 1 and code.best[0] and code.best[1]:
        apart = 0.0
        for dimension, index in enumerate(inputs):
            row = centres[dimension * capacity :]
            apart += ((row[slots[0] - first] - row[slots[1] - first]) * gains[index]) ** 2
        if apart * kernels.precision[slots[0]] < CROWDED:
            lesser = 0 if kernels.visits[slots[0]] < kernels.visits[slots[1]] else 1
            release_slot(tree, kernels, leaf, slots[lesser])
            code.weights[leaf, lesser] = 0
