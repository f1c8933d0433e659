"""Bodies side by side in the lanes of a vector. Each lane's sum keeps its order, so the bits are numpy's."""

import math

import numpy as np

from simcli.base.arrays import F64
from simcli.compiler import Array, Lanes, Var, width
from simcli.compiler.routines import host_target
from simcli.sim.gravity.direct import ROW, STRENGTH, inverse_cube

Vector = tuple[Lanes, ...]

READ, WRITTEN = Array(np.float64), Array(np.float64, writable=True)
FIELDS = 5
"""Of a point."""


def narrow() -> int:
    """The lanes of these routines: more would not fit the registers."""
    return 8 if host_target().has_mask_registers else 4


def lane_numbers() -> Lanes:
    return np.arange(width(), dtype=np.int32)


def scratch(*shape: int) -> F64:
    """Not filled, and aligned to a cache line."""
    space = np.empty(math.prod(shape) + 8)
    return space[-space.ctypes.data // 8 % 8 :][: len(space) - 8].reshape(shape)


def zeros() -> list[Var]:
    return [Var(0.0) for _ in range(3)]


def offset_to(source: Vector, targets: Vector) -> Vector:
    return tuple(source[axis] - targets[axis] for axis in range(3))


def squared(offset: Vector) -> Lanes:
    return offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2]


def add_scaled(sums: list[Var], offset: Vector, weight: Lanes) -> None:
    for total, part in zip(sums, offset, strict=True):
        total += part * weight


def add_pull(sums: list[Var], source: Vector, targets: Vector, softening: Lanes) -> None:
    """From one point on a vector of them. A body's own pull is left out by an infinite softening."""
    offset = offset_to(source, targets)
    weight = inverse_cube(squared(offset) + np.where(targets[ROW] == source[ROW], np.inf, softening))
    add_scaled(sums, offset, weight * source[STRENGTH])
