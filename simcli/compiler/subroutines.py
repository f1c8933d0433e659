"""Functions whose code stands once in a routine, however many places call them."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from simcli.compiler.ir import Function, Op
from simcli.compiler.memory import Memory, Record, address_of, layout_of
from simcli.compiler.tracing import Tracer, tracer
from simcli.compiler.values import Operand, Value, lift


def subroutine(function: Callable[..., Any]) -> Callable[..., Any]:
    """Is traced once for each set of argument types, and runs on the caller's active lanes.

    Values, arrays, records and tuples of them are passed at run time. Any other argument specialises the code. It may
    use the values and variables around it, and cannot call itself.
    """

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        current = tracer()
        ops: list[Op] = []
        shape = _flatten(arguments, ops)
        key = function, shape, current.checked, *((op.dtype, op.varies) for op in ops)
        if key in current.subroutines and current.subroutines[key] is None:
            raise TypeError("a subroutine cannot call itself")
        known = current.subroutines.get(key)
        if known is None or not all(region.is_open for region in known[0].borrowed):
            current.subroutines[key] = None
            known = current.subroutines[key] = _trace(current, function, shape, ops)
        callee, result_shape = known
        for region in callee.borrowed:
            current.reach(region)
        current.forget(callee.assigned)
        op = current.append(Op("call", tuple(ops), detail=callee))
        parts = (
            result if result.name == "constant" else current.append(Op("part", (op,), result.dtype, result.varies, k))
            for k, result in enumerate(callee.results)
        )
        return _rebuild(result_shape, parts)

    return call


def _trace(current: Tracer, function: Callable[..., Any], shape: Any, arguments: list[Op]) -> tuple[Function, Any]:
    callee = Function([Op("argument", (), op.dtype, op.varies) for op in arguments])
    for parameter in callee.parameters:
        parameter.region = callee.body
    loops, current.loops = current.loops, []
    with current.inside(callee.body, repeats=True):
        result_shape = _flatten(function(*_rebuild(shape, iter(callee.parameters))), callee.results)
        for result in callee.results:
            current.reach(result.region)
        callee.assigned = current.assigned
    current.loops = loops
    current.program.subroutines.append(callee)
    return callee, result_shape


def _flatten(item: Any, ops: list[Op]) -> tuple[Any, ...]:
    """Adds what is known only at run time to `ops`, and returns the rest."""
    if isinstance(item, Operand | np.generic):
        ops.append(lift(item).op)
        return (Value,)
    if isinstance(item, Record):
        ops.append(address_of(item).op)
        return Record, *layout_of(item)
    if isinstance(item, Memory):
        return Memory, _flatten((item.address, item.size), ops), item.dtype, item.writable, item.offset
    if isinstance(item, tuple | list):
        return type(item), *(_flatten(part, ops) for part in item)
    return None, item, type(item)


def _rebuild(shape: tuple[Any, ...], ops: Iterator[Op]) -> Any:
    kind, *rest = shape
    if kind is None:
        return rest[0]
    if kind is Value:
        return Value(next(ops))
    if kind is Record:
        return Record(Value(next(ops)), *rest)
    if kind is Memory:
        return Memory(*_rebuild(rest[0], ops), *rest[1:])
    return getattr(kind, "_make", kind)([_rebuild(part, ops) for part in rest])
