"""Turns functions on lanes into steps that numba kernels can call."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.numpy_support import as_dtype

from simcli.render.software.compiled.memory import Fields, Memory
from simcli.render.software.compiled.values import Value, lift

Step = Callable[..., Any]


def traced(function: Step) -> Step:
    """Runs `function` once while a kernel compiles, on stand-ins for its arguments, and inlines what it did.

    It may be given numbers, tuples, records and contiguous arrays. It returns an integer, or nothing (read as 0).
    """
    return _as_intrinsic(
        function, lambda context, builder, signature, codes: _trace(function, context, builder, signature, codes)
    )


def traced_apart(function: Step) -> Step:
    """As `traced`, for a long step: its machine code stands once, however many places call it."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, codes: list[ir.Value]) -> ir.Value:
        convention, name = context.call_conv, f"{function.__module__}.{function.__name__}"
        callee = builder.module.globals.get(name)
        if callee is None:
            callee = ir.Function(builder.module, convention.get_function_type(types.int64, signature.args), name)
            callee.linkage = "internal"
            callee.attributes.add("noinline")
            callee.attributes.alignstack = 32  # Or half of the spilled vectors may straddle cache lines.
            inner = ir.IRBuilder(callee.append_basic_block())
            arguments = convention.decode_arguments(inner, signature.args, callee)
            convention.return_value(inner, _trace(function, context, inner, signature, arguments))
        status, result = convention.call_function(builder, callee, types.int64, signature.args, codes)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    return _as_intrinsic(function, generate)


def _as_intrinsic(function: Step, generate: Step) -> Step:
    def declare(_context: Any, *arguments: Any) -> Any:
        return types.int64(*map(types.unliteral, arguments)), generate

    own = inspect.signature(function)
    context = inspect.Parameter("context", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    declare.__signature__ = own.replace(parameters=[context, *own.parameters.values()])  # type: ignore[attr-defined]
    declare.__name__ = function.__name__
    return intrinsic(declare)


def _trace(function: Step, context: Any, builder: ir.IRBuilder, signature: Any, codes: list[ir.Value]) -> ir.Value:
    def stand_in(kind: Any, code: ir.Value) -> Any:
        if isinstance(kind, types.BaseTuple):
            return tuple(map(stand_in, kind, cgutils.unpack_tuple(builder, code)))
        if isinstance(kind, types.Record):
            return Fields(context, builder, code, as_dtype(kind))
        if isinstance(kind, types.Array):
            array = context.make_array(kind)(context, builder, code)
            return Memory(context, builder, array.data, as_dtype(kind.dtype), Value(builder, array.nitems, np.intp))
        return Value(builder, code, as_dtype(kind))

    result = function(*map(stand_in, signature.args, codes))
    return lift(builder, 0 if result is None else result, np.int64).code


@traced
def lowest_lane(bits: Value) -> Value:
    return bits.lowest_bit()


@intrinsic  # type: ignore[untyped-decorator]
def take_ticket(_context: Any, counter: Any) -> Any:
    """The first element of an int64 array, which then rises by one. No two threads get the same number."""

    def generate(context: Any, builder: ir.IRBuilder, _signature: Any, codes: list[ir.Value]) -> ir.Value:
        array = context.make_array(counter)(context, builder, codes[0])
        return builder.atomic_rmw("add", array.data, ir.IntType(64)(1), "monotonic")

    return types.int64(counter), generate
