"""The belief network's pass in plain NumPy: what the numba kernels are tested and timed against.

It shares the tree's layout and learned arrays with them, and no arithmetic. Nodes of one size are
stacked and done at once, so that it is as fast as NumPy goes.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sapience_ros.brain.belief_network.passes import Encoder
from sapience_ros.brain.belief_network.pearl import SMOOTHING

Array = NDArray[Any]


class Result(NamedTuple):
    """Dense over all slots, but for the gain."""

    likelihoods: Array
    beliefs: Array
    information_gain: float


def _normalised(rows: Array) -> Array:
    return np.asarray(rows / np.maximum(rows.sum(-1, keepdims=True), 1e-37))


def _split(nodes: Array, *keys: Array) -> list[Array]:
    _, kinds = np.unique(np.column_stack([key[nodes] for key in keys]), axis=0, return_inverse=True)
    return [nodes[kinds.ravel() == kind] for kind in range(kinds.max() + 1)]


class Reference:
    """A frozen copy of a belief tree."""

    def __init__(self, encoder: Encoder, active: int) -> None:
        tree, kernels = encoder.tree, encoder.kernels
        self.encoder, self.active, self.live = encoder, active, kernels.visits > 0
        self.width = width = int(tree.first_message[1])
        capacities, dimensions = np.diff(tree.first_slot), np.diff(tree.first_input)

        def slots(nodes: Array) -> Array:
            return np.asarray(
                tree.first_slot[nodes, None]
                + np.arange(max(kernels.used[nodes].max(), active + 1)) % capacities[nodes[0]]
            )

        self.leaves = []
        for nodes in _split(np.arange(tree.leaves), capacities, dimensions):
            inputs = tree.inputs[tree.first_input[nodes, None] + np.arange(dimensions[nodes[0]])]
            rows = tree.first_centre[nodes, None] + capacities[nodes[0]] * np.arange(inputs.shape[1])
            centres = kernels.centres[
                rows[..., None] + (slots(nodes) - tree.first_slot[nodes, None])[:, None]
            ]
            self.leaves.append((slots(nodes), inputs, centres))

        self.levels = []
        children = np.arange(tree.leaves)
        while children[0] < len(tree.parent):
            edges = []
            for nodes in _split(children, capacities):
                states = slots(nodes) - tree.first_slot[nodes, None]
                counts = kernels.counts[
                    (tree.first_table[nodes, None] + states * width)[..., None] + np.arange(width)
                ]
                totals = kernels.totals[tree.first_message[nodes, None] + np.arange(width)]
                tables = (1 - SMOOTHING) * counts / np.maximum(totals, 1e-6)[:, None]
                tables += (SMOOTHING / kernels.used[nodes, None, None]).astype(np.float32)
                edges.append((nodes - children[0], slots(nodes), tables))
            parents, starts, owners = np.unique(tree.parent[children], return_index=True, return_inverse=True)
            self.levels.append((edges, tree.first_slot[parents, None] + np.arange(width), starts, owners))
            children = parents

    def infer(self, values: Array, root_prior: Array) -> Result:
        """Pass messages up and down, for inputs that are all known."""
        encoder, active = self.encoder, self.active
        likelihoods = np.zeros(len(self.live), np.float32)
        for slots, inputs, centres in self.leaves:
            offsets = (values[inputs, None] - centres) * encoder.gains[inputs, None]
            scores = np.where(
                self.live[slots],
                np.square(offsets).sum(1) * encoder.kernels.precision[slots],
                np.inf,
            )
            closeness = np.exp(np.maximum(encoder.sharpness * (scores.min(1, keepdims=True) - scores), -12))
            runner_up = np.partition(closeness, -active - 1)[:, [-active - 1]]
            likelihoods[slots] = _normalised((closeness - runner_up).clip(0) * encoder.evidence[slots])

        upward = []
        for edges, slots, starts, owners in self.levels:
            messages = np.empty((len(owners), self.width), np.float32)
            for rows, below, tables in edges:
                messages[rows] = (likelihoods[below][:, None] @ tables)[:, 0]
            product = np.multiply.reduceat(messages, starts) * encoder.evidence[slots] * self.live[slots]
            best = np.argsort(-product, kind="stable")[:, :active]
            likelihoods[np.take_along_axis(slots, best, 1)] = _normalised(
                np.take_along_axis(product, best, 1)
            )
            upward.append((messages, product))

        priors = np.zeros_like(likelihoods)
        priors[-self.width :] = root_prior
        for (edges, slots, _, owners), (messages, product) in zip(
            self.levels[::-1], upward[::-1], strict=True
        ):
            downward = _normalised((priors[slots] * product)[owners] / messages)
            for rows, below, tables in edges:
                priors[below] = (tables @ downward[rows, :, None])[..., 0]

        first = encoder.tree.first_slot
        beliefs = likelihoods * priors
        beliefs /= np.add.reduceat(beliefs, first[:-1]).repeat(np.diff(first))
        p, q = priors[beliefs > 0], beliefs[beliefs > 0]
        inside = (p * np.log2(2 * p / (p + q)) + q * np.log2(2 * q / (p + q))).sum()
        nodes = len(first) - 1
        return Result(likelihoods, beliefs, float(inside + nodes - p.sum()) / (2 * nodes))
