"""numpy's operations, built from the primitives so that each is defined for every input.

Where numpy's own result differs between processors, one is chosen: a cast to an integer saturates and takes NaN to 0,
the bits of every NaN are those of `np.nan`, and the least or greatest of two zeros is the second.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from simcli.compiler.ir import BOOL, I32, DType
from simcli.compiler.tracing import is_checked, tracer
from simcli.compiler.values import OPERATIONS, Lanes, Value, constant, lift, primitive, promote

Function = TypeVar("Function", bound=Callable[..., Any])
_F64 = np.dtype(np.float64)


def _operation(function: Function) -> Function:
    OPERATIONS[function.__name__.strip("_")] = function
    return function


def _of_kind(kinds: str, *operands: Lanes) -> list[Value]:
    values = promote(*operands)
    if values[0].dtype.kind not in kinds:
        raise TypeError(f"this operation does not take {values[0].dtype}")
    return values


def _floats(*operands: Lanes) -> list[Value]:
    return [value if value.dtype.kind == "f" else value.astype(_F64) for value in promote(*operands)]


def _integer(dtype: DType, kind: str) -> DType:
    return np.dtype(f"{kind}{dtype.itemsize}")


def _is(value: Value, number: int) -> bool:
    return value.constant is not None and bool(value.constant == number)


@_operation
def _where(condition: Lanes, yes: Lanes, no: Lanes) -> Value:
    flag, (first, second) = lift(condition, BOOL), promote(yes, no)
    if flag.constant is not None:
        return first if flag.constant else second
    return first if first.op.key == second.op.key else primitive("select", first.dtype, flag, first, second)


@_operation
def _choose(index: Lanes, choices: Sequence[Lanes]) -> Value:
    """An index that is out of range gives the first choice."""
    result = lift(choices[0])
    for number, choice in enumerate(choices[1:], 1):
        result = _where(index == number, choice, result)
    return result


@_operation
def _any(flags: Lanes) -> Value:
    """Only for skipping work, since the numpy executor looks at more lanes than one vector's."""
    value = lift(flags, BOOL)
    return Value(tracer().pure("any", (value.op,), BOOL, False)) if value.varies else value


# Arithmetic.


@_operation
def _add(a: Lanes, b: Lanes) -> Value:
    a, b = _of_kind("iuf", a, b)
    if a.dtype.kind != "f" and (_is(a, 0) or _is(b, 0)):  # Adding 0 to a float changes −0.
        return b if _is(a, 0) else a
    return primitive("add", a.dtype, a, b)


@_operation
def _subtract(a: Lanes, b: Lanes) -> Value:
    a, b = _of_kind("iuf", a, b)
    return primitive("subtract", a.dtype, a, b)


@_operation
def _multiply(a: Lanes, b: Lanes) -> Value:
    a, b = _of_kind("iuf", a, b)
    return b if _is(a, 1) else a if _is(b, 1) else primitive("multiply", a.dtype, a, b)


@_operation
def _divide(a: Lanes, b: Lanes) -> Value:
    a, b = _floats(a, b)
    return a if _is(b, 1) else primitive("divide", a.dtype, a, b)


@_operation
def _negative(a: Lanes) -> Value:
    (a,) = _of_kind("iuf", a)
    return primitive("negative", a.dtype, a)


@_operation
def _absolute(a: Lanes) -> Value:
    a = lift(a)
    return primitive("absolute", a.dtype, a) if a.dtype.kind in "if" else a


@_operation
def _sqrt(a: Lanes) -> Value:
    (a,) = _floats(a)
    return primitive("sqrt", a.dtype, a)


def _rounded(name: str, a: Lanes) -> Value:
    a = lift(a)
    return primitive(name, a.dtype, a) if a.dtype.kind == "f" else a


OPERATIONS |= {name: functools.partial(_rounded, name) for name in ("floor", "ceil", "trunc")}
OPERATIONS["rint"] = lambda a: _rounded("rint", *_floats(a))


