"""From a mesh's vertices to points before the eye, and from boxes to the part of the screen that they may touch.

A placed point is (x, y, distance along the gaze) in float64. Divided by `divisor`, x and y are samples to the right of
and below the middle of the screen.
"""

from collections.abc import Callable, Iterable

import numpy as np

from simcli.render.software.rules.lanes import Group, Lanes, Record, branch, clamp, dot, fold, gather

# Products of three coordinates stay finite.
_FARTHEST = 1e75
# Of the largest term in a placement: far more than rounding can move a point.
_ROUNDING = 1e-14


def instance_and_triangle(batch: Record, serial: Lanes) -> Group:
    """Serials count all of a frame's triangles in drawing order."""
    local = serial - batch.first

    def instanced() -> Group:
        instance = ((local.astype(np.float64) + 0.5) / batch.triangle_count).astype(np.int32)
        return instance, local - instance * batch.triangle_count

    return branch(batch.instanced, instanced, lambda: (local * 0, local))


def identify(batch: Record, serial: Lanes) -> Group:
    """A triangle's instance and its three vertex indices."""
    instance, triangle = instance_and_triangle(batch, serial)
    return instance, *gather(batch.triangles, triangle * 3, 4)[:3]


def place_vertices(batch: Record, instance: Lanes, vertices: Group) -> list[Group]:
    return _place(batch, instance, lambda: (gather(batch.positions, vertex * 3, 3) for vertex in vertices))


def divisor(batch: Record, distance: Lanes) -> Lanes:
    return branch(batch.perspective, lambda: (distance,), lambda: (np.float64(1),))[0]


def nearness(screen: Record, distance: Lanes, reciprocal: Lanes) -> Lanes:
    """What the depth buffer holds: a float32 that is linear across the screen and larger for nearer surfaces."""
    (value,) = branch(screen.perspective, lambda: (screen.unit * reciprocal,), lambda: (distance * (-1 / screen.unit),))
    return clamp(value, -1e30, 1e30).astype(np.float32)


def distance_of(screen: Record, near: Lanes) -> Lanes:
    """Undoes `nearness`, in multiples of the screen's `unit`."""
    return branch(screen.perspective, lambda: (1 / near,), lambda: (0 - near,))[0]


def footprint(screen: Record, batch: Record, instance: Lanes, box: Group) -> Group:
    """(left, top, right, bottom, nearness): the samples that the contents of a box may cover, and how near at most.

    `box` is the lowest corner, then the highest. For a box out of view, left > right.
    """
    # With a sample to spare for snapping and rounding.
    half_width, half_height = screen.half_width + 1, screen.half_height + 1

    def take_in(index: Lanes, lowest: Group) -> Group:
        corner = tuple(np.where(index & (1 << axis) == 0, box[axis], box[axis + 3]) for axis in range(3))
        ((x, y, distance),) = _place(batch, instance, lambda: [corner])
        w = divisor(batch, distance)
        reciprocal = 1 / w
        column, row = x * reciprocal, y * reciprocal
        beyond = (x - half_width * w, -x - half_width * w, y - half_height * w, -y - half_height * w)
        return tuple(map(np.fmin, (column, row, -column, -row, distance, -distance, *beyond), lowest))

    corners = np.where(screen.cull, np.int32(8), 0)
    left, top, right, bottom, closest, farthest, *beyond = fold(corners, take_in, (np.float64(np.inf),) * 10)
    slack = _largest_term(batch, instance, box) * _ROUNDING
    closest, farthest = closest - slack, slack - farthest
    closest_seen = np.fmax(closest, batch.near)
    trusted = (slack * (half_width + half_height) < 0.25 * divisor(batch, closest_seen)) & (slack < 1e50) & screen.cull
    outside = (farthest < batch.near) | (closest > batch.far)
    outside = outside | (beyond[0] > 0) | (beyond[1] > 0) | (beyond[2] > 0) | (beyond[3] > 0)
    bounded = trusted & ((closest >= batch.near) | ~batch.perspective)

    def sample(offset: Lanes, size: Lanes, otherwise: Lanes) -> Lanes:
        return np.where(bounded, clamp(offset, 0, size - 1).astype(np.int32), otherwise)

    return (
        np.where(trusted & outside, screen.width, sample(screen.half_width - 0.25 + left, screen.width, 0)),
        sample(screen.half_height - 0.25 + top, screen.height, 0),
        sample(screen.half_width - right, screen.width, screen.width - 1),
        sample(screen.half_height - bottom, screen.height, screen.height - 1),
        np.where(batch.sky, -np.inf, np.where(trusted, nearness(screen, closest_seen, 1 / closest_seen), np.inf)),
    )


def _place(batch: Record, instance: Lanes, points: Callable[[], Iterable[Group]]) -> list[Group]:
    """The instance's matrix and the batch's are applied in turn, so instances that touch share their corners."""

    def in_view(local: Iterable[Group]) -> Group:
        return tuple(
            clamp(value, -_FARTHEST, _FARTHEST) for point in local for value in _transform(batch.matrix, point)
        )

    def instanced() -> Group:
        matrix = gather(batch.transforms, instance * 12, 12)
        return in_view(_transform(matrix, point) for point in points())

    flat = branch(batch.instanced, instanced, lambda: in_view(points()))
    return [flat[start : start + 3] for start in range(0, len(flat), 3)]


def _transform(matrix: Group, point: Group) -> Group:
    return tuple(dot(matrix[row : row + 3], point) + matrix[row + 3] for row in (0, 4, 8))


def _largest_term(batch: Record, instance: Lanes, box: Group) -> Lanes:
    reach = tuple(np.fmax(-box[axis], box[axis + 3]) for axis in range(3))

    def instanced() -> Group:
        return _transform(tuple(map(abs, gather(batch.transforms, instance * 12, 12))), reach)

    x, y, distance = _transform(tuple(map(abs, batch.matrix)), branch(batch.instanced, instanced, lambda: reach))
    return x + y + distance
