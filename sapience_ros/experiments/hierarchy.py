"""What the belief tree adds: filling in from above, a linear read-out's reach, and parents."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from sapience_ros.brain.belief_network import BeliefNetwork
from sapience_ros.brain.brain import Brain
from sapience_ros.brain.jit import Doubles
from sapience_ros.brain.tree import PATCH
from sapience_ros.brain.wiring import REGIONS
from sapience_ros.experiments.trial import Plan, Result, Table, dots, mean, panels

SIDE, NOISE = 2 * PATCH, 0.1
TRAINING, TESTS = 600, 200


def _watch(inputs: Doubles, seed: int) -> tuple[Brain, BeliefNetwork]:
    """Return a belief network that has seen some inputs, frozen."""
    brain = Brain.for_spaces(Box(-9, 9, inputs.shape[1:]), Discrete(1), seed, {"effort": 0})
    for region in REGIONS.keys() - {"belief_network"}:
        brain.leave_out(region)
    for values in inputs:
        brain.step(values)
    brain.learning, network = False, brain.regions["belief_network"]
    assert isinstance(network, BeliefNetwork)
    return brain, network


def _codes(brain: Brain, inputs: Doubles) -> Doubles:
    codes = np.zeros((len(inputs), brain.sizes.slots))
    for code, values in zip(codes, inputs, strict=True):
        brain.step(values)
        np.add.at(code, brain.signals["belief"].slots.astype(int), brain.signals["belief"].weights)
    return codes


def _linear_accuracy(features: Doubles, labels: Any) -> float:
    """Fit a ridge regression to all but the last `TESTS` labels, and return its accuracy on those."""
    features = np.column_stack([features[:, features.any(axis=0)], np.ones(len(features))])
    known, signs = features[:-TESTS], np.where(labels, 1.0, -1.0)
    slopes = np.linalg.solve(known.T @ known + 0.1 * np.eye(known.shape[1]), known.T @ signs[:-TESTS])
    return mean(features[-TESTS:] @ slopes * signs[-TESTS:] > 0)


def fill_in(seed: int) -> dict[str, float]:
    """Mask a quarter of one of six pictures. Return how often the masked leaf believes the right patch."""
    random = np.random.default_rng(seed)
    pictures = random.integers(2, size=(6, SIDE, SIDE)).astype(float)
    shown = random.integers(6, size=TRAINING + TESTS)
    inputs = pictures[shown] + random.normal(0, NOISE, (len(shown), SIDE, SIDE))
    brain, network = _watch(inputs[:TRAINING], seed)
    right, usual = [], []
    for values in inputs[TRAINING:]:
        brain.step(values)
        truth = brain.signals["belief"].slots[0]
        values[:PATCH, :PATCH] = np.nan
        brain.step(values)
        right.append(brain.signals["belief"].slots[0] == truth)
        usual.append(network.kernels.visits[: network.tree.first_slot[1]].argmax() == truth)
    return {"the prior from above": mean(right), "the commonest patch": mean(usual)}


def checkerboard(seed: int) -> dict[str, float]:
    """Return the accuracy of read-outs of which colour of a 3 x 3 board a point is on."""
    points = np.random.default_rng(seed).uniform(0, 3, (2 * TRAINING + TESTS, 2))
    labels = points.astype(int).sum(axis=1) % 2
    codes = _codes(_watch(points[:-TESTS], seed)[0], points)
    return {"beliefs": _linear_accuracy(codes, labels), "raw inputs": _linear_accuracy(points, labels)}


def matching(seed: int) -> dict[str, float]:
    """Return the accuracy of read-outs of whether two corners, which no leaf sees both of, are the same."""
    random = np.random.default_rng(seed)
    patches, picks = random.integers(2, size=(3, PATCH, PATCH)), random.integers(3, size=TRAINING + TESTS)
    same = random.random(len(picks)) < 0.5
    inputs = random.normal(0, NOISE, (len(picks), SIDE, SIDE))
    inputs[:, :PATCH, :PATCH] += patches[picks]
    inputs[:, PATCH:, PATCH:] += patches[(picks + ~same * random.integers(1, 3, len(picks))) % 3]
    brain, network = _watch(inputs[:-TESTS], seed)
    codes, leaves = _codes(brain, inputs), network.tree.first_slot[network.tree.leaves]
    return {
        "with parents": _linear_accuracy(codes, same),
        "leaves alone": _linear_accuracy(codes[:, :leaves], same),
    }


def run(plan: Plan) -> Result:
    """Run the three, each beside its baseline."""
    figure, axes = panels(3)
    table: Table = {}
    parts = {"masked patch": fill_in, "checkerboard": checkerboard, "two corners match": matching}
    for panel, (title, part) in zip(axes, parts.items(), strict=True):
        each = [part(seed) for seed in plan.seeds(5)]
        scores = {name: [one[name] for one in each] for name in each[0]}
        table |= {f"{title}, {name}": {"right": mean(values)} for name, values in scores.items()}
        dots(panel, scores, title.capitalize())
        panel.set_xlim(0, 1.03)
    return Result(table, figure)
