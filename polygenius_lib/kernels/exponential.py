"""An exponential that the compiler can vectorise, which the C library's is not."""

from math import factorial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from polygenius_lib.kernels.options import ordered_kernel
from polygenius_lib.kernels.vectors import Vector, converted, lanes, load, store

_LOG2_E = 1.4426950408889634
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_ROUNDER = 1.5 * 2.0**52 + 1023  # adding it leaves a biased exponent in the lowest bits
_TAYLOR = tuple(1 / factorial(power) for power in range(12))
_LIMIT = 700.0
_SINGLE_LN2 = np.float32(0.693359375), np.float32(-2.12194440e-4)
_SINGLE_ROUNDER = np.float32(1.5 * 2.0**23 + 127)
_SINGLE_TAYLOR = tuple(map(np.float32, _TAYLOR[:8]))
_SINGLE_LIMIT = np.float32(80)


@intrinsic
def _low_bits_as_exponent(_context: Any, value: Any) -> Any:
    bits, mantissa = (64, 52) if _precision(value) == types.float64 else (32, 23)

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        integer = ir.IntType(bits)
        integer = ir.VectorType(integer, value.lanes) if isinstance(value, Vector) else integer
        shifted = builder.shl(builder.bitcast(arguments[0], integer), integer(mantissa))
        return builder.bitcast(shifted, arguments[0].type)

    return value(value), emit


@intrinsic
def _within(_context: Any, value: Any, limit: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        x, most = arguments[0], converted(context, builder, arguments[1], limit, value)
        for comparison, bound in ((">", most), ("<", builder.fneg(most))):
            x = builder.select(builder.fcmp_ordered(comparison, x, bound), bound, x)
        return x

    return value(value, limit), emit


def _precision(value: Any) -> Any:
    return value.dtype if isinstance(value, Vector) else value


def exp(x: Any) -> Any:
    """e to the power of a number or a vector, in its precision. Only kernels can call it."""
    raise NotImplementedError


@overload(exp, jit_options={"fastmath": {"contract", "nsz"}, "forceinline": True}, strict=False)
def _in_its_own_precision(x: Any) -> Any:
    return _single if _precision(x) == types.float32 else _double


def _single(x: Any) -> Any:
    """To 1e-7 relative, with x held within ±80."""
    x = _within(x, _SINGLE_LIMIT)
    rounded = x * np.float32(_LOG2_E) + _SINGLE_ROUNDER
    twos = rounded - _SINGLE_ROUNDER
    rest = x - twos * _SINGLE_LN2[0] - twos * _SINGLE_LN2[1]
    square, c = rest * rest, _SINGLE_TAYLOR
    even = c[0] + square * (c[2] + square * (c[4] + square * c[6]))
    odd = c[1] + square * (c[3] + square * (c[5] + square * c[7]))
    return (even + rest * odd) * _low_bits_as_exponent(rounded)


def _double(x: Any) -> Any:
    """To 1e-14 relative, with x held within ±700."""
    x = _within(x, _LIMIT)
    rounded = x * _LOG2_E + _ROUNDER
    twos = rounded - _ROUNDER
    rest = x - twos * _LN2_HIGH - twos * _LN2_LOW
    square, c = rest * rest, _TAYLOR
    # Odd and even powers apart, so that two chains of multiplications run at once.
    even = c[0] + square * (
        c[2] + square * (c[4] + square * (c[6] + square * (c[8] + square * c[10])))
    )
    odd = c[1] + square * (
        c[3] + square * (c[5] + square * (c[7] + square * (c[9] + square * c[11])))
    )
    return (even + rest * odd) * _low_bits_as_exponent(rounded)


@ordered_kernel
def exponentiate(values: np.ndarray, out: np.ndarray) -> None:
    """Fill ``out`` with the exponentials of as many ``values``."""
    for i in range(0, len(out), lanes(out)):
        store(out, i, len(out) - i, exp(load(values, i, len(out) - i)))
