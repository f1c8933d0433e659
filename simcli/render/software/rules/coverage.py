"""Which samples a triangle covers, and at what depth.

A snapped vertex is (x, y, reversed Z). x and y are int32 in 1/256 of a sample, and samples lie at multiples of 256.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from simcli.render.software.rules.clipping import GUARD
from simcli.render.software.rules.lanes import Group, Lanes, Record, clamp
from simcli.render.software.rules.placement import divisor, reversed_z

_BITS = 8
_STEPS = 1 << _BITS
NOTHING = np.iinfo(np.int32).max
"""The primitive id of a sample that no triangle covers. Its reversed Z is −∞, as is the sky's."""


class ScreenBounds(NamedTuple):
    left: Lanes
    top: Lanes
    right: Lanes
    bottom: Lanes


class DepthPlane(NamedTuple):
    at_corner: Lanes
    """At the top left of the triangle's bounds."""
    per_column: Lanes
    per_row: Lanes
    least: Lanes
    most: Lanes
    """Samples are held between the vertices' own values, which early rejection relies on."""


def snap(screen: Record, batch: Record, point: Group) -> Group:
    x, y, distance = point
    reciprocal = 1 / divisor(batch, distance)

    def fixed(offset: Lanes, size: Lanes) -> Lanes:
        steps = np.rint(clamp(offset * reciprocal, -GUARD, GUARD) * _STEPS)
        return steps.astype(np.int32) + (size - 1) * (_STEPS // 2)

    return fixed(x, screen.width), fixed(y, screen.height), reversed_z(screen, distance, reciprocal)


def bounds_of(screen: Record, a: Group, b: Group, c: Group) -> ScreenBounds:
    """The first and last column and row whose samples may be covered."""
    low = [(np.minimum(np.minimum(a[axis], b[axis]), c[axis]) + (_STEPS - 1)) >> _BITS for axis in (0, 1)]
    high = [np.maximum(np.maximum(a[axis], b[axis]), c[axis]) >> _BITS for axis in (0, 1)]
    return ScreenBounds(
        np.maximum(low[0], 0),
        np.maximum(low[1], 0),
        np.minimum(high[0], screen.width - 1),
        np.minimum(high[1], screen.height - 1),
    )


def area_of(a: Group, b: Group, c: Group) -> Lanes:
    """Twice the area, exactly. Positive for a triangle that runs clockwise on the screen."""
    (bx, by), (cx, cy) = _from_first(a, b), _from_first(a, c)
    return bx * cy - by * cx


def is_drawn(batch: Record, bounds: ScreenBounds, area: Lanes) -> Lanes:
    facing = (area * batch.front > 0) | (batch.double_sided & (area != 0))
    return facing & (bounds.left <= bounds.right) & (bounds.top <= bounds.bottom)


def edges_of(corners: list[Group], area: Lanes, column: Lanes, row: Lanes) -> Iterator[Group]:
    """For each edge (a, b, c), such that a × columns + b × rows + c ≥ 0 on its inner side, counting from a sample.

    a and b are int32. c is a whole number too, exact in float64.
    """
    sign = np.where(area > 0, np.int32(1), -1)
    for p, q in zip(corners, (*corners[1:], corners[0]), strict=True):
        a, b = (p[1] - q[1]) * sign, (q[0] - p[0]) * sign
        x, y = _from_first(p, (column << _BITS, row << _BITS))
        # Top and left edges own the samples that lie on them.
        bias = (np.where(a == 0, b, a) - 1) >> 31
        yield a, b, np.floor((a * x + b * y + bias) * (1 / _STEPS))


def depth_plane(batch: Record, a: Group, b: Group, c: Group, bounds: ScreenBounds, area: Lanes) -> DepthPlane:
    (bx, by), (cx, cy) = _from_first(a, b), _from_first(a, c)
    start = a[2].astype(np.float64)
    to_b, to_c = b[2] - start, c[2] - start
    scale = 1 / area
    per_x, per_y = (to_b * cy - to_c * by) * scale, (to_c * bx - to_b * cx) * scale
    x, y = _from_first(a, (bounds.left << _BITS, bounds.top << _BITS))
    return DepthPlane(
        (start + per_x * x + per_y * y).astype(np.float32),
        (per_x * _STEPS).astype(np.float32),
        (per_y * _STEPS).astype(np.float32),
        np.where(batch.sky, -np.inf, np.fmin(np.fmin(a[2], b[2]), c[2])),
        np.where(batch.sky, -np.inf, np.fmax(np.fmax(a[2], b[2]), c[2])),
    )


def along(start: Lanes, slope: Lanes, steps: Lanes) -> Lanes:
    """A sample's reversed Z is found down the rows, then across the columns, and is then clamped."""
    return start + slope * steps


def sortable(bits: Lanes) -> Lanes:
    """Makes the int32 bits of floats sort as the floats do, or undoes that."""
    return bits ^ ((bits >> 31) & 0x7FFFFFFF)


def _from_first(a: Group, b: Group) -> Group:
    return (b[0] - a[0]).astype(np.float64), (b[1] - a[1]).astype(np.float64)
