"""Stand-ins for numpy arrays of `WIDTH` lanes, which write LLVM instructions instead of computing.

Types are promoted as numpy 2 does, and no instruction carries a fast-math flag, so results equal numpy's bit for bit.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numpy.lib.mixins import NDArrayOperatorsMixin

from simcli.render.software.rules import lanes
from simcli.render.software.rules.lanes import Group, Lanes, Side

WIDTH = 16
LANE = np.arange(WIDTH, dtype=np.int32)

# The instruction for floats, then for integers and flags.
_ARITHMETIC = {
    "add": ("fadd", "add"),
    "subtract": ("fsub", "sub"),
    "multiply": ("fmul", "mul"),
    "divide": ("fdiv", ""),
    "bitwise_and": ("", "and_"),
    "bitwise_or": ("", "or_"),
    "left_shift": ("", "shl"),
    "right_shift": ("", "ashr"),
}
_COMPARISONS = {
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "equal": "==",
    "not_equal": "!=",
}
_EXTREMES = {"fmin": np.less, "minimum": np.less, "fmax": np.greater, "maximum": np.greater}
_INTRINSICS = {"floor": "floor", "ceil": "ceil", "rint": "rint", "sqrt": "sqrt", "absolute": "fabs"}


class Value(NDArrayOperatorsMixin):
    """A vector with an element for each lane, or a scalar that all lanes share."""

    def __init__(self, builder: ir.IRBuilder, code: ir.Value, dtype: Any) -> None:
        self.builder, self.code, self.dtype = builder, code, np.dtype(dtype)

    @property
    def varies(self) -> bool:
        return isinstance(self.code.type, ir.VectorType)

    def __bool__(self) -> bool:
        raise TypeError("this value is known only at run time; use lanes.branch or np.where")

    def __array_ufunc__(self, ufunc: np.ufunc, method: Any, *operands: Any, **_in_place: Any) -> Any:
        name, builder = ufunc.__name__, self.builder
        if name in _EXTREMES:
            return np.where(_EXTREMES[name](*operands), *operands)
        dtype, codes = _promoted(builder, operands)
        real = dtype.kind == "f"
        if name in _COMPARISONS:
            float_compare = builder.fcmp_unordered if name == "not_equal" else builder.fcmp_ordered
            compare = float_compare if real else builder.icmp_signed if dtype.kind == "i" else builder.icmp_unsigned
            return Value(builder, compare(_COMPARISONS[name], *codes), bool)
        if name in _INTRINSICS:
            kind = codes[0].type
            suffix = f"{f'v{WIDTH}' if self.varies else ''}f{dtype.itemsize * 8}"
            signature = ir.FunctionType(kind, [kind])
            function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{_INTRINSICS[name]}.{suffix}")
            return Value(builder, builder.call(function, codes), dtype)
        if name == "negative":
            return Value(builder, (builder.fneg if real else builder.neg)(*codes), dtype)
        if name == "invert":
            return Value(builder, builder.not_(*codes), dtype)
        instruction = "lshr" if name == "right_shift" and dtype.kind == "u" else _ARITHMETIC[name][not real]
        return Value(builder, getattr(builder, instruction)(*codes), dtype)

    def __array_function__(self, function: Any, _types: Any, arguments: Any, _keywords: Any) -> Any:
        if function is np.any:
            return self.bits() != 0 if self.varies else self
        if function is not np.where:
            return NotImplemented
        condition = lift(self.builder, arguments[0], bool)
        dtype, codes = _promoted(self.builder, arguments[1:], varies=condition.varies)
        return Value(self.builder, self.builder.select(condition.code, *codes), dtype)

    def astype(self, dtype: Any, *, copy: bool = True) -> "Value":
        old, new, builder = self.dtype, np.dtype(dtype), self.builder
        if old == new:
            return self
        wider = new.itemsize > old.itemsize or old.kind == "b"
        if old.kind == "f":
            convert = builder.fptosi if new.kind != "f" else builder.fpext if wider else builder.fptrunc
        elif new.kind == "f":
            convert = builder.sitofp if old.kind == "i" else builder.uitofp
        else:
            convert = builder.trunc if not wider else builder.sext if old.kind == "i" else builder.zext
        return Value(builder, convert(self.code, type_of(new, self.varies)), new)

    def view(self, dtype: Any) -> "Value":
        return Value(self.builder, self.builder.bitcast(self.code, type_of(dtype, self.varies)), dtype)

    def spread(self) -> "Value":
        """As a vector."""
        if self.varies:
            return self
        blank = ir.Constant(type_of(self.dtype, True), ir.Undefined)
        first = self.builder.insert_element(blank, self.code, cgutils.int32_t(0))
        return Value(self.builder, shuffle(self.builder, first, blank, [0] * WIDTH), self.dtype)

    def lane(self, index: Lanes) -> "Value":
        code = self.builder.extract_element(self.spread().code, lift(self.builder, index, np.int32).code)
        return Value(self.builder, code, self.dtype)

    def bits(self) -> "Value":
        """The lanes' flags as one integer; lane 0 is its lowest bit."""
        packed = self.builder.bitcast(self.spread().code, ir.IntType(WIDTH))
        return Value(self.builder, self.builder.zext(packed, ir.IntType(64)), np.int64)

    def lowest_bit(self) -> "Value":
        """Its position, in an integer that is not 0."""
        return Value(self.builder, self.builder.cttz(self.code, cgutils.true_bit), self.dtype)


