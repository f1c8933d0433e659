"""What the rules need beyond numpy's own operators, for arrays and for the compiler's values alike."""

from collections.abc import Callable
from typing import Any

import numpy as np

from simcli.compiler import Memory, Range, Value, Var, choose

Lanes = Any
"""An array with a value for each lane, a scalar that all lanes share, or the compiler's stand-in for either."""
Group = tuple[Lanes, ...]
Side = Callable[[], Group | None]
Record = Any
"""A row of one of `tables.Tables`, with its fields and flat arrays as attributes."""


def branch(flag: Lanes, then: Side, otherwise: Side = tuple) -> Group:
    """Runs one of two functions, by a flag that all lanes share. Both give groups of the same types."""
    if isinstance(flag, Value):
        return choose(flag, then, otherwise)
    return (then() if flag else otherwise()) or ()


def fold(count: Lanes, step: Callable[[Lanes, Group], Group], start: Group) -> Group:
    """Passes a group through `step(index, group)` for each index below a count that all lanes share."""
    if isinstance(count, Value):
        carried = [Var(value) for value in start]
        for number in Range(count):
            for variable, value in zip(carried, step(number, tuple(each.get() for each in carried)), strict=True):
                variable.set(value)
        return tuple(variable.get() for variable in carried)
    for index in range(count):
        start = step(np.int32(index), start)
    return start


def gather(flat: Any, start: Lanes, count: int) -> Group:
    """`flat[start]`, `flat[start + 1]` and so on."""
    if isinstance(flat, Memory):
        return flat.gather(start, count)
    start = start.astype(np.intp, copy=False)
    return tuple(pick(flat[offset:], start) for offset in range(count))


def pick(values: Any, indices: Lanes) -> Lanes:
    """For indices in range. Wrapping is numpy's quickest mode."""
    return values.take(indices, mode="wrap")


def clamp(value: Lanes, low: Lanes, high: Lanes) -> Lanes:
    """NaN becomes `low`. Here and in every `fmin` and `fmax` of the rules, only the first operand may be NaN."""
    if isinstance(value, np.ndarray) and value.ndim and value.size and not np.ndim(low):
        # With plain bounds this is three times as quick, but it lets NaN through.
        clipped = value.clip(low, high)
        if not np.isnan(clipped.max()):
            return clipped
    return np.fmin(np.fmax(value, low), high)


def dot(a: Group, b: Group) -> Lanes:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Group, b: Group) -> Group:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def product(a: Group, b: Group) -> Group:
    return tuple(p * q for p, q in zip(a, b, strict=True))


def mix(a: Lanes, b: Lanes, share: Lanes) -> Lanes:
    return a + (b - a) * share
