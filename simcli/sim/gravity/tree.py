"""Far bodies pull as one (J. Barnes and P. Hut, Nature 324, 446, 1986).

Sources are sorted along a Morton curve and halved into cells. Targets are halved likewise into groups, and each group
shares one list of the cells and bodies that pull it, in the order of the curve. Both engines walk the tree built here.
"""

from typing import Any, NamedTuple

import numpy as np

from simcli.base.arrays import F64, I64, joined_ranges
from simcli.sim.gravity.direct import ROW, STRENGTH

_LEAF_SIZE = 6
_GROUP_SIZE = 64
_BITS = 21


class Tree(NamedTuple):
    """Cells are numbered depth first, so a cell's first child is the next cell."""

    points: F64
    """(cells + sources, 5): each cell as one point, then the sorted sources."""
    reach: F64
    """For each cell, the squared distance within which it must be opened."""
    links: I64
    """(cells, 3): the cell after all that it holds, and the range of its sources in `points`."""


class Groups(NamedTuple):
    order: I64
    """Sorts the targets."""
    bounds: I64
    """Group g is from `bounds[g]` to `bounds[g + 1]` of the sorted targets."""
    boxes: F64
    """(groups, 6): the lowest corner, then the highest."""


class _Level(NamedTuple):
    start: I64
    stop: I64
    parents: I64
    """Those that are split. The next level has their two children each, in turn."""


def gap(at: Any, low: Any, high: Any) -> Any:
    """How far a coordinate lies outside a range, for floats and for arrays."""
    # np.maximum would take several instructions more, to treat NaN alike on both sides.
    outside = np.where(low - at > at - high, low - at, at - high)
    return np.where(outside < 0.0, 0.0, outside)


def build(targets: F64, sources: F64, opening_angle: float) -> tuple[Groups, Tree]:
    """From two (5, n) sets of points."""
    order, keys = _sort(sources[:3])
    tree = _grow(sources.take(order, axis=1), keys, opening_angle)
    if not np.array_equal(targets[ROW], sources[ROW]):
        order, keys = _sort(targets[:3])
    starts = _leaf_starts(_halve(keys, _GROUP_SIZE))
    boxes = np.vstack(_boxes(targets[:3].take(order, axis=1), starts))
    return Groups(order, np.append(starts, len(order)), boxes.T.copy()), tree


def walk(tree: Tree, box: F64) -> I64:
    """The points that pull on the group in this box."""
    after, start, stop = tree.links.T
    low, high = box[:3], box[3:]
    whole, opened = [], []
    cells = np.zeros(1, np.int64)
    while len(cells):
        gaps = gap(tree.points[cells, :3], low, high)
        gaps *= gaps
        far = gaps[:, 0] + gaps[:, 1] + gaps[:, 2] > tree.reach[cells]
        whole.append(cells[far])
        near = cells[~far]
        leaf = after[near] == near + 1
        opened.append(near[leaf])
        children = near[~leaf] + 1
        cells = np.concatenate([children, after[children]])
    accepted, leaves = np.concatenate(whole), np.concatenate(opened)
    bodies = joined_ranges(start[leaves], stop[leaves] - start[leaves])
    return np.concatenate([accepted, bodies])[np.argsort(np.concatenate([start[accepted], bodies]), kind="stable")]


def _sort(position: F64) -> tuple[I64, I64]:
    low = position.min(axis=1, keepdims=True)
    scaled = (position - low) / (position.max(axis=1, keepdims=True) - low).max() * float(1 << _BITS)
    spread = np.where(scaled > 0, np.minimum(scaled, float((1 << _BITS) - 1)), 0.0).astype(np.int64)
    for shift, mask in (
        (32, 0x001F00000000FFFF),
        (16, 0x001F0000FF0000FF),
        (8, 0x100F00F00F00F00F),
        (4, 0x10C30C30C30C30C3),
        (2, 0x1249249249249249),
    ):
        spread |= spread << shift
        spread &= mask
    keys = spread[0] << 2 | spread[1] << 1 | spread[2]
    order = np.argsort(keys, kind="stable")
    return order, keys[order]


def _halve(keys: I64, most: int) -> list[_Level]:
    levels = []
    start, stop = np.array([0]), np.array([len(keys)])
    while len(start):
        parents = (stop - start > most).nonzero()[0]
        levels.append(_Level(start, stop, parents))
        start, stop = start[parents], stop[parents]
        last = keys[stop - 1]
        differing = keys[start] ^ last
        for shift in (1, 2, 4, 8, 16, 32):
            differing |= differing >> shift
        # Split at the highest bit that differs. Points that the keys cannot tell apart are split by count.
        middle = np.where(differing > 0, np.searchsorted(keys, last & ~(differing >> 1)), (start + stop) >> 1)
        start, stop = np.stack([start, middle], axis=1).ravel(), np.stack([middle, stop], axis=1).ravel()
    return levels


def _leaf_starts(levels: list[_Level]) -> I64:
    return np.unique(np.concatenate([level.start for level in levels]))


def _boxes(position: F64, starts: I64) -> tuple[F64, F64]:
    return np.minimum.reduceat(position, starts, axis=1), np.maximum.reduceat(position, starts, axis=1)


def _grow(sources: F64, keys: I64, opening_angle: float) -> Tree:
    levels = _halve(keys, _LEAF_SIZE)
    starts = _leaf_starts(levels)
    leaf_of = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(keys)))
    weighted = (*(sources[:3] * sources[STRENGTH]), sources[STRENGTH])
    # For each cell: three moments and the strength, then the lowest corner and the highest.
    leaves = np.vstack([*(np.bincount(leaf_of, values) for values in weighted), *_boxes(sources[:3], starts)])
    summaries = [np.empty((len(leaves), 0))]
    for level in reversed(levels):
        summary = leaves.take(leaf_of[level.start], axis=1)
        first, second = summaries[-1][:, 0::2], summaries[-1][:, 1::2]
        summary[:4, level.parents] = first[:4] + second[:4]
        summary[4:7, level.parents] = np.minimum(first[4:7], second[4:7])
        summary[7:, level.parents] = np.maximum(first[7:], second[7:])
        summaries.append(summary)

    start, stop = np.concatenate([level.start for level in levels]), np.concatenate([level.stop for level in levels])
    depth_first = np.argsort(start, kind="stable")
    start, stop, cells = start[depth_first], stop[depth_first], np.hstack(summaries[::-1]).take(depth_first, axis=1)
    count = len(start)
    points = np.empty((count + len(keys), 5))
    # Held inside its box against rounding, a cell is always opened for the bodies in it.
    points[:count, :3] = np.clip(cells[:3] / cells[STRENGTH], cells[4:7], cells[7:]).T
    points[:count, STRENGTH], points[:count, ROW], points[count:] = cells[STRENGTH], -1.0, sources.T
    sides = (cells[7:] - cells[4:7]) / opening_angle
    sides *= sides
    links = np.stack([np.searchsorted(start, stop), start + count, stop + count], axis=1)
    return Tree(points, sides[0] + sides[1] + sides[2], links)