def quotient(a: Lanes, b: Lanes) -> Value:
    """Of integers, rounded towards 0 as in C. Its remainder is `np.fmod`. Dividing by 0 gives 0."""
    a, b = _of_kind("iu", a, b)
    wraps = b == -1 if b.dtype.kind == "i" else constant(False)
    divisor = _where((b == 0) | wraps, 1, b)
    if (a.varies or b.varies) and b.constant is None and a.dtype.itemsize <= 4:
        # Processors divide vectors of floats only. In float64 the whole part is exact.
        result = primitive("cast", a.dtype, a.astype(_F64) / divisor.astype(_F64))
    else:
        result = primitive("quotient", a.dtype, a, divisor)
    return _where(b == 0, 0, _where(wraps, -a, result))


@_operation
def _fmod(a: Lanes, b: Lanes) -> Value:
    a, b = _of_kind("iuf", a, b)
    return primitive("fmod", a.dtype, a, b) if a.dtype.kind == "f" else _where(b == 0, 0, a - quotient(a, b) * b)


def _overshoots(rest: Value, divisor: Value) -> Value:
    """Whether rounding towards 0, which left this remainder, went up."""
    return (rest != 0) & ((rest < 0) != (divisor < 0))


@_operation
def _remainder(a: Lanes, b: Lanes) -> Value:
    a, b = promote(a, b)
    rest = _fmod(a, b)
    result = _where(_overshoots(rest, b), rest + b, rest)
    return _where(rest == 0, _copysign(0.0, b), result) if a.dtype.kind == "f" else result


@_operation
def _floor_divide(a: Lanes, b: Lanes) -> Value:
    a, b = promote(a, b)
    rest = _fmod(a, b)
    if a.dtype.kind != "f":
        return quotient(a, b) - _overshoots(rest, b)
    nearly = (a - rest) / b - _overshoots(rest, b)
    whole = np.floor(nearly)
    return _where(b == 0, a / b, _where(nearly == 0, _copysign(0.0, a / b), whole + (nearly - whole > 0.5)))


# Order.


def _compare(name: str, a: Lanes, b: Lanes) -> Value:
    return primitive(name, BOOL, *promote(a, b))


OPERATIONS |= {name: functools.partial(_compare, name) for name in ("less", "less_equal", "equal", "not_equal")}
OPERATIONS["greater"] = lambda a, b: _compare("less", b, a)
OPERATIONS["greater_equal"] = lambda a, b: _compare("less_equal", b, a)


def _extreme(name: str, keeps_nan: bool, a: Lanes, b: Lanes) -> Value:
    a, b = _of_kind("iuf", a, b)
    if a.dtype.kind != "f":
        return primitive(name, a.dtype, a, b)
    first = a < b if name == "minimum" else b < a
    return _where(first | _isnan(a if keeps_nan else b) if is_checked() else first, a, b)


OPERATIONS["minimum"] = functools.partial(_extreme, "minimum", True)
OPERATIONS["maximum"] = functools.partial(_extreme, "maximum", True)
OPERATIONS["fmin"] = functools.partial(_extreme, "minimum", False)
OPERATIONS["fmax"] = functools.partial(_extreme, "maximum", False)
OPERATIONS["clip"] = lambda a, low, high: _extreme("minimum", True, _extreme("maximum", True, a, low), high)


@_operation
def _sign(a: Lanes) -> Value:
    (a,) = _of_kind("iuf", a)
    return _where(_isnan(a), a, (a > 0).astype(a.dtype) - (a < 0).astype(a.dtype))


# Bits.


def _bitwise(name: str, a: Lanes, b: Lanes) -> Value:
    a, b = _of_kind("biu", a, b)
    for known, other in ((a, b), (b, a)):
        if _is(known, 0):
            return known if name == "and" else other
        if a.dtype == BOOL and _is(known, 1) and name != "xor":
            return other if name == "and" else known
    return primitive(name, a.dtype, a, b)


def _logical(name: str, a: Lanes, b: Lanes) -> Value:
    return _bitwise(name, lift(a, BOOL), lift(b, BOOL))


OPERATIONS |= {f"bitwise_{name}": functools.partial(_bitwise, name) for name in ("and", "or", "xor")}
OPERATIONS |= {f"logical_{name}": functools.partial(_logical, name) for name in ("and", "or", "xor")}
OPERATIONS["logical_not"] = lambda a: ~lift(a, BOOL)


@_operation
def _invert(a: Lanes) -> Value:
    (a,) = _of_kind("biu", a)
    return primitive("not", a.dtype, a)


