"""Every operation of the compiler against numpy, on every pair of edge values. The portability matrix runs this too."""

import itertools

import numpy as np

from simcli import maths
from simcli.compiler import Array, Range, Routine, lane_index, quotient

FLOATS, INTEGERS = ("float32", "float64"), ("int32", "uint32", "int64", "uint64", "uint8", "int16")
TYPES = (*FLOATS, *INTEGERS, "bool")


def edge_values(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind == "f":
        facts, whole = np.finfo(dtype), 2.0 ** np.finfo(dtype).nmant
        sizes = [
            0,
            facts.smallest_subnormal,
            facts.smallest_normal * 0.75,
            facts.smallest_normal,
            0.1,
            0.5,
            1,
            1.5,
            2.5,
        ]
        sizes += [np.nextafter(dtype.type(0.5), 0), 3, 255.5, 256, 32768, whole - 0.5, whole + 1, 2.0**31 - 64, 2.0**31]
        sizes = np.array([*sizes, 2.0**32, 2.0**63, 2.0**64, facts.max, np.inf, np.nan], dtype)
        return np.concatenate([sizes, -sizes])
    facts = np.iinfo(dtype)
    numbers = {
        0,
        1,
        2,
        3,
        7,
        8,
        31,
        32,
        33,
        63,
        64,
        100,
        2**24 + 1,
        2**53 + 1,
        facts.max - 1,
        facts.max,
        facts.max // 2 + 1,
    }
    return np.array(
        sorted(k for k in numbers | {-k for k in numbers} | {facts.min} if facts.min <= k <= facts.max), dtype
    )


def _saturated(a, dtype):
    """In Python's own integers, since numpy's answer out of range depends on the processor."""
    facts = np.iinfo(dtype)
    whole = (0 if x != x else int(min(max(x, -1e30), 1e30)) for x in a.tolist())
    return np.array([min(max(k, facts.min), facts.max) for k in whole], dtype)


def _truncated(a, b):
    quotients = (
        y and abs(x) // abs(y) * (-1 if (x < 0) != (y < 0) else 1) for x, y in zip(a.tolist(), b.tolist(), strict=True)
    )
    return np.array([k % 2**64 for k in quotients], np.uint64).astype(a.dtype)


def _plain_nan(a):
    return np.where(np.isnan(a), a.dtype.type(np.nan), a)


def _of_first(function):
    return lambda a, b: function(a)


def operations(dtype):
    """By name: a function of two operands to trace, and the same for arrays if that differs."""
    dtype, found = np.dtype(dtype), {}

    def add(name, traced, expected=None):
        found[name] = traced, expected or traced

    unary, binary = (
        "logical_not",
        "less less_equal greater greater_equal equal not_equal logical_and logical_or logical_xor",
    )
    if dtype.kind != "b":
        unary += " negative absolute sign"
        binary += " add subtract multiply divide floor_divide remainder fmod"
        for name in ("minimum", "maximum", "fmin", "fmax"):
            extreme = getattr(np, name)
            add(name, extreme, lambda a, b, extreme=extreme: np.where(a == b, b, extreme(a, b)))
        add("by constants", lambda a, b: a // 7 + b % 3 * 1 + 0)
    if dtype.kind == "f":
        unary += " sqrt floor ceil trunc rint isnan isinf isfinite"
        bits = f"i{dtype.itemsize}"
        add("view", lambda a, b: (a * b).view(bits), lambda a, b: _plain_nan(a * b).view(bits))
        add("signbit", lambda a, b: np.signbit(a), lambda a, b: np.signbit(_plain_nan(a)))
        add("copysign", np.copysign, lambda a, b: np.copysign(a, _plain_nan(b)))
        add("fraction", lambda a, b: np.frexp(a)[0])
        add("exponent", lambda a, b: np.frexp(a)[1], lambda a, b: np.frexp(a)[1] * np.isfinite(a))
        add(
            "ldexp",
            lambda a, b: np.ldexp(a, (b * 47).astype(np.int32)),
            lambda a, b: np.ldexp(a, _saturated(b * 47, np.int32)),
        )
        add("not fused", lambda a, b: a * b - a * a)
    else:
        unary += " invert"
        binary += " bitwise_and bitwise_or bitwise_xor"
    if dtype.kind in "iu":
        binary += " left_shift right_shift"
        add("quotient", quotient, _truncated)
        lowest = np.vectorize(lambda k: (k & -k).bit_length() - 1 if k else dtype.itemsize * 8, [dtype])
        add("lowest bit", lambda a, b: a.lowest_bit(), lambda a, b: lowest(a.astype(object)))
    if dtype == np.float64:
        for name in ("sin", "cos", "tan", "asin", "acos", "exp", "log"):
            add(name, _of_first(getattr(maths, name)))
        add("atan2", maths.atan2)
        add("power", maths.power)
    for name in unary.split():
        add(name, _of_first(getattr(np, name)))
    for name in binary.split():
        add(name, getattr(np, name))
    for other in TYPES:
        saturates = dtype.kind == "f" and other in INTEGERS
        add(
            f"to {other}",
            lambda a, b, t=other: a.astype(t),
            (lambda a, b, t=other: _saturated(a, t)) if saturates else None,
        )
    add("where", lambda a, b: np.where(a < b, a, b))
    return found


def same_bits(a, b):
    """Element by element. Any NaN is as good as another, as nothing in a routine can tell them apart."""
    if a.dtype.kind != "f":
        return a == b
    return _plain_nan(a).view(f"i{a.itemsize}") == _plain_nan(b).view(f"i{a.itemsize}")


def operands(dtype):
    return tuple(
        np.array(column, dtype) for column in zip(*itertools.product(edge_values(dtype), repeat=2), strict=True)
    )


def mismatches(dtype, engine, *, varying=True):
    """With operands that differ by lane, or with one pair at a time."""
    (a, b), table = operands(dtype), operations(dtype)
    with np.errstate(all="ignore"):
        expected = {name: reference(a, b) for name, (_, reference) in table.items()}

    def every_operation(first, second, *outputs, key):
        for at in [lane_index()] if varying else Range(first.size):
            for (name, (traced, _)), output in zip(table.items(), outputs, strict=True):
                result = traced(first[at], second[at])
                assert result.dtype == output.dtype, name
                output[at] = result

    results = [np.zeros_like(values) for values in expected.values()]
    parameters = Array(dtype), Array(dtype), *(Array(result.dtype, writable=True) for result in results)
    Routine(every_operation, parameters).build(engine, varying)(a, b, *results, lanes=range(len(a)))
    return [
        f"{name}({a[k]!r}, {b[k]!r}) gives {got[k]!r}, not {wanted[k]!r}"
        for (name, wanted), got in zip(expected.items(), results, strict=True)
        for k in np.flatnonzero(~same_bits(wanted, got))[:2]
    ]


def all_mismatches(engine):
    ways = (True, False) if engine == "compiled" else (True,)
    return [line for dtype in TYPES for varying in ways for line in mismatches(dtype, engine, varying=varying)]


if __name__ == "__main__":
    print("\n".join(all_mismatches("compiled")) or "equal")
