"""From a mesh's vertices to points before the eye.

A placed point is (x, y, distance along the gaze) in float64. Divided by `divisor`, x and y are samples to the right of
and below the middle of the screen.
"""

from collections.abc import Callable, Iterable

import numpy as np

from simcli.render.software.rules.lanes import Group, Lanes, Record, branch, clamp, dot, gather

# Products of three coordinates stay finite.
_FARTHEST = 1e75


def instance_and_triangle(batch: Record, primitive_id: Lanes) -> Group:
    """Primitive ids count all of a frame's triangles in drawing order."""
    local = primitive_id - batch.first

    def instanced() -> Group:
        instance = ((local.astype(np.float64) + 0.5) / batch.triangle_count).astype(np.int32)
        return instance, local - instance * batch.triangle_count

    return branch(batch.instanced, instanced, lambda: (local * 0, local))


def identify(batch: Record, primitive_id: Lanes) -> Group:
    """A triangle's instance and its three vertex indices."""
    instance, triangle = instance_and_triangle(batch, primitive_id)
    return instance, *gather(batch.triangles, triangle * 3, 4)[:3]


def place_vertices(batch: Record, instance: Lanes, vertices: Group) -> list[Group]:
    return place(batch, instance, lambda: (gather(batch.positions, vertex * 3, 3) for vertex in vertices))


def divisor(batch: Record, distance: Lanes) -> Lanes:
    return branch(batch.perspective, lambda: (distance,), lambda: (np.float64(1),))[0]


def reversed_z(screen: Record, distance: Lanes, reciprocal: Lanes) -> Lanes:
    """What the depth buffer holds: a float32 that is linear across the screen and larger for nearer surfaces."""
    (value,) = branch(screen.perspective, lambda: (screen.unit * reciprocal,), lambda: (distance * (-1 / screen.unit),))
    return clamp(value, -1e30, 1e30).astype(np.float32)


def distance_of(screen: Record, z: Lanes) -> Lanes:
    """Undoes `reversed_z`, in multiples of the screen's `unit`."""
    return branch(screen.perspective, lambda: (1 / z,), lambda: (0 - z,))[0]


def place(batch: Record, instance: Lanes, points: Callable[[], Iterable[Group]]) -> list[Group]:
    """The instance's matrix and the batch's are applied in turn, so instances that touch share their corners."""

    def in_view(local: Iterable[Group]) -> Group:
        return tuple(clamp(value, -_FARTHEST, _FARTHEST) for point in local for value in transform(batch.matrix, point))

    def instanced() -> Group:
        matrix = gather(batch.transforms, instance * 12, 12)
        return in_view(transform(matrix, point) for point in points())

    flat = branch(batch.instanced, instanced, lambda: in_view(points()))
    return [flat[start : start + 3] for start in range(0, len(flat), 3)]


def transform(matrix: Group, point: Group) -> Group:
    return tuple(dot(matrix[row : row + 3], point) + matrix[row + 3] for row in (0, 4, 8))
