"""How much the networks should heed each feature's last change.

Where the present is enough, history only gives a network more ways to be wrong. Where a speed is not sensed,
it is all there is. So it is heeded as far as it foretells the next change better than the present does.
"""

from __future__ import annotations

import numpy as np

from sapience_ros.brain.learning.standardiser import Standardiser
from sapience_ros.brain.learning.states import StateSpace
from sapience_ros.brain.signals import Floats

PRODUCTS, ROWS_PER_PRODUCT = 64, 8  # of random mixtures of the present, which stand for what is not linear
RIDGE, LEAST_CARRIED, GENEROSITY = 1e-3, 0.1, 2.0


def _standard(rows: Floats) -> Floats:
    (scale := Standardiser(rows.shape[1])).fit(rows)
    return scale(rows)


def _carried_on(changes: Floats) -> Floats:
    """Return the variance of each coming change (the right half) that goes on from the last (the left)."""
    last, coming = np.hsplit(changes, 2)
    return np.asarray(
        np.square((last * coming).mean(axis=0).clip(0)) / (np.square(last).mean(axis=0) + RIDGE)
    )


def emphasis(space: StateSpace, states: Floats, arrivals: Floats) -> Floats:
    """Return the emphasis for each column of the state, from the states before and after some steps."""
    present = _standard(np.hstack([states[:, : space.features], arrivals[:, space.action]]))
    count, random = min(PRODUCTS, len(states) // ROWS_PER_PRODUCT), np.random.default_rng(0)
    one, other = (
        present @ random.standard_normal((2, present.shape[1], count), np.float32) / present.shape[1] ** 0.5
    )
    known = np.hstack([present, one * other, np.ones((len(states), 1), np.float32)])
    changes = _standard(np.hstack([states[:, space.change], arrivals[:, space.change]]))
    ridge = np.float32(RIDGE * len(known)) * np.eye(known.shape[1], dtype=np.float32)
    gains = _carried_on(changes - known @ np.linalg.solve(known.T @ known + ridge, known.T @ changes))
    # One feature's gain may only be a curve that the products missed, so the whole body's share counts too.
    need = GENEROSITY * np.sqrt(gains) * min(gains.sum() / (_carried_on(changes).sum() + LEAST_CARRIED), 1)
    heeded = space.emphasis.copy()
    heeded[space.change] = np.maximum(heeded[space.change], need.clip(max=1))
    return heeded
