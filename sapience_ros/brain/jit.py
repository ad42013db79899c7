"""How the hot loops are compiled, and the few primitives that they share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic
from numpy.typing import NDArray

Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Doubles = NDArray[np.float64]
RandomState = NDArray[np.uint64]

LANES = 8

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function to cached machine code.

    It cannot allocate (`_nrt=False`), which also spares it numba's reference counting. Sums may be
    vectorised, in an order that is fixed at compile time. NaN and infinity keep their meaning.
    Indices are not checked: that is the caller's job.
    """
    options = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}, "_nrt": False}
    return cast("Function", njit(cache=True, nogil=True, **options)(function))


def _add_lanes(context: Any, target: Any, at: Any, source: Any, start: Any, scale: Any) -> Any:
    """`target[at:at + LANES] += scale * source[start:start + LANES]`, on flat float32 arrays.

    This is one vector instruction. LLVM leaves so short a loop scalar.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), LANES)

        def address(position: int) -> Any:
            array = context.make_array(signature.args[position])(context, builder, arguments[position])
            element = builder.gep(array.data, [arguments[position + 1]])
            return builder.bitcast(element, vector.as_pointer())

        first = builder.insert_element(vector(ir.Undefined), arguments[4], ir.IntType(32)(0))
        scales = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))
        change = builder.fmul(scales, builder.load(address(2), align=4))
        builder.store(builder.fadd(builder.load(address(0), align=4), change), address(0), align=4)

    return types.void(target, types.intp, source, types.intp, types.float32), generate


add_lanes: Callable[..., None] = intrinsic(_add_lanes)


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
