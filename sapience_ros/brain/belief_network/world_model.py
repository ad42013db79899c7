"""Local linear models of what a command does, one for each kernel of one leaf, the host.

Each predicts the change of the inputs, and the reward, from the regressors

    z = (1, x, basis of the levels, x ⊗ levels if that is small)

with x the inputs less a fixed origin. It is a ridge regression on running sums, refitted whenever its
kernel is visited. The sums are in the sensors' own units, so the input scales are free to change.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sapience_ros.brain.belief_network.kernels import Code
from sapience_ros.brain.belief_network.passes import Encoder
from sapience_ros.brain.jit import Doubles, kernel
from sapience_ros.brain.learning.levels import Heads, add_basis
from sapience_ros.brain.signals import Floats

BLENDED = 3
SMALL_MODEL = 32  # a larger one is refitted only when its kernel is the best
MEMORY = 50.0  # steps, for a model of up to 10 regressors
RIDGE = 0.003
NOISE_RIDGE = 3.0  # the worse a model predicts, the more its slopes are shrunk


class Models(NamedTuple):
    """The models' state. Outputs are each input's change, then the reward."""

    origin: Floats
    births: Floats  # per kernel: the stamp of the kernel that the model was fitted for
    sums: Doubles  # (kernels, regressors, regressors + outputs): Σ z (z, outputs)
    slopes: Floats  # (kernels, regressors, outputs)
    errors: Floats  # per kernel: the recent share of the outputs' variance that it failed to predict
    proofs: Floats  # per kernel: the weight of the steps that `errors` rests on
    spread: Doubles  # (3, outputs): the count, mean and variance of each output


class Scratch(NamedTuple):
    """Buffers for the models' arithmetic."""

    regressors: Floats
    outputs: Floats
    system: Doubles


def new_models(kernels: int, inputs: int, regressors: int) -> tuple[Models, Scratch]:
    """Return models that know nothing, and their buffers."""
    outputs = inputs + 1
    return Models(
        origin=np.zeros(inputs, np.float32),
        births=np.zeros(kernels, np.float32),
        sums=np.zeros((kernels, regressors, regressors + outputs)),
        slopes=np.zeros((kernels, regressors, outputs), np.float32),
        errors=np.ones(kernels, np.float32),
        proofs=np.zeros(kernels, np.float32),
        spread=np.zeros((3, outputs)),
    ), Scratch(
        np.zeros(regressors, np.float32),
        np.zeros(outputs, np.float32),
        np.zeros((regressors, regressors + outputs)),
    )


