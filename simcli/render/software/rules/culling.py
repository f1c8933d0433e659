"""The part of the screen that a box may touch. It errs on the safe side, so culling never changes a pixel."""

from collections.abc import Iterable

import numpy as np

from simcli.render.software.rules.lanes import Group, Lanes, Record, branch, clamp, dot, gather
from simcli.render.software.rules.placement import divisor, place, reversed_z, transform

# Of the largest term in a placement: far more than rounding can move a point.
_ROUNDING = 1e-13


def footprint(screen: Record, batch: Record, instance: Lanes, box: Group) -> Group:
    """(left, top, right, bottom, reversed Z): the samples that the contents of a box may cover, and how near at most.

    `box` is the lowest corner, then the highest. For a box out of view, left > right.
    """
    middle = tuple((low + high) * 0.5 for low, high in zip(box[:3], box[3:], strict=True))
    ((*centre, distance),) = place(batch, instance, lambda: [middle])
    *axes, largest = _axes(batch, instance, box)
    across, down, depths = axes[0::3], axes[1::3], axes[2::3]
    slack, depth = largest * _ROUNDING, _extent(depths)
    closest, farthest = distance - depth - slack, distance + depth + slack
    closest_seen = np.fmax(closest, batch.near)
    largest_zoom, middle_zoom = 1 / divisor(batch, closest_seen), 1 / divisor(batch, distance)
    blur = slack * (screen.half_width + screen.half_height + 2) * largest_zoom
    trusted = (blur < 0.25) & (slack < 1e50) & screen.cull
    bounded = trusted & ((closest >= batch.near) | ~batch.perspective)
    outside = (farthest < batch.near) | (closest > batch.far)

    limits = []
    sides = (across, screen.half_width, screen.width), (down, screen.half_height, screen.height)
    for offset, (steps, half, size) in zip(centre, sides, strict=True):
        # In perspective, a step in depth moves a point on the screen too.
        at = offset * middle_zoom
        lean = at * batch.perspective
        radius = _extent(step - lean * deeper for step, deeper in zip(steps, depths, strict=True)) * largest_zoom
        # Samples lie at half-integers, so rounding these down leaves room for the blur and for snapping.
        low, high = half + at - radius, half + at + radius
        beside = abs(offset) - _extent(steps) > (half + 1) * divisor(batch, farthest)
        outside = outside | beside | (bounded & ((low > size) | (high < 0)))
        first, last = (clamp(value, 0, size - 1).astype(np.int32) for value in (low, high))
        limits.append((np.where(bounded, first, 0), np.where(bounded, last, size - 1)))
    (left, right), (top, bottom) = limits
    nearest = np.where(trusted, reversed_z(screen, closest_seen, 1 / closest_seen), np.inf)
    return np.where(trusted & outside, screen.width, left), top, right, bottom, np.where(batch.sky, -np.inf, nearest)


def _axes(batch: Record, instance: Lanes, box: Group) -> Group:
    """The box's three half axes once placed, flat; then the largest term in placing any point of it."""
    halves = [(high - low) * 0.5 for low, high in zip(box[:3], box[3:], strict=True)]
    reach = tuple(np.fmax(-low, high) for low, high in zip(box[:3], box[3:], strict=True))
    rows = [batch.matrix[start : start + 3] for start in (0, 4, 8)]

    def largest(reach: Group) -> Lanes:
        return _extent(transform(tuple(map(abs, batch.matrix)), reach))

    def instanced() -> Group:
        matrix = gather(batch.transforms, instance * 12, 12)
        axes = (dot(row, matrix[axis::4]) * half for axis, half in enumerate(halves) for row in rows)
        return *axes, largest(transform(tuple(map(abs, matrix)), reach))

    def single() -> Group:
        return *(row[axis] * half for axis, half in enumerate(halves) for row in rows), largest(reach)

    return branch(batch.instanced, instanced, single)


def _extent(steps: Iterable[Lanes]) -> Lanes:
    a, b, c = map(abs, steps)
    return a + b + c
