"""A vector of 16 float32 values for kernels.

LLVM maps it to whatever the CPU has: one AVX-512 register, two of AVX2, four of NEON. Lanes
support + - * /, with a scalar on either side. Comparisons give a `Mask`.
Loads and stores count elements from the start of a C-contiguous array, and check no bounds.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from asrkit.kernels.numba_internals import NO_REFERENCE_COUNTS, cpu_features

LANES = 16

# An intrinsic is defined with a typing context, but called without one.
intrinsic: Callable[[Any], Any] = extending.intrinsic

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_DOUBLES = ir.VectorType(ir.DoubleType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_BITS = ir.VectorType(ir.IntType(1), LANES)
_CONTRACT = ("contract",)


def whole_blocks(count: int) -> int:
    """Rounded up to a multiple of the lanes."""
    return -(-count // LANES) * LANES


def aligned(shape: tuple[int, ...], value: Any = 0, dtype: Any = np.float32) -> np.ndarray:
    """An array of 4-byte values in which no vector straddles two cache lines."""
    room = np.empty(math.prod(shape) + LANES, dtype)
    first = -room.ctypes.data // room.itemsize % LANES
    array = room[first : first + len(room) - LANES].reshape(shape)
    if value is not None:
        array[...] = value
    return array


class _Vector(types.Type):
    def __init__(self, name: str, llvm_type: ir.Type) -> None:
        super().__init__(name)
        self.llvm_type = llvm_type


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, vector.llvm_type)


Lanes = _Vector("Lanes", _FLOATS)
Mask = _Vector("Mask", _BITS)


def _broadcast(builder: Any, scalar: Any) -> Any:
    vector = ir.VectorType(scalar.type, LANES)
    first = builder.insert_element(vector(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _call(builder: Any, name: str, result: ir.Type, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _lanewise(result: Any, build: Callable[..., Any], *operands: Any) -> Any:
    """The signature and code of an operation on lanes, whose scalar operands are broadcast."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        vectors = [
            value
            if isinstance(kind, _Vector)
            else _broadcast(builder, context.cast(builder, value, kind, types.float32))
            for kind, value in zip(operands, values, strict=True)
        ]
        return build(builder, *vectors)

    return result(*operands), generate


def _unary(build: Callable[..., Any], result: Any = Lanes) -> Any:
    return intrinsic(lambda _, a: _lanewise(result, build, a))


def _binary(build: Callable[..., Any], result: Any = Lanes) -> Any:
    return intrinsic(lambda _, a, b: _lanewise(result, build, a, b))


def _define_operator(symbols: list[Any], build: Callable[..., Any], result: Any = Lanes) -> None:
    operation = _binary(build, result)

    def apply(a: Any, b: Any) -> Any:
        return operation(a, b)

    def choose(a: Any, b: Any) -> Any:
        return apply if Lanes in (a, b) else None

    for symbol in symbols:
        overload(symbol, jit_options={"forceinline": True, **NO_REFERENCE_COUNTS})(choose)


_define_operator(
    [operator.add, operator.iadd], lambda builder, a, b: builder.fadd(a, b, flags=_CONTRACT)
)
_define_operator(
    [operator.sub, operator.isub], lambda builder, a, b: builder.fsub(a, b, flags=_CONTRACT)
)
_define_operator(
    [operator.mul, operator.imul], lambda builder, a, b: builder.fmul(a, b, flags=_CONTRACT)
)
_define_operator([operator.truediv], lambda builder, a, b: builder.fdiv(a, b))
_define_operator([operator.gt], lambda builder, a, b: builder.fcmp_ordered(">", a, b), Mask)
_define_operator([operator.lt], lambda builder, a, b: builder.fcmp_ordered("<", a, b), Mask)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _halves(builder: Any, vector: Any) -> list[Any]:
    width = vector.type.count // 2
    orders = (list(range(at, at + width)) for at in (0, width))
    indices = ir.VectorType(ir.IntType(32), width)
    return [builder.shuffle_vector(vector, vector, indices(order)) for order in orders]


def _fold(builder: Any, vector: Any, combine: Callable[..., Any]) -> Any:
    """Combine the lanes pairwise, in an order that is the same on every CPU."""
    while vector.type.count > 1:
        vector = combine(*_halves(builder, vector))
    return builder.extract_element(vector, ir.IntType(32)(0))


def _polynomial(builder: Any, x: Any, coefficients: list[float]) -> Any:
    """The highest power comes first. Terms are joined in pairs, which need not wait in turn."""
    terms = [_FLOATS(coefficient) for coefficient in reversed(coefficients)]
    while len(terms) > 1:
        joined = [
            builder.fadd(builder.fmul(high, x, flags=_CONTRACT), low, flags=_CONTRACT)
            for low, high in zip(terms[::2], terms[1::2], strict=False)
        ]
        terms, x = joined + terms[2 * len(joined) :], builder.fmul(x, x)
    return terms[0]


