"""Type aliases for arrays and vectors, and a few helpers for their values."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

F64 = NDArray[np.float64]
F32 = NDArray[np.float32]
I64 = NDArray[np.int64]
I32 = NDArray[np.int32]
U16 = NDArray[np.uint16]
U8 = NDArray[np.uint8]
Bools = NDArray[np.bool_]

Vec2 = tuple[float, float]
Vec3 = tuple[float, float, float]
Vec4 = tuple[float, float, float, float]

Function = TypeVar("Function", bound=Callable[..., Any])


def vec3(values: ArrayLike) -> Vec3:
    """As plain floats, with −0 as 0."""
    x, y, z = (np.asarray(values, np.float64) + 0.0).tolist()
    return x, y, z


def quietly(function: Function) -> Function:
    """For a function whose results are checked for being finite, so that numpy's own warnings would only be noise."""
    return np.errstate(over="ignore", invalid="ignore", divide="ignore", under="ignore")(function)


def joined_ranges(starts: I64, counts: I64) -> I64:
    """The ranges that have these starts and lengths, one after another."""
    shifts = np.repeat(starts + counts - np.cumsum(counts), counts)
    return shifts + np.arange(len(shifts))


def in_pieces(function: Callable[[NDArray[Any]], NDArray[Any]], rows: NDArray[Any], size: int = 8192) -> NDArray[Any]:
    """`function(rows)`, for one that treats each row by itself. Its temporary arrays then stay in the cache."""
    first = function(rows[:size])
    if len(rows) <= size:
        return first
    result = np.empty((len(rows), *first.shape[1:]), first.dtype)
    result[:size] = first
    for start in range(size, len(rows), size):
        result[start : start + size] = function(rows[start : start + size])
    return result
