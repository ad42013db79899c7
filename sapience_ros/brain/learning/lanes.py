"""Eight float32 numbers as one value, for kernels.

Most loops here run over a handful of kernels, and LLVM leaves so short a loop scalar. A `Lanes` takes
+ - * / with another or with a number, in whatever vector instructions the processor has.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core.cgutils import get_or_insert_function
from numba.extending import models, overload, register_model

from sapience_ros.brain.jit import Ints, inlined
from sapience_ros.brain.signals import Floats

LANES, BLOCK = 8, 32
CACHE_LINE = 64  # bytes
Lanes = Any
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic

_VECTOR, _INDICES = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def aligned(shape: int | tuple[int, ...], value: float = 0) -> Floats:
    """Return an array of one value that starts on a cache line, so that no `Lanes` of it straddles two."""
    size, line = int(np.prod(shape)), CACHE_LINE // 4
    spare = np.full(size + line, value, np.float32) if value else np.zeros(size + line, np.float32)
    return spare[-spare.ctypes.data % CACHE_LINE // 4 :][:size].reshape(shape)


def _repeated(builder: Any, vector: Any, number: Any) -> Any:
    first = builder.insert_element(vector(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.count)(None))


def _as_vector(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if kind == _LANES:
        return value
    return _repeated(builder, _VECTOR, context.cast(builder, value, kind, types.float32))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), _VECTOR.as_pointer())


def _pairwise(emit: Callable[[Any, Any, Any], Any]) -> Callable[[Lanes, Lanes], Lanes]:
    """Return an operation on two `Lanes`, either of which may be a number."""

    def typed(context: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pairs = zip(signature.args, arguments, strict=True)
            return emit(builder, *(_as_vector(context, builder, *pair) for pair in pairs))

        return _LANES(left, right), generate

    return intrinsic(typed)


def _define(instruction: str, *symbols: Any) -> None:
    apply = _pairwise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=("contract",)))
    for symbol in symbols:
        overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if _LANES in (a, b) else None)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv)

# Where either is NaN, these give the second.
lesser = _pairwise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
greater = _pairwise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


@intrinsic
def spread(context: Any, number: Any) -> Any:
    """Return a number in every lane."""
    return _LANES(number), lambda context, builder, _, given: _as_vector(context, builder, number, given[0])


@intrinsic
def root(context: Any, lanes: Any) -> Any:
    """Return the square roots."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        return builder.call(get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{LANES}f32"), arguments)

    return _LANES(_LANES), generate


@intrinsic
def total(context: Any, lanes: Any) -> Any:
    """Return the sum of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = arguments[0]
        for distance in (4, 2, 1):
            partners = _INDICES([lane ^ distance for lane in range(LANES)])
            sums = builder.fadd(sums, builder.shuffle_vector(sums, sums, partners))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(_LANES), generate


@intrinsic
def load_whole(context: Any, array: Any, at: Any) -> Any:
    """Return `array[at:at + LANES]`, all of which must exist. Arrays here are flat and contiguous."""
    return _LANES(array, types.intp), lambda *given: given[1].load(_address(*given), align=4)


@intrinsic
def store_whole(context: Any, array: Any, at: Any, lanes: Any) -> Any:
    """Write `array[at:at + LANES]`, all of which must exist."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, _LANES), generate


@intrinsic
def splice(context: Any, head: Any, count: Any, tail: Any) -> Any:
    """Return the first `count` lanes of `head`, and the rest of `tail`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        early = builder.icmp_signed(
            "<", _INDICES(list(range(LANES))), _repeated(builder, _INDICES, arguments[1])
        )
        return builder.select(early, arguments[0], arguments[2])

    return _LANES(_LANES, types.int32, _LANES), generate


@intrinsic
def count_below(context: Any, keys: Any, key: Any) -> Any:
    """Return how many of the first `BLOCK` of some uint32 keys are under one."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block, data = (
            ir.VectorType(ir.IntType(32), BLOCK),
            context.make_array(keys)(context, builder, arguments[0]).data,
        )
        others = builder.load(builder.bitcast(data, block.as_pointer()), align=4)
        below = builder.icmp_unsigned("<", others, _repeated(builder, block, arguments[1]))
        return builder.ctpop(builder.bitcast(below, ir.IntType(BLOCK)))

    return types.uint32(keys, types.uint32), generate


@intrinsic
def _with_lane(context: Any, lanes: Any, lane: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.insert_element(arguments[0], arguments[2], arguments[1])

    return _LANES(_LANES, types.intp, types.float32), generate


@intrinsic
def _lane(context: Any, lanes: Any, lane: Any) -> Any:
    return types.float32(_LANES, types.intp), lambda _, builder, __, given: builder.extract_element(*given)


@intrinsic
def _usually(context: Any, condition: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bit = ir.IntType(1)
        expect = get_or_insert_function(builder.module, ir.FunctionType(bit, [bit, bit]), "llvm.expect.i1")
        return builder.call(expect, [arguments[0], bit(1)])

    return types.boolean(types.boolean), generate


@inlined
def peek(array: Floats, at: int) -> Lanes:
    """Return `array[at:at + LANES]`, with zeros past the array's end."""
    if _usually(at <= len(array) - LANES):
        return load_whole(array, at)
    lanes = spread(0)
    for lane in range(len(array) - at):
        lanes = _with_lane(lanes, lane, array[at + lane])
    return lanes


@inlined
def load(array: Floats, at: int, count: int) -> Lanes:
    """Return up to `count` numbers from `array[at:]`, and then zeros."""
    return splice(peek(array, at), count, spread(0))


@inlined
def store(array: Floats, at: int, count: int, lanes: Lanes) -> None:
    """Write up to `count` lanes to `array[at:]`."""
    if _usually(count >= LANES):
        store_whole(array, at, lanes)
    else:
        for lane in range(count):
            array[at + lane] = _lane(lanes, lane)


@inlined
def gather(array: Floats, indices: Ints, at: int) -> Lanes:
    """Return `array[indices[at:at + LANES]]`, with the last index repeated where they run out."""
    lanes, whole = spread(0), _usually(at <= len(indices) - LANES)
    for lane in range(LANES):
        entry = np.uint64(at + lane if whole else min(at + lane, len(indices) - 1))
        lanes = _with_lane(lanes, lane, array[np.uint32(indices[entry])])
    return lanes


@inlined
def decay(exponents: Lanes) -> Lanes:
    """Return exp(x), to 1e-5, for x from -12 to 0: the series of exp(x / 32), squared five times."""
    x = exponents * (1 / 32)
    power = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120)))))
    for _ in range(5):
        power *= power
    return power


@inlined
def entropy_term(shares: Lanes) -> Lanes:
    """Return -p log₂ p, to 1e-4, for p from 0 to 1: by the series of artanh, on p's fourth root."""
    fourth_root = root(root(shares))
    z = (1 - fourth_root) / (1 + fourth_root)
    square = z * z
    return shares * z * (1 + square * (1 / 3 + square * (1 / 5 + square * (1 / 7)))) * (8 / math.log(2))


@inlined
def normalise(weights: Floats) -> None:
    """Scale weights to sum to 1, unless they are all 0."""
    sums, count = spread(0), len(weights)
    if count == LANES:  # a node's code, by default
        whole = total(load_whole(weights, 0))
        if whole > 0:
            store_whole(weights, 0, load_whole(weights, 0) / whole)
        return
    for at in range(0, count, LANES):
        sums += load(weights, at, count - at)
    whole = total(sums)
    if whole > 0:
        for at in range(0, count, LANES):
            store(weights, at, count - at, load(weights, at, count - at) / whole)
