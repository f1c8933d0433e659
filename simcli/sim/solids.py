"""Sweeps an upright cylinder against boxes. Each box grows by the cylinder, which then shrinks to a point."""

import itertools
from dataclasses import dataclass

import numpy as np

from simcli import maths
from simcli.base.arrays import F64
from simcli.model.scene import Ground, Shape

# Shares of the cylinder's size and of the move. Without them, rounding would snag a walker on the seams of a floor.
_TOUCHING = 1e-7
_PARALLEL = 1e-10


@dataclass(frozen=True)
class Hit:
    fraction: float
    """The share of the move that is free."""
    normal: F64


def sweep(shape: Shape, transform: F64, centre: F64, move: F64, radius: float, half_height: float) -> Hit | None:
    """A box that the cylinder starts inside does not stop it, so nothing gets stuck."""
    if maths.determinant(transform) == 0:
        return None
    if shape.ground is None:
        low, high = shape.bounds[:1], shape.bounds[1:]
    else:
        low, high = _columns_near(shape.ground, transform, centre, move, np.array([radius, half_height, radius]))
    normals = maths.normalize(maths.normal_matrix(transform).T)
    growth = radius * maths.length(normals[:, ::2]) + half_height * np.abs(normals[:, 1])
    stretch, start = maths.dot(normals, transform[:, :3].T), maths.dot(normals, centre - transform[:, 3])
    to_low, to_high = low * stretch - growth - start, high * stretch + growth - start

    speed = maths.dot(normals, move)
    moving = np.abs(speed) > _PARALLEL * maths.length(move)
    slack = _TOUCHING * (radius + half_height)
    within = (to_low < -slack) & (to_high > slack)
    ahead, beyond = np.where(speed > 0, to_low, -to_high), np.where(speed > 0, to_high, -to_low)
    pace = np.where(moving, np.abs(speed), 1.0)
    enter = np.where(moving, ahead / pace, np.where(within, -np.inf, np.inf))
    leave = np.where(moving, (beyond - slack) / pace, np.inf).min(axis=1)
    axis = np.argmax(enter, axis=1)
    entry, gap = (values[np.arange(len(axis)), axis] for values in (enter, ahead))
    hits = np.flatnonzero(moving[axis] & (gap >= -slack) & (entry <= 1) & (np.maximum(entry, 0.0) < leave))
    if not len(hits):
        return None
    first = hits[np.argmin(entry[hits])]
    fraction = entry[first].item() if gap[first] > slack * _TOUCHING else 0.0
    return Hit(fraction, normals[axis[first]] * -np.sign(speed[axis[first]]))


def _columns_near(ground: Ground, transform: F64, centre: F64, move: F64, reach: F64) -> tuple[F64, F64]:
    """The columns of a block field that the move could touch, as boxes in the field's own space."""
    span = np.stack([np.minimum(centre, centre + move) - reach, np.maximum(centre, centre + move) + reach], axis=1)
    corners = maths.transform_points(maths.invert(transform), list(itertools.product(*span)))[:, ::2]
    extent = np.array(ground.extent)
    first = np.clip(np.floor(corners.min(axis=0) + extent / 2) - 1, 0, extent).astype(np.intp)
    last = np.clip(np.floor(corners.max(axis=0) + extent / 2) + 2, 0, extent).astype(np.intp)
    levels = ground.heights[first[1] : last[1], first[0] : last[0]]
    rows, columns = np.nonzero(levels >= 0)
    x, z = columns + first[0] - extent[0] / 2, rows + first[1] - extent[1] / 2
    return np.stack([x, np.full_like(x, -0.5), z], axis=-1), np.stack(
        [x + 1, levels[rows, columns] + 0.5, z + 1], axis=-1
    )
