"""A solid's true shape: the triangles that are drawn, in its own space."""

import functools
from collections.abc import Sequence

import numpy as np

from simcli import maths
from simcli.base.arrays import F64, I64
from simcli.model.geometry import Part
from simcli.sim.collision.bvh import BoxTree

_CORES = {"sphere": 0.0, "capsule": 1.0}
"""Half the length of the upright segment from which the surface keeps a distance of 1."""
_CONVEX = ("cube", "sphere", "cylinder", "capsule", "cone")


class Hull:
    """Objects with the same meshes share one. Nothing is worked out until something comes near."""

    def __init__(self, parts: Sequence[Part], shape: str | None) -> None:
        self._parts, self.convex = parts, shape in _CONVEX
        half = _CORES.get(shape or "")
        self.core = None if half is None else np.array([(0.0, -half, 0.0), (0.0, half, 0.0), (0.0, half, 0.0)])
        """As a triangle with no area. A ball meets the round surface about it, not the facets."""

    @functools.cached_property
    def corners(self) -> F64:
        """(n, 3, 3)"""
        found = [np.zeros((0, 3, 3))]
        for part in self._parts:
            corners = part.mesh.positions[part.mesh.triangles]
            if part.instances is not None:
                corners = maths.transform_points(part.instances.transforms[:, None, None], corners).reshape(-1, 3, 3)
            found.append(corners)
        return np.concatenate(found)

    @functools.cached_property
    def _tree(self) -> BoxTree:
        return BoxTree(self.corners.min(axis=1), self.corners.max(axis=1))

    def near(self, inverses: F64, centres: F64, reach: F64) -> tuple[I64, I64]:
        """Pairs of a box in the world and a triangle. Each box comes with the inverse transform of its solid."""
        middle, extent = maths.transform_points(inverses, centres), maths.dot(np.abs(inverses[..., :3]), reach[:, None])
        flat = ~np.isfinite(middle + extent)  # a solid that is scaled to no thickness has no inverse
        return self._tree.overlaps(np.where(flat, -np.inf, middle - extent), np.where(flat, np.inf, middle + extent))


def invert_each(transforms: F64) -> F64:
    """The inverse of each transform in a stack. It rounds unlike `maths.invert`, and goldens hold its bits."""
    x, y, z, origin = (transforms[..., column] for column in range(4))
    rows = np.stack([maths.cross(y, z), maths.cross(z, x), maths.cross(x, y)], axis=-2)
    rows = rows / maths.dot(x, rows[..., 0, :])[..., None, None]
    return np.concatenate([rows, -maths.dot(rows, origin[..., None, :])[..., None]], axis=-1)


def nearest(points: F64, corners: F64) -> tuple[F64, F64]:
    """The distance from each triangle to its point, and the unit vector that way."""
    offsets, edges = points[:, None] - corners, corners.take((1, 2, 0), axis=1) - corners
    face = maths.cross(edges[:, 0], edges[:, 1])
    area = maths.length(face)
    face = face / np.where(area > 0, area, 1.0)[:, None]
    inside = maths.dot(maths.cross(edges, offsets), face[:, None]) >= 0
    is_over = inside[:, 0] & inside[:, 1] & inside[:, 2] & (area > 0)
    height = maths.dot(offsets[:, 0], face)
    squares = maths.dot(edges, edges)
    along = np.clip(maths.dot(offsets, edges) / np.where(squares > 0, squares, 1.0), 0.0, 1.0)
    aside = offsets - edges * along[..., None]
    aside = aside[np.arange(len(points)), np.argmin(maths.dot(aside, aside), axis=1)]
    distance = np.where(is_over, np.abs(height), maths.length(aside))
    on_it = np.where(area[:, None] > 0, face, (0.0, 1.0, 0.0))
    aside = aside / np.where(distance > 0, distance, 1.0)[:, None]
    normal = np.where(is_over[:, None], face * np.where(height < 0, -1.0, 1.0)[:, None], aside)
    return distance, np.where(distance[:, None] > 0, normal, on_it)
