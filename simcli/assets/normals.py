"""Normals for the faces that come without."""

import numpy as np

from simcli.base.arrays import F32, F64, I32, I64, Bools, in_pieces
from simcli.maths import cross, normalize


def triangle_normals(positions: F64, triangles: I32 | I64) -> F64:
    """Each is twice as long as its triangle's area."""
    positions = np.ascontiguousarray(positions)  # or `take` would copy them all for each piece

    def normals(some: I32 | I64) -> F64:
        first = positions.take(some[:, 0], axis=0)
        return cross(positions.take(some[:, 1], axis=0) - first, positions.take(some[:, 2], axis=0) - first)

    return in_pieces(normals, triangles)


def sum_by(groups: I32 | I64, vectors: F64, count: int) -> F64:
    return np.stack([np.bincount(groups, column, count) for column in vectors.T], axis=-1).astype(
        np.float64, copy=False
    )


def is_zero(vectors: F32 | F64) -> Bools:
    return (vectors[:, 0] == 0) & (vectors[:, 1] == 0) & (vectors[:, 2] == 0)


def unit_or_up(vectors: F32 | F64) -> F32:
    """A face without area has no direction, and covers no pixel. Any unit normal will do for it."""
    return in_pieces(_unit_or_up, vectors)


def _unit_or_up(vectors: F32 | F64) -> F32:
    unit = np.ascontiguousarray(normalize(vectors), np.float32)
    unit[is_zero(unit) | ~np.isfinite(unit[:, 0] + unit[:, 1] + unit[:, 2])] = (0, 1, 0)
    return unit + np.float32(0)
