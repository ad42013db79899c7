"""How the hot loops are compiled, and the few primitives that they share."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Doubles = NDArray[np.float64]
Index = int | np.int64  # a kernel is compiled anew for each plain constant that it is called with
RandomState = NDArray[np.uint64]

Function = TypeVar("Function", bound=Callable[..., Any])

_compiled = partial(
    njit, cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"}, _nrt=False
)


def kernel(function: Function) -> Function:
    """Compile a function to cached machine code.

    It cannot allocate (`_nrt=False`), which also spares it numba's reference counting. Sums may be
    vectorised, in an order that is fixed at compile time. NaN and infinity keep their meaning.
    Indices are not checked: that is the caller's job.
    """
    return cast("Function", _compiled()(function))


def inlined(function: Function) -> Function:
    """Compile a kernel into its callers. Passing a tuple of arrays costs more than a small node does."""
    return cast("Function", _compiled(forceinline=True)(function))


@inlined
def normalise(weights: NDArray[np.float32]) -> None:
    """Scale weights to sum to 1, unless they are all 0."""
    whole = np.float32(0)
    for index in range(len(weights)):
        whole += weights[index]
    if whole > 0:
        for index in range(len(weights)):
            weights[index] /= whole


def random_state(seed: int, stream: str) -> RandomState:
    """Return the state of a random stream of its own for each seed and name."""
    return np.random.SeedSequence([seed, *stream.encode()]).generate_state(1, np.uint64).astype(np.uint64)


@kernel
def uniform(state: RandomState) -> float:
    """Return a number in [0, 1), by SplitMix64, and advance `state`."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = (state[0] ^ (state[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) / 2.0**53
