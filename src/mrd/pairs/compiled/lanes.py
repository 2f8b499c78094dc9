"""A SIMD number for Numba: WIDTH float64 values that go through every operation together.

A set of 16 points is too small for LAPACK, and a compiler cannot vectorise a factorisation that
short. With one pair of sets in each lane, ordinary scalar code fills the vector units. LLVM maps
the type to whatever the processor has.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import carray, njit, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 8

# What these names stand for exists only inside compiled code.
Lanes = Any
Mask = Any
LaneArray = Any

# These functions allocate nothing, so Numba's reference counting (`_nrt`) would be pure overhead.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cpython_wrapper": True}
compiled = njit(**_OPTIONS)
inlined = njit(**_OPTIONS, forceinline=True)

_DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(64), WIDTH)


class _LanesType(types.Type):
    pass


class _MaskType(types.Type):
    pass


_LANES, _MASK = _LanesType("Lanes"), _MaskType("Mask")


@register_model(_LanesType)
@register_model(_MaskType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        bits = ir.VectorType(ir.IntType(1), WIDTH)
        super().__init__(manager, numba_type, _DOUBLES if numba_type == _LANES else bits)


def _operation(result: Any, arity: int, emit: Callable[..., Any]) -> Any:
    """A compiled function from `emit(builder, *vectors)`. Plain numbers go to every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = []
        for value, kind in zip(values, signature.args, strict=True):
            if isinstance(kind, types.Number):
                number = context.cast(builder, value, kind, types.float64)
                first = builder.insert_element(_DOUBLES(ir.Undefined), number, ir.IntType(32)(0))
                value = builder.shuffle_vector(
                    first, first, ir.VectorType(ir.IntType(32), WIDTH)(None)
                )
            vectors.append(value)
        return emit(builder, *vectors)

    typings = {
        1: lambda _, a: (result(a), generate),
        2: lambda _, a, b: (result(a, b), generate),
        3: lambda _, a, b, c: (result(a, b, c), generate),
    }
    return intrinsic(typings[arity])


def _define(symbols: list[Any], kind: Any, result: Any, emit: Callable[..., Any]) -> None:
    operation = _operation(result, 2, emit)
    for symbol in symbols:
        overload(symbol, jit_options={"forceinline": True})(
            lambda a, b: (lambda a, b: operation(a, b)) if kind in (a, b) else None
        )


def _arithmetic(instruction: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"])


def _square_root(builder: Any, a: Any) -> Any:
    signature = ir.FunctionType(_DOUBLES, [_DOUBLES])
    name = f"llvm.sqrt.v{WIDTH}f64"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), [a])


def _any(builder: Any, mask: Any) -> Any:
    return builder.icmp_unsigned(
        "!=", builder.bitcast(mask, ir.IntType(WIDTH)), ir.IntType(WIDTH)(0)
    )


def _low_bits_as_exponent(builder: Any, a: Any) -> Any:
    return builder.bitcast(
        builder.shl(builder.bitcast(a, _INTEGERS), _INTEGERS([52] * WIDTH)), _DOUBLES
    )


_define([operator.add, operator.iadd], _LANES, _LANES, _arithmetic("fadd"))
_define([operator.sub, operator.isub], _LANES, _LANES, _arithmetic("fsub"))
_define([operator.mul, operator.imul], _LANES, _LANES, _arithmetic("fmul"))
_define([operator.truediv], _LANES, _LANES, _arithmetic("fdiv"))
_define([operator.gt], _LANES, _MASK, lambda builder, a, b: builder.fcmp_ordered(">", a, b))
_define([operator.and_], _MASK, _MASK, lambda builder, a, b: builder.and_(a, b))

spread = _operation(_LANES, 1, lambda builder, a: a)
sqrt = _operation(_LANES, 1, _square_root)
where = _operation(_LANES, 3, lambda builder, mask, a, b: builder.select(mask, a, b))
any_lane = _operation(types.boolean, 1, _any)
_power_of_two = _operation(_LANES, 1, _low_bits_as_exponent)


@inlined
def maximum(a: Lanes, b: Lanes) -> Lanes:
    """b where either is NaN."""
    return where(a > b, a, b)


@inlined
def minimum(a: Lanes, b: Lanes) -> Lanes:
    """b where either is NaN."""
    return where(b > a, a, b)


_TAYLOR = tuple(1 / math.factorial(power) for power in range(12, -1, -1))
# Adding this rounds to an integer and leaves it, with the exponent's bias, in the lowest bits.
_ROUNDER = 1.5 * 2**52 + 1023


@inlined
def exp(x: Lanes) -> Lanes:
    """eˣ for x ≤ 0. It stops at e⁻¹⁵⁰ so that products stay clear of slow subnormals."""
    x = maximum(x, -150.0)
    shifted = x * (1 / math.log(2)) + _ROUNDER
    remainder = x - (shifted - _ROUNDER) * math.log(2)
    series = spread(0.0)
    for coefficient in _TAYLOR:
        series = series * remainder + coefficient
    return series * _power_of_two(shifted)


@intrinsic
def _pointer(_: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        return builder.bitcast(data, _DOUBLES.as_pointer())

    return types.CPointer(_LANES)(array), generate


@njit(no_cpython_wrapper=True)  # type: ignore[call-overload]
def as_lanes(array: np.ndarray) -> LaneArray:
    """A view, one axis shorter, of an array from `zeros`, which the caller must keep alive."""
    return carray(_pointer(array), array.shape[:-1])  # type: ignore[call-arg]


def zeros(*shape: int) -> np.ndarray:
    """Zeros of shape (*shape, WIDTH), aligned for vector loads."""
    size = math.prod(shape) * WIDTH
    buffer = np.zeros(size + WIDTH)
    start = -(buffer.ctypes.data // 8) % WIDTH
    return buffer[start : start + size].reshape(*shape, WIDTH)
