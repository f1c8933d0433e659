"""Sweeps an upright cylinder against boxes and triangles. Each grows by the cylinder, which then shrinks to a point."""

import itertools
from dataclasses import dataclass
from typing import NamedTuple, Self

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
    name: str = ""
    """Of the solid."""


class Cylinder(NamedTuple):
    centre: F64
    move: F64
    radius: float
    half_height: float

    def extent(self, directions: F64) -> F64:
        return self.radius * maths.length(directions[..., ::2]) + self.half_height * np.abs(directions[..., 1])


class Slabs(NamedTuple):
    """A box is where three slabs meet."""

    transform: F64
    normals: F64
    stretch: F64
    """What one unit of the box's own space measures along each normal."""
    as_floats: tuple[tuple[float, ...], ...]
    """For `_plainly_misses`, each slab's normal, the length of its level part, and the slab's two ends."""

    @classmethod
    def of(cls, transform: F64, bounds: F64) -> Self | None:
        if maths.determinant(transform) == 0:
            return None
        normals = maths.normalize(maths.normal_matrix(transform).T)
        stretch = maths.dot(normals, transform[:, :3].T)
        rows = np.column_stack([normals, maths.length(normals[:, ::2]), (bounds * stretch).T])
        return cls(transform, normals, stretch, tuple(map(tuple, rows.tolist())))


def _plainly_misses(slabs: Slabs, body: Cylinder) -> bool:
    """Whether the move stays outside one slab, or leaves it. Most do, and plain floats tell that far sooner."""
    (x, y, z), (dx, dy, dz) = (body.centre - slabs.transform[:, 3]).tolist(), body.move.tolist()
    size = body.radius + body.half_height
    for nx, ny, nz, level, low, high in slabs.as_floats:
        start, shift = nx * x + ny * y + nz * z, nx * dx + ny * dy + nz * dz
        growth = body.radius * level + body.half_height * abs(ny)
        for gap, away in ((start - (high + growth), shift), (low - growth - start, -shift)):
            if (away >= 0 and gap > -_TOUCHING * size) or gap + min(away, 0.0) > 1e-4 * (size + abs(start)):
                return True
    return False


def sweep_box(shape: Shape, slabs: Slabs, body: Cylinder) -> Hit | None:
    """A shape's bounds, or the columns of a block field."""
    (transform, normals, stretch, _), (centre, move, radius, half_height) = slabs, body
    if shape.ground is None:
        if _plainly_misses(slabs, body):
            return None
        low, high = shape.bounds[:1], shape.bounds[1:]
    else:
        low, high = _columns_near(shape.ground, transform, centre, move, np.array([radius, half_height, radius]))
    growth, start = body.extent(normals), maths.dot(normals, centre - transform[:, 3])
    return _first_entry(normals[None], low * stretch - growth - start, high * stretch + growth - start, body)


def sweep_triangles(corners: F64, body: Cylinder) -> Hit | None:
    """By separating axes: a triangle's normal, X, Y and Z, and two at right angles to each edge, one of them level."""
    edges = np.roll(corners, -1, axis=1) - corners
    level = maths.cross(edges, (0.0, 1.0, 0.0))
    own = maths.cross(edges[:, :1], edges[:, 1:2]), np.broadcast_to(np.eye(3), corners.shape)
    normals = maths.normalize(np.concatenate([*own, level, maths.cross(edges, level)], axis=1))
    normals[~normals.any(axis=2)] = (0.0, 1.0, 0.0)
    along, growth = maths.dot(normals[:, :, None], (corners - body.centre)[:, None]), body.extent(normals)
    return _first_entry(normals, along.min(axis=2) - growth, along.max(axis=2) + growth, body)


def _first_entry(normals: F64, to_low: F64, to_high: F64, body: Cylinder) -> Hit | None:
    """Each row is a convex shape, as slabs. One that the cylinder starts in does not stop it, so nothing sticks."""
    _, move, radius, half_height = body
    speed = maths.dot(normals, move)
    moving = np.abs(speed) > _PARALLEL * maths.length(move)
    slack = _TOUCHING * (radius + half_height)
    within = (to_low < -slack) & (to_high > slack)
    if not (within | (moving & (np.abs(speed) + 2 * slack > np.maximum(to_low, -to_high)))).all(axis=1).any():
        return None
    if speed.shape != to_low.shape:
        speed, moving = np.broadcast_to(speed, to_low.shape), np.broadcast_to(moving, to_low.shape)
    ahead, beyond = np.where(speed > 0, to_low, -to_high), np.where(speed > 0, to_high, -to_low)
    pace = np.where(moving, np.abs(speed), 1.0)
    enter = np.where(moving, ahead / pace, np.where(within, -np.inf, np.inf))
    leave = np.where(moving, (beyond - slack) / pace, np.inf).min(axis=1)
    axis = np.argmax(enter, axis=1)
    rows = np.arange(len(axis))
    entry, gap, way, moves = (values[rows, axis] for values in (enter, ahead, speed, moving))
    hits = np.flatnonzero(moves & (gap >= -slack) & (entry <= 1) & (np.maximum(entry, 0.0) < leave))
    if not len(hits):
        return None
    first = hits[np.argmin(entry[hits])]
    fraction = entry[first].item() if gap[first] > slack * _TOUCHING else 0.0
    return Hit(fraction, normals[first % len(normals), axis[first]] * -np.sign(way[first]))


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
    bottom, top = np.full_like(x, -0.5), levels[rows, columns] + 0.5
    return np.stack([x, bottom, z], axis=-1), np.stack([x + 1, top, z + 1], axis=-1)