@kernel
def predict(
    models: Models,
    scratch: Scratch,
    heads: Heads,
    code: Code,
    host: int,
    first: int,
    values: Floats,
    levels: Floats,
) -> float:
    """Blend the best kernels' predictions into `scratch.outputs`, and return their recent error."""
    z, outputs, inputs = scratch.regressors, scratch.outputs, len(values)
    z[:] = 0
    z[0] = 1
    for index in range(inputs):
        z[1 + index] = values[index] - models.origin[index]
    for head in range(len(levels)):
        add_basis(heads, head, levels[head], 1.0, z)
    for product in range(len(z) - heads.first[-1]):
        z[heads.first[-1] + product] = z[1 + product % inputs] * levels[product // inputs]
    total = np.float32(1e-12)
    for rank in range(BLENDED):
        total += code.weights[host, rank]
    outputs[:] = 0
    error = 0.0
    for rank in range(BLENDED):
        model, weight = code.slots[host, rank] - first, code.weights[host, rank] / total
        error += weight * models.errors[model]
        for row in range(len(z)):
            scale, slopes = weight * z[row], models.slopes[model, row]
            for output in range(len(outputs)):
                outputs[output] += scale * slopes[output]
    return error


@kernel
def adopt_kernels(models: Models, encoder: Encoder, code: Code, host: int) -> None:
    """Start the model of each newborn kernel in `code` as a copy of its origin's, worth one step."""
    first = encoder.tree.first_slot[host]
    for slot in code.slots[host]:
        model, origin = slot - first, int(encoder.kernels.origins[slot]) - first
        if models.births[model] != encoder.kernels.births[slot]:
            models.births[model] = encoder.kernels.births[slot]
            models.proofs[model] = 0
            models.errors[model] = models.errors[origin] if origin >= 0 else 1
            origin = max(origin, 0)
            share = 1 / max(models.sums[origin, 0, 0], 1)
            for row in range(models.sums.shape[1]):
                for column in range(models.sums.shape[2]):
                    models.sums[model, row, column] = share * models.sums[origin, row, column]
                for output in range(models.slopes.shape[2]):
                    models.slopes[model, row, output] = models.slopes[origin, row, output]


@kernel
def score(models: Models, predicted: Floats, actual: Floats, noise: Floats) -> float:
    """Return the mean share of the outputs' variance that a prediction missed, leaving out noise."""
    count, mean, variance = models.spread[0], models.spread[1], models.spread[2]
    error, judged = 0.0, 0
    for output in range(len(actual)):
        if output < len(noise) and noise[output]:
            continue
        judged += 1
        count[output] += 1
        offset, share = actual[output] - mean[output], 1 / count[output]
        mean[output] += share * offset
        variance[output] = (1 - share) * (variance[output] + share * offset * offset)
        scale = variance[output] + (0.1 * mean[output]) ** 2
        if scale > 0:
            error += (predicted[output] - actual[output]) ** 2 / scale
    return min(error / judged, 1.0)


@kernel
def add_step(sums: Doubles, z: Floats, actual: Floats, weight: float, memory: float) -> None:
    """Add one step to a model's sums, and let the older ones fade."""
    size, keep = len(z), 1 - weight / memory
    for row in range(size):
        scale, line = weight * z[row], sums[row]
        for column in range(size):
            line[column] = keep * line[column] + scale * z[column]
        for output in range(len(actual)):
            line[size + output] = keep * line[size + output] + scale * actual[output]


@kernel
def solve(models: Models, scratch: Scratch, heads: Heads, gains: Floats, model: int) -> None:
    """Find one model's slopes from its sums."""
    system = scratch.system
    size, width = system.shape
    for row in range(size):
        for column in range(width):
            system[row, column] = models.sums[model, row, column]
    inputs, ridge = len(gains), RIDGE + NOISE_RIDGE * models.errors[model]
    for row in range(1, size):
        if heads.first[0] <= row < heads.first[-1]:
            system[row, row] += ridge
        else:
            product = row >= heads.first[-1]
            gain = gains[(row - heads.first[-1]) % inputs if product else row - 1]
            system[row, row] += (10 * ridge if product else ridge) / gain**2 if gain > 0 else 1.0
    for pivot in range(size):  # Gaussian elimination; the matrix is positive definite
        for row in range(pivot + 1, size):
            factor = system[pivot, row] / system[pivot, pivot]
            upper, lower = system[pivot, row:], system[row, row:]
            for column in range(len(lower)):
                lower[column] -= factor * upper[column]
    for row in range(size - 1, -1, -1):
        slopes = system[row, size:]
        for later in range(row + 1, size):
            factor, known = system[row, later], system[later, size:]
            for output in range(len(slopes)):
                slopes[output] -= factor * known[output]
        for output in range(len(slopes)):
            slopes[output] /= system[row, row]
            models.slopes[model, row, output] = slopes[output] if abs(slopes[output]) < 1e18 else 0


@kernel
def learn(
    models: Models,
    scratch: Scratch,
    heads: Heads,
    encoder: Encoder,
    code: Code,
    host: int,
    values: Floats,
    levels: Floats,
    actual: Floats,
    terminated: bool,
) -> float:
    """Test the models of `code` on one real step, train them on it, and return the test's error.

    The reward of a terminal step belongs to the ending, so the models keep their own guess of it.
    """
    first = encoder.tree.first_slot[host]
    memory = MEMORY * max(len(scratch.regressors) / 10, 1) ** 2
    predict(models, scratch, heads, code, host, first, values, levels)
    if terminated:
        actual[-1] = scratch.outputs[-1]
    error = score(models, scratch.outputs, actual, encoder.noise)
    for rank in range(code.slots.shape[1]):
        model, weight = code.slots[host, rank] - first, code.weights[host, rank]
        if weight > 0.02:
            models.proofs[model] += weight
            share = weight / min(models.proofs[model] + 0.5, 3.0)
            models.errors[model] += share * (error - models.errors[model])
            add_step(models.sums[model], scratch.regressors, actual, weight, memory)
            if rank == 0 or len(scratch.regressors) <= SMALL_MODEL:
                solve(models, scratch, heads, encoder.gains, model)
    return error
