"""Vectors that stay in registers, for loops that the compiler would not tile by itself.

A vector is 64 bytes of an array, which LLVM spreads over whatever registers the processor has. It
takes ``+ - * /`` with another vector or a number. Every lane is rounded alike, so equal people give
equal bits. Only kernels can use them, and no index is checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.extending import intrinsic, models, overload, register_model

BYTES = 64


class Vector(types.Type):
    def __init__(self, dtype: types.Float) -> None:
        self.dtype, self.lanes = dtype, 8 * BYTES // dtype.bitwidth
        super().__init__(f"v{self.lanes}f{dtype.bitwidth}")  # as LLVM names it


@register_model(Vector)
class _InRegisters(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.lanes))


def _repeated(builder: Any, value: Any, lanes: int) -> Any:
    one = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, cgutils.int32_t(0))
    return builder.shuffle_vector(one, one, ir.VectorType(cgutils.int32_t, lanes)(None))


def converted(context: Any, builder: Any, value: Any, given: Any, wanted: Any) -> Any:
    """LLVM's ``value`` as the ``wanted`` type. A number fills every lane of a vector."""
    if isinstance(given, Vector) or not isinstance(wanted, Vector):
        return context.cast(builder, value, given, wanted)
    return _repeated(builder, context.cast(builder, value, given, wanted.dtype), wanted.lanes)


def _define(operators: list[Callable[..., Any]], instruction: str) -> None:
    @intrinsic
    def apply(_context: Any, one: Any, other: Any) -> Any:
        vector = one if isinstance(one, Vector) else other

        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pairs = zip(arguments, signature.args, strict=True)
            operands = (converted(context, builder, *each, vector) for each in pairs)
            return getattr(builder, instruction)(*operands, flags=["contract"])

        return vector(one, other), emit

    def of_vectors(one: Any, other: Any) -> Any:
        if isinstance(one, Vector) or isinstance(other, Vector):
            return lambda one, other: apply(one, other)
        return None

    for each in operators:
        overload(each, jit_options={"forceinline": True}, strict=False)(of_vectors)


_define([operator.add, operator.iadd], "fadd")
_define([operator.sub], "fsub")
_define([operator.mul], "fmul")
_define([operator.truediv], "fdiv")


@intrinsic
def lanes(_context: Any, array: Any) -> Any:
    """How many of the array's values fill a vector."""
    return types.intp(array), lambda *_: cgutils.intp_t(Vector(array.dtype).lanes)


@intrinsic
def zeros(_context: Any, array: Any) -> Any:
    """A vector of zeros, in the array's precision."""
    vector = Vector(array.dtype)
    return vector(array), lambda context, *_: context.get_value_type(vector)(None)


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    array = context.make_array(array_type)(context, builder, array)
    indices = cgutils.unpack_tuple(builder, index) if array_type.ndim > 1 else [index]
    first = cgutils.get_item_pointer(context, builder, array_type, array, indices)
    return builder.bitcast(first, context.get_value_type(Vector(array_type.dtype)).as_pointer())


def _index_of(array: Any) -> Any:
    if array.layout != "C":
        raise TypingError(f"A vector's values lie side by side, unlike those of {array}.")
    return types.UniTuple(types.intp, array.ndim) if array.ndim > 1 else types.intp


@intrinsic
def load(_context: Any, array: Any, index: Any, count: Any) -> Any:
    """A vector of the values from ``index`` on. If only ``count`` are left, zeros follow them."""
    vector = Vector(array.dtype)

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        address, count = _address(context, builder, array, *arguments[:2]), arguments[2]
        found, spare = (cgutils.alloca_once(builder, context.get_value_type(vector)) for _ in "12")
        with builder.if_else(builder.icmp_signed("<", count, count.type(vector.lanes))) as (a, b):
            with a:
                builder.store(spare.allocated_type(None), spare)
                cgutils.raw_memcpy(builder, spare, address, count, BYTES // vector.lanes)
                builder.store(builder.load(spare), found)
            with b:
                builder.store(builder.load(address, align=1), found)
        return builder.load(found)

    return vector(array, _index_of(array), types.intp), emit


@intrinsic
def store(_context: Any, array: Any, index: Any, count: Any, vector: Any) -> Any:
    """Write a vector from ``index`` on, or as much of it as ``count`` places hold."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        address, (count, value) = _address(context, builder, array, *arguments[:2]), arguments[2:]
        with builder.if_else(builder.icmp_signed("<", count, count.type(vector.lanes))) as (a, b):
            with a:
                spare = cgutils.alloca_once_value(builder, value)
                cgutils.raw_memcpy(builder, address, spare, count, BYTES // vector.lanes)
            with b:
                builder.store(value, address, align=1)

    return types.none(array, _index_of(array), types.intp, Vector(array.dtype)), emit


@intrinsic
def only_first(_context: Any, count: Any, vector: Any) -> Any:
    """The vector with zeros after its first ``count`` lanes."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        numbers = ir.VectorType(cgutils.int32_t, vector.lanes)(list(range(vector.lanes)))
        kept = builder.icmp_signed("<", numbers, _repeated(builder, arguments[0], vector.lanes))
        return builder.select(kept, arguments[1], arguments[1].type(None))

    return vector(types.int32, vector), emit


@intrinsic
def total(_context: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        zero = context.get_constant(vector.dtype, -0.0)
        signature = ir.FunctionType(zero.type, [zero.type, arguments[0].type])
        name = f"llvm.vector.reduce.fadd.{vector}"
        function = cgutils.get_or_insert_function(builder.module, signature, name)
        return builder.call(function, [zero, *arguments], fastmath=["reassoc"])

    return vector.dtype(vector), emit