def _exp(builder: Any, x: Any) -> Any:
    # e^x = 2^n * 2^f, with n whole and |f| <= 1/2. Adding 1.5 * 2^23 rounds to n, and leaves n
    # in the low bits, from where it is shifted into the exponent.
    power = builder.fmul(_larger(builder, x, _FLOATS(-60.0)), _FLOATS(1.4426950408889634))
    shifted = builder.fadd(power, _FLOATS(12582912.0))
    fraction = builder.fsub(power, builder.fsub(shifted, _FLOATS(12582912.0)))
    mantissa = _polynomial(builder, fraction, _EXP2)
    exponent = builder.shl(builder.bitcast(shifted, _INTEGERS), _INTEGERS(23))
    return builder.bitcast(builder.add(builder.bitcast(mantissa, _INTEGERS), exponent), _FLOATS)


def _log(builder: Any, x: Any) -> Any:
    # x = 2^n * (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
    bits = builder.bitcast(x, _INTEGERS)
    exponent = builder.ashr(builder.sub(bits, _INTEGERS(0x3F3504F3)), _INTEGERS(23))
    mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, _INTEGERS(23))), _FLOATS)
    fraction = builder.fsub(mantissa, _FLOATS(1.0))
    whole = builder.fmul(builder.sitofp(exponent, _FLOATS), _FLOATS(0.6931471805599453))
    rest = builder.fmul(_polynomial(builder, fraction, _LOG1P), fraction, flags=_CONTRACT)
    return builder.fadd(rest, whole, flags=_CONTRACT)


# Chebyshev interpolants of 2^f and of log(1 + f) / f, good to float32 precision.
_EXP2 = [0.0013390863, 0.0096760319, 0.055503571, 0.24022107, 0.69314719, 1.0000001]
_LOG1P = [
    -0.098953507,
    0.16126248,
    -0.17278206,
    0.19913348,
    -0.24968907,
    0.33334606,
    -0.50000375,
    0.99999997,
]

splat = _unary(lambda _, a: a)
sqrt = _unary(lambda builder, a: _call(builder, "llvm.sqrt.v16f32", _FLOATS, a))
exp = _unary(_exp)  # arguments below -60, and NaN, count as -60: products never turn subnormal
log = _unary(_log)  # for positive normal numbers
maximum = _binary(_larger)
minimum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
largest = _unary(
    lambda builder, a: _fold(builder, a, lambda x, y: _larger(builder, x, y)), types.float32
)
total = _unary(lambda builder, a: _fold(builder, a, builder.fadd), types.float32)
where = intrinsic(lambda _, mask, a, b: _lanewise(Lanes, ir.IRBuilder.select, mask, a, b))
# Lane i takes the value of lane i - 1, or of lane i + 1. The ends wrap round.
from_before = _unary(lambda b, a: b.shuffle_vector(a, a, _INTEGERS([LANES - 1, *range(LANES - 1)])))
from_after = _unary(lambda b, a: b.shuffle_vector(a, a, _INTEGERS([*range(1, LANES), 0])))
# Bit i of the integer is lane i of the mask.
bits = _unary(
    lambda b, mask: b.zext(b.bitcast(mask, ir.IntType(LANES)), ir.IntType(64)), types.int64
)


def _address(context: Any, builder: Any, signature: Any, values: Any, pointee: ir.Type) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), pointee.as_pointer())


def _holds(array: Any, *dtypes: Any) -> bool:
    return isinstance(array, types.Array) and array.layout == "C" and array.dtype in dtypes


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """16 elements of float32. Those of an int32 array pass as bit patterns, for `where` alone."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values, _FLOATS), align=4)

    usable = _holds(array, types.float32, types.int32)
    return (Lanes(array, types.int64), generate) if usable else None


@intrinsic
def load_row(_: Any, array: Any, start: Any) -> Any:
    """As `load`, but lanes that would lie beyond the array are zero."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values, _FLOATS)
        left = builder.sub(context.make_array(array)(context, builder, values[0]).nitems, values[1])
        result, spare = (cgutils.alloca_once(builder, _FLOATS) for _ in range(2))
        is_whole = builder.icmp_signed(">=", left, left.type(LANES))
        with builder.if_else(is_whole, likely=True) as (whole, part):
            with whole:
                builder.store(builder.load(address, align=4), result)
            with part:
                builder.store(_FLOATS(0.0), spare)
                count = _call(builder, "llvm.smax.i64", left.type, left, left.type(0))
                cgutils.raw_memcpy(builder, spare, address, count, 4)
                builder.store(builder.load(spare), result)
        return builder.load(result)

    return (Lanes(array, types.int64), generate) if _holds(array, types.float32) else None


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start bringing an element into the cache. It may lie outside the array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values, ir.IntType(8))
        for_reading, to_keep, as_data = map(ir.IntType(32), (0, 3, 1))
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, for_reading, to_keep, as_data)

    return types.none(array, types.int64), generate


@intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, _FLOATS), align=4)

    usable = _holds(array, types.float32, types.int32)
    return (types.none(array, types.int64, Lanes), generate) if usable else None


