"""Vectors of 32 floats for Numba kernels.

Numba's own vectoriser does not hold a block of sums in registers, and has no vector `exp`. These vectors are
plain LLVM values, which LLVM splits into the registers of whatever processor it compiles for.

Nothing here checks bounds, and arrays must be C-contiguous. Numba's cache does not notice edits to this file:
delete `__pycache__` after one.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 32
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), LANES))


def _operation(typed: Callable[..., Any]) -> Any:
    """An operation from a function of its argument types, which returns its signature and its code."""
    return intrinsic(typed)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = signature.args[0]
    start = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
    return builder.bitcast(start, context.get_value_type(Vector(array.dtype)).as_pointer())


def _spread(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    """`value` as a vector: a number goes into every lane."""
    if isinstance(kind, Vector):
        return value
    empty = ir.Constant(context.get_value_type(vector), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, kind, vector.dtype), ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, _INTEGERS(None))


@_operation
def load(_: Any, array: Any, offset: Any) -> Any:
    """The 32 items from `array.flat[offset]` on."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return Vector(array.dtype)(array, types.intp), code


@_operation
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write the 32 items from `array.flat[offset]` on."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, Vector(array.dtype)), code


@_operation
def item(_: Any, array: Any, offset: Any) -> Any:
    """`array.flat[offset]`, without the test for a negative index."""

    def code(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        return builder.load(builder.gep(data, [arguments[1]]))

    return array.dtype(array, types.intp), code


@_operation
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start to bring `array.flat[offset]` into the cache. It is harmless out of bounds."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        number = ir.IntType(32)
        address = builder.bitcast(_address(context, builder, signature, arguments), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        call = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(call, [address, number(0), number(3), number(1)])  # to read, to keep, as data

    return types.void(array, types.intp), code


@_operation
def full(_: Any, value: Any) -> Any:
    """`value` in every lane."""
    return Vector(value)(value), lambda context, builder, _, given: _spread(
        context, builder, given[0], value, Vector(value)
    )


@_operation
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes, in float64."""

    def code(_context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        double = ir.DoubleType()
        wide = builder.fpext(arguments[0], ir.VectorType(double, LANES))
        kind = ir.FunctionType(double, [double, wide.type])
        add = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{LANES}f64")
        return builder.call(add, [double(0), wide], fastmath=("reassoc",))

    return types.float64(vector), code


def _lanewise(emit: Callable[[Any, Any, Any], Any]) -> Any:
    """An operation on a vector and another vector or a number."""

    def typed(_: Any, left: Any, right: Any) -> Any:
        def code(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            return emit(builder, arguments[0], _spread(context, builder, arguments[1], right, left))

        return left(left, right), code

    return _operation(typed)


def _arithmetic(symbol: Any, instruction: str) -> None:
    # "contract" lets a product and a sum fuse, and allows nothing else.
    operation = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=("contract",)))

    @overload(symbol)
    def _(left, right):  # noqa: ANN001, ANN202 (Numba compares this signature with the lambda's)
        return (lambda left, right: operation(left, right)) if isinstance(left, Vector) else None


_arithmetic(operator.add, "fadd")
_arithmetic(operator.sub, "fsub")
_arithmetic(operator.mul, "fmul")
maximum = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
greater = _lanewise(lambda builder, a, b: builder.uitofp(builder.fcmp_ordered(">", a, b), a.type))  # 1 or 0


@_operation
def _low_bits_as_exponent(_: Any, vector: Any) -> Any:
    def code(_context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        bits = builder.shl(builder.bitcast(arguments[0], _INTEGERS), _INTEGERS([23] * LANES))
        return builder.bitcast(bits, arguments[0].type)

    return vector(vector), code


@_operation
def _frexp(_: Any, vector: Any) -> Any:
    """(m, e) with m * 2**e equal to a positive float32, and m from the square root of 1/2 to that of 2."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        floats, shift = arguments[0].type, _INTEGERS([23] * LANES)
        bits = builder.bitcast(arguments[0], _INTEGERS)
        exponent = builder.ashr(builder.sub(bits, _INTEGERS([0x3F3504F3] * LANES)), shift)
        mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, shift)), floats)
        return context.make_tuple(
            builder, signature.return_type, [mantissa, builder.sitofp(exponent, floats)]
        )

    return types.UniTuple(vector, 2)(vector), code


@_operation
def _wide_ldexp(_: Any, mantissa: Any, exponent: Any) -> Any:
    """float64 mantissa * 2**exponent, from float32 vectors. The exponent is whole, and -1022 or more."""

    def code(_context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        doubles, longs = ir.VectorType(ir.DoubleType(), LANES), ir.VectorType(ir.IntType(64), LANES)
        biased = builder.add(builder.fptosi(arguments[1], _INTEGERS), _INTEGERS([1023] * LANES))
        power = builder.bitcast(builder.shl(builder.zext(biased, longs), longs([52] * LANES)), doubles)
        return builder.fmul(builder.fpext(arguments[0], doubles), power)

    return Vector(types.float64)(mantissa, exponent), code


@njit(forceinline=True)
def exp2(x: Any) -> Any:
    """2**x for float32 x up to 100, to a relative 3e-7, and 2**-100 for anything smaller."""
    x = maximum(x, -100.0)
    rounder = 1.5 * 2**23 + 127  # adding it leaves round(x) + 127 in the low bits
    shifted = x + rounder
    f = x - (shifted - rounder)
    power = ((((f * 0.00132187 + 0.00967170) * f + 0.05550893) * f + 0.24022238) * f + 0.69314686) * f + 1.0
    return power * _low_bits_as_exponent(shifted)


@njit(forceinline=True)
def wide_exp(x: Any) -> Any:
    """float64 e**x for float32 x up to 0, and 0 for any below -690, which is near the end of float64."""
    bounded, rounder = maximum(x, -690.0), 1.5 * 2**23
    whole = bounded * 1.44269504 + rounder - rounder
    rest = whole * 2.12194440e-4 + (whole * -0.693359375 + bounded)  # log(2) in two parts, the first exact
    return _wide_ldexp(exp2(rest * 1.44269504) * greater(x, -690.0), whole)


@njit(forceinline=True)
def log2(x: Any) -> Any:
    """The base-2 logarithm of positive float32 x, to 5e-7."""
    mantissa, exponent = _frexp(x)
    f = mantissa - 1.0
    high = ((f * -0.14302383 + 0.23571554) * f - 0.25049735) * f + 0.28688512
    return ((((high * f - 0.36006466) * f + 0.48093232) * f - 0.72135757) * f + 1.44269482) * f + exponent