def type_of(dtype: Any, varies: bool = False) -> ir.Type:
    dtype = np.dtype(dtype)
    if dtype.kind == "f":
        element = ir.FloatType() if dtype.itemsize == 4 else ir.DoubleType()
    else:
        element = ir.IntType(1 if dtype.kind == "b" else dtype.itemsize * 8)
    return ir.VectorType(element, WIDTH) if varies else element


def lift(builder: ir.IRBuilder, operand: Lanes, dtype: Any, varies: bool = False) -> Value:
    """Any operand as a `Value` of that type: a number, an array of `WIDTH` constants, or a `Value`."""
    if isinstance(operand, Value):
        return operand.astype(dtype).spread() if varies else operand.astype(dtype)
    constant = np.asarray(operand, dtype)
    if varies or constant.ndim:
        return Value(builder, ir.Constant(type_of(dtype, True), np.broadcast_to(constant, WIDTH).tolist()), dtype)
    return Value(builder, ir.Constant(type_of(dtype), constant.item()), dtype)


def shuffle(builder: ir.IRBuilder, first: ir.Value, second: ir.Value, picks: list[int]) -> ir.Value:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(cgutils.int32_t, len(picks)), picks))


def _promoted(builder: ir.IRBuilder, operands: Group, *, varies: bool = False) -> tuple[np.dtype[Any], list[ir.Value]]:
    dtype, any_varies = _common_type(operands)
    return dtype, [lift(builder, operand, dtype, varies or any_varies).code for operand in operands]


def _common_type(operands: Group) -> tuple[np.dtype[Any], bool]:
    dtype = np.result_type(*(getattr(operand, "dtype", operand) for operand in operands))
    return dtype, any(operand.varies if isinstance(operand, Value) else np.ndim(operand) for operand in operands)


@lanes.clamp.register(Value)
def _clamp(value: Lanes, low: Lanes, high: Lanes) -> Lanes:
    return np.fmin(np.fmax(value, low), high)


@lanes.branch.register(Value)
def _branch(flag: Value, then: Side, otherwise: Side = tuple) -> Group:
    builder = flag.builder
    starts = [builder.append_basic_block() for _ in range(2)]
    builder.cbranch(flag.code, *starts)
    ends, results = [], []
    for start, side in zip(starts, (then, otherwise), strict=True):
        builder.position_at_end(start)
        results.append(side() or ())
        ends.append(builder.block)
    join = builder.append_basic_block()
    merged = []
    for pair in zip(*results, strict=True):
        if pair[0].dtype != pair[1].dtype:
            raise TypeError(f"the sides of a branch give {pair[0].dtype} and {pair[1].dtype}")
        dtype, varies = _common_type(pair)
        with builder.goto_block(join):
            phi = builder.phi(type_of(dtype, varies))
        for end, operand in zip(ends, pair, strict=True):
            builder.position_at_end(end)
            phi.add_incoming(lift(builder, operand, dtype, varies).code, end)
        merged.append(Value(builder, phi, dtype))
    for end in ends:
        builder.position_at_end(end)
        builder.branch(join)
    builder.position_at_end(join)
    return tuple(merged)


@lanes.fold.register(Value)
def _fold(count: Value, step: Callable[[Lanes, Group], Group], start: Group) -> Group:
    def once(index: Value, *values: Value) -> Group:
        return index + 1 < count, index + 1, *step(index, values)

    first = lift(count.builder, 0, np.int32), *(lift(count.builder, value, value.dtype, True) for value in start)
    return _branch(count > 0, lambda: repeat(once, first)[1:], lambda: start)


def repeat(step: Callable[..., Group], start: Group) -> Group:
    """Passes values through `step` at least once. It returns whether to go on, then their successors."""
    builder = start[0].builder
    firsts = [lift(builder, value, value.dtype) for value in start]
    before, body = builder.block, builder.append_basic_block()
    builder.branch(body)
    builder.position_at_end(body)
    phis = [builder.phi(first.code.type) for first in firsts]
    again, *results = step(*(Value(builder, phi, first.dtype) for phi, first in zip(phis, firsts, strict=True)))
    for phi, first, result in zip(phis, firsts, results, strict=True):
        if result.dtype != first.dtype:
            raise TypeError(f"a loop turns {first.dtype} into {result.dtype}")
        phi.add_incoming(first.code, before)
        phi.add_incoming(lift(builder, result, first.dtype, first.varies).code, builder.block)
    after = builder.append_basic_block()
    builder.cbranch(again.code, body, after)
    builder.position_at_end(after)
    return tuple(results)
