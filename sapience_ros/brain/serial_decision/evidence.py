"""Statistics for hindsight: what, among some groups of numbers, explains the outcomes of a few hundred steps.

A group makes two steps alike by the correlation of their numbers, and a product of such likenesses stands for
an interaction. Every test leaves each step out of its own prediction, so chance explains nothing.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from sapience_ros.brain.signals import Floats

LIMIT = 4.0  # in spreads
NOTABLE = 2.0  # in standard errors
LEAST_NOISE = 0.05  # of the outcomes' variance


def standardised(values: Floats) -> Floats:
    """Return each column in spreads from its mean. One that does not vary is 0."""
    offsets = values - values[0]
    offsets -= offsets.mean(axis=0)
    spreads = np.sqrt(np.square(offsets, dtype=np.float64).mean(axis=0)).astype(np.float32)
    return np.asarray((offsets / np.where(spreads > 0, spreads, 1)).clip(-LIMIT, LIMIT))


def likeness(values: Floats) -> Floats:
    """Return how alike each two rows are. A row is about 1 to itself."""
    standard = standardised(values)
    return np.asarray(standard @ standard.T / np.float32(max(standard.any(axis=0).sum(), 1)))


def _with_pairs(groups: Sequence[Floats]) -> list[Floats]:
    return [*groups, *(a * b for a, b in itertools.combinations_with_replacement(groups, 2))]


def unexplained(outcomes: Floats, action: Floats, groups: Sequence[Floats], idle: Sequence[Floats]) -> Floats:
    """Return what kernel ridge regression on the other steps leaves of each standardised outcome.

    All but the outcomes are likenesses. There is a term for each group and each pair of groups, and another
    for that with the action, unless a group is `idle`. A term is weighted by how well it lines up with the
    outcomes (Cortes and others, 2012).
    """
    active = _with_pairs(groups)
    terms = [*(_with_pairs([*groups, *idle]) if idle else active), *(action * term for term in active)]
    terms += [action] * bool(groups)
    kernel, squares = np.zeros((len(outcomes),) * 2, np.float32), np.square(outcomes)
    for term in terms:
        own, spread = term.diagonal(), np.square(term)
        aligned = outcomes @ term @ outcomes - own @ squares
        if aligned > NOTABLE * np.sqrt(2 * max(squares @ spread @ squares - np.sum((own * squares) ** 2), 0)):
            kernel += term * np.float32(aligned / max(spread.sum() - own @ own, 1))
    if not kernel.any():
        return outcomes
    noise = max(1 - float(kernel.diagonal().mean()), LEAST_NOISE)
    inverse = np.linalg.inv(kernel + np.float32(noise) * np.eye(len(kernel), dtype=np.float32))
    return np.asarray(inverse @ outcomes / inverse.diagonal())


def bearing(weights: Floats, candidates: Floats) -> Floats:
    """Return how strongly each standardised candidate goes with the columns of `weights`, in standard errors.

    Both have a row for each step.
    """
    flat = candidates.reshape(len(candidates), -1)
    sums, own = weights.T @ flat, np.square(weights).T @ np.square(flat)
    scores = (np.square(sums) - own).sum(axis=0) / np.sqrt(2 * np.square(own).sum(axis=0) + np.float32(1e-9))
    return np.asarray(scores.reshape(candidates.shape[1:]))


def together(scores: Floats) -> Floats:
    """Return the score of the best few along the last axis, taken as one."""
    sums = np.cumsum(-np.sort(-scores), axis=-1)
    return np.asarray((sums / np.sqrt(1 + np.arange(scores.shape[-1], dtype=np.float32))).max(axis=-1))


def improvement(before: Floats, after: Floats) -> tuple[float, float]:
    """Return by how much some squared misses have fallen: in the mean, and in standard errors."""
    gains = np.square(before) - np.square(after)
    return float(gains.mean()), float(gains.mean() / (gains.std() / np.sqrt(len(gains)) + 1e-9))