@intrinsic
def store_first(_: Any, array: Any, start: Any, lanes: Any, count: Any) -> Any:
    """As `store`, but of the first `count` lanes alone."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values, _FLOATS)
        limit = _broadcast(builder, builder.trunc(values[3], ir.IntType(32)))
        wanted = builder.icmp_signed("<", _INTEGERS(list(range(LANES))), limit)
        arguments = values[2], address, ir.IntType(32)(4), wanted
        _call(builder, "llvm.masked.store.v16f32.p0", ir.VoidType(), *arguments)

    usable = _holds(array, types.float32)
    return (types.none(array, types.int64, Lanes, types.int64), generate) if usable else None


@intrinsic
def add_into(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Add the lanes to 16 elements of float64."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values, _DOUBLES)
        added = builder.fadd(builder.load(address, align=8), builder.fpext(values[2], _DOUBLES))
        builder.store(added, address, align=8)

    usable = _holds(array, types.float64)
    return (types.none(array, types.int64, Lanes), generate) if usable else None


@intrinsic
def element(_: Any, array: Any, at: Any) -> Any:
    """`array.flat[at]`, without numba's test for a negative index."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointee = context.get_data_type(array.dtype)
        return builder.load(_address(context, builder, signature, values, pointee))

    return array.dtype(array, types.int64), generate


@intrinsic
def gather(_: Any, array: Any, offset: Any, indices: Any, start: Any) -> Any:
    """Lane i is `array.flat[offset + indices[start + i]]`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        base = _address(context, builder, signature, values, ir.FloatType())
        table = context.make_array(indices)(context, builder, values[2]).data
        table = builder.gep(table, [values[3]])
        vector = _FLOATS(ir.Undefined)
        for lane in map(ir.IntType(32), range(LANES)):
            at = builder.zext(builder.load(builder.gep(table, [lane])), ir.IntType(64))
            vector = builder.insert_element(vector, builder.load(builder.gep(base, [at])), lane)
        return vector

    usable = _holds(array, types.float32) and _holds(indices, types.uint32)
    return (Lanes(array, types.int64, indices, types.int64), generate) if usable else None


@intrinsic
def permuted(_: Any, lanes: Any, indices: Any, start: Any) -> Any:
    """Lane i is lane `indices[start + i] % 16` of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        table = context.make_array(indices)(context, builder, values[1]).data
        as_bytes = ir.VectorType(ir.IntType(8), LANES).as_pointer()
        table = builder.bitcast(builder.gep(table, [values[2]]), as_bytes)
        chosen = builder.zext(builder.load(table, align=1), _INTEGERS)
        if "+avx512f" in cpu_features(context):
            return _pick(builder, values[0], chosen)
        # LLVM finds the instruction only for vectors that fit one register.
        low, high = _halves(builder, values[0])
        picked = []
        for half in _halves(builder, chosen):
            is_low = builder.icmp_unsigned("==", builder.and_(half, half.type(8)), half.type(0))
            picked.append(
                builder.select(is_low, _pick(builder, low, half), _pick(builder, high, half))
            )
        return builder.shuffle_vector(*picked, _INTEGERS(list(range(LANES))))

    return (Lanes(Lanes, indices, types.int64), generate) if _holds(indices, types.uint8) else None


def _pick(builder: Any, vector: Any, indices: Any) -> Any:
    width, picked = vector.type.count, vector.type(ir.Undefined)
    indices = builder.and_(indices, indices.type(width - 1))
    for lane in map(ir.IntType(32), range(width)):
        value = builder.extract_element(vector, builder.extract_element(indices, lane))
        picked = builder.insert_element(picked, value, lane)
    return picked


@intrinsic
def transpose(_: Any, source: Any, start: Any, stride: Any, target: Any, to: Any) -> Any:
    """Take 16 vectors that lie `stride` apart, and store their 16 columns one after another."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        first = _address(context, builder, signature, values, ir.FloatType())
        starts = (builder.mul(values[2], values[2].type(row)) for row in range(LANES))
        pointers = (builder.gep(first, [at]) for at in starts)
        rows = [builder.load(builder.bitcast(p, _FLOATS.as_pointer()), align=4) for p in pointers]
        half = LANES // 2
        zips = [
            _INTEGERS([at + lane // 2 + LANES * (lane % 2) for lane in range(LANES)])
            for at in (0, half)
        ]
        for _ in range(4):  # each perfect shuffle moves one bit from the row to the column
            pairs = zip(rows[:half], rows[half:], strict=True)
            rows = [builder.shuffle_vector(a, b, order) for a, b in pairs for order in zips]
        data = context.make_array(target)(context, builder, values[3]).data
        columns = builder.bitcast(builder.gep(data, [values[4]]), _FLOATS.as_pointer())
        for index, column in enumerate(rows):
            builder.store(column, builder.gep(columns, [ir.IntType(64)(index)]), align=4)

    usable = _holds(source, types.float32) and _holds(target, types.float32)
    index = types.int64
    return (types.none(source, index, index, target, index), generate) if usable else None


@intrinsic
def trailing_zeros(_: Any, word: Any) -> Any:
    """The position of the lowest set bit of a word that is not zero."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(1))

    return types.int64(types.int64), generate