def _shift(name: str, a: Lanes, count: Lanes) -> Value:
    a, count = _of_kind("iu", a, count)
    if not is_checked():
        return primitive(name, a.dtype, a, count)
    last = a.dtype.itemsize * 8 - 1
    fits = count.view(_integer(a.dtype, "u")) <= last
    shifted = primitive(name, a.dtype, a, _where(fits, count, last))
    return shifted if name == "right_shift" and a.dtype.kind == "i" else _where(fits, shifted, 0)


OPERATIONS |= {name: functools.partial(_shift, name) for name in ("left_shift", "right_shift")}


@_operation
def _lowest_bit(a: Lanes) -> Value:
    (a,) = _of_kind("iu", a)
    position = primitive("lowest_bit", a.dtype, a)
    return _where(a == 0, a.dtype.itemsize * 8, position) if is_checked() else position


# Conversions.


@_operation
def _astype(a: Value, dtype: DType) -> Value:
    if a.dtype == dtype:
        return a
    if dtype == BOOL:
        return a != 0
    result = primitive("cast", dtype, a)
    if a.dtype.kind != "f" or dtype.kind == "f" or not is_checked():
        return result
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    beyond = _where(a < 0, constant(least, dtype), 0)
    return _where(a >= float(most + 1), most, _where(a > float(least), result, beyond))


@_operation
def _view(a: Value, dtype: DType) -> Value:
    if a.dtype == dtype:
        return a
    if a.dtype.itemsize != dtype.itemsize or BOOL in (a.dtype, dtype):
        raise TypeError(f"{a.dtype} cannot be viewed as {dtype}")
    bits = primitive("view", dtype, a)
    may_be_nan = a.dtype.kind == "f" and is_checked()
    return _where(_isnan(a), np.array(np.nan, a.dtype).view(dtype), bits) if may_be_nan else bits


# The parts of floats.


@_operation
def _isnan(a: Lanes) -> Value:
    a = lift(a)
    return a != a if a.dtype.kind == "f" else constant(False)


OPERATIONS["isinf"] = lambda a: abs(*_floats(a)) == np.inf
OPERATIONS["isfinite"] = lambda a: abs(*_floats(a)) < np.inf


@_operation
def _signbit(a: Lanes) -> Value:
    (a,) = _floats(a)
    return a.view(_integer(a.dtype, "i")) < 0


@_operation
def _copysign(a: Lanes, b: Lanes) -> Value:
    a, b = _floats(a, b)
    return _where(_signbit(b), -abs(a), abs(a))


def _power_of_two(exponent: Lanes, dtype: DType) -> Value:
    facts = np.finfo(dtype)
    return (lift(exponent + facts.maxexp - 1, _integer(dtype, "i")) << facts.nmant).view(dtype)


@_operation
def _ldexp(a: Lanes, exponent: Lanes) -> Value:
    (a,), (left,) = _floats(a), _of_kind("i", exponent)
    facts = np.finfo(a.dtype)
    highest, lowest = facts.maxexp - 1, facts.minexp
    # Steps down stop short of the subnormals, so that only the last product rounds.
    for _ in range(2):
        step = _where(left > highest, highest, _where(left < lowest, constant(lowest + facts.nmant + 1, left.dtype), 0))
        a, left = a * _power_of_two(step, a.dtype), left - step
    return a * _power_of_two(OPERATIONS["clip"](left, lowest, highest), a.dtype)


@_operation
def _frexp(a: Lanes) -> tuple[Value, Value]:
    (a,) = _floats(a)
    facts, whole = np.finfo(a.dtype), _integer(a.dtype, "i")
    boost = _where(abs(a) < facts.smallest_normal, constant(facts.nmant, whole), 0)
    bits = (a * _power_of_two(boost, a.dtype)).view(whole)
    field, half = 2 * facts.maxexp - 1, facts.maxexp - 2
    fraction = (bits & ~(field << facts.nmant) | half << facts.nmant).view(a.dtype)
    ordinary = (a != 0) & (abs(a) < np.inf)
    return _where(ordinary, fraction, a), _where(ordinary, (bits >> facts.nmant & field) - half - boost, 0).astype(I32)
