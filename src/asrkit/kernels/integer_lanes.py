"""Integer vectors for kernels: rounding lanes to 16 bits, and exact products in registers.

The product is generic LLVM code, from which x86 gets vpmaddwd or vpdpwssd. Those multiply pairs
of 16-bit values, and so do twice the work of a float32 multiply-add. Arm gets smlal.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config

from asrkit.kernels.lanes import (
    _FLOATS,
    _INTEGERS,
    LANES,
    Lanes,
    _address,
    _broadcast,
    _holds,
    intrinsic,
)

_FEATURES = config.CPU_FEATURES or codegen.get_host_cpu_features()
_HAS_PAIR_PRODUCTS = "+sse2" in _FEATURES
# The rows whose sums fill the registers. Sums are exact, so results do not depend on it.
TILE_ROWS = 12 if "+avx512bw" in _FEATURES else 6 if _HAS_PAIR_PRODUCTS else 5

_SHORTS = ir.VectorType(ir.IntType(16), LANES)
_PAIRS = ir.VectorType(ir.IntType(16), 2 * LANES)
_WIDE_PAIRS = ir.VectorType(ir.IntType(32), 2 * LANES)


def _rounded(builder: Any, vector: Any) -> Any:
    """Adding 1.5 * 2^23 leaves the nearest whole number in the low bits."""
    shifted = builder.fadd(vector, _FLOATS(12582912.0))
    return builder.trunc(builder.bitcast(shifted, _INTEGERS), _SHORTS)


@intrinsic
def store_rounded(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Store lanes, which must lie within ±32767, as 16 elements of int16."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values, _SHORTS)
        builder.store(_rounded(builder, values[2]), address, align=2)

    return (types.none(array, types.int64, Lanes), generate) if _holds(array, types.int16) else None


@intrinsic
def store_pairs(_: Any, array: Any, start: Any, first: Any, second: Any) -> Any:
    """As `store_rounded`, but of 32 elements, taken from the two vectors in turn."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        order = _WIDE_PAIRS([lane // 2 + LANES * (lane % 2) for lane in range(2 * LANES)])
        pairs = builder.shuffle_vector(*(_rounded(builder, each) for each in values[2:]), order)
        builder.store(pairs, _address(context, builder, signature, values, _PAIRS), align=2)

    usable = _holds(array, types.int16)
    return (types.none(array, types.int64, Lanes, Lanes), generate) if usable else None


def _add_pair_products(builder: Any, totals: Any, pair: Any, weights: Any) -> Any:
    """Add pair[0] * weights[2i] + pair[1] * weights[2i + 1] to lane i. `pair` points to int16.

    The two forms give the same sums. LLVM finds x86's instructions in one, and Arm's in the other.
    """
    halves = [_INTEGERS(list(range(odd, 2 * LANES, 2))) for odd in (0, 1)]
    if _HAS_PAIR_PRODUCTS:
        both = builder.load(builder.bitcast(pair, ir.IntType(32).as_pointer()), align=2)
        pairs = builder.bitcast(_broadcast(builder, both), _PAIRS)
        products = builder.mul(builder.sext(pairs, _WIDE_PAIRS), builder.sext(weights, _WIDE_PAIRS))
        even, odd = (builder.shuffle_vector(products, products, half) for half in halves)
        return builder.add(totals, builder.add(even, odd))
    for at, half in enumerate(halves):
        value = _broadcast(builder, builder.load(builder.gep(pair, [ir.IntType(32)(at)])))
        factors = value, builder.shuffle_vector(weights, weights, half)
        totals = builder.add(totals, builder.mul(*(builder.sext(f, _INTEGERS) for f in factors)))
    return totals


@intrinsic
def multiply_tile(
    _: Any, rows: Any, row: Any, width: Any, panels: Any, panel: Any, sums: Any, to: Any, gap: Any
) -> Any:
    """Multiply the tile of int16 rows that starts with number `row` by one panel of 16 columns.

    `rows` is read as (tiles, width / 16, TILE_ROWS, 16), so that one pointer reaches a whole tile,
    and `panels`, of int8 or int16, as (panels, width / 2, 16, 2).
    Each row's 16 sums, which must fit int32, are stored as float32, `gap` apart from `to` on.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        _, row, width, _, panel, _, to, gap = values
        left, right, result = (
            context.make_array(signature.args[at])(context, builder, values[at]).data
            for at in (0, 3, 5)
        )
        index, stored = width.type, ir.VectorType(context.get_data_type(panels.dtype), 2 * LANES)

        def pointer(data: Any, start: Any, pointee: ir.Type) -> Any:
            return builder.bitcast(builder.gep(data, [start]), pointee.as_pointer())

        columns = pointer(right, builder.mul(panel, builder.mul(width, index(LANES))), stored)
        tile = builder.gep(left, [builder.mul(row, width)])
        totals = [cgutils.alloca_once_value(builder, _INTEGERS(None)) for _ in range(TILE_ROWS)]
        with (
            cgutils.for_range(builder, builder.udiv(width, index(LANES))) as block,
            cgutils.for_range(builder, index(LANES // 2)) as pair,
        ):
            number = builder.add(builder.mul(block.index, index(LANES // 2)), pair.index)
            weights = builder.load(builder.gep(columns, [number]), align=1)
            inputs = builder.gep(tile, [builder.mul(block.index, index(TILE_ROWS * LANES))])
            inputs = builder.gep(inputs, [builder.mul(pair.index, index(2))])
            for at, total in enumerate(totals):
                own = builder.gep(inputs, [index(at * LANES)])
                builder.store(_add_pair_products(builder, builder.load(total), own, weights), total)
        for at, total in enumerate(totals):
            target = pointer(result, builder.add(to, builder.mul(gap, index(at))), _FLOATS)
            builder.store(builder.sitofp(builder.load(total), _FLOATS), target, align=4)

    usable = (
        _holds(rows, types.int16)
        and _holds(panels, types.int8, types.int16)
        and _holds(sums, types.float32)
    )
    whole = types.int64
    signature = types.none(rows, whole, whole, panels, whole, sums, whole, whole)
    return (signature, generate) if usable else None
