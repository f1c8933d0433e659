"""The compiled sums over many bodies. Each gives the bits of its numpy counterpart, which states the rule.

`softening` is always squared.
"""

from collections.abc import Iterator

import numpy as np

from simcli.compiler import (
    Array,
    Else,
    If,
    Lanes,
    LaneTable,
    Memory,
    Range,
    Var,
    While,
    routine,
    scalar,
    unchecked,
    width,
)
from simcli.sim.gravity.compiled.lanes import (
    FIELDS,
    READ,
    WRITTEN,
    Vector,
    add_pull,
    lane_numbers,
    narrow,
    offset_to,
    squared,
)
from simcli.sim.gravity.direct import BLOCK, STRENGTH
from simcli.sim.gravity.tree import gap

# For each vector of targets, the scratch space holds their fields, the sums of one block of sources, and the totals.
_SUMS, _TOTALS, _ENTRIES = FIELDS, FIELDS + 3, FIELDS + 6
PULL_SCRATCH_SIZE = _ENTRIES * BLOCK
_INDICES = Array(np.int64)


@routine(READ, READ, _INDICES, np.float64, WRITTEN, WRITTEN, width=narrow)
@unchecked()
def pull(targets: Memory, points: Memory, chosen: Memory, softening: Lanes, out: Memory, scratch: Memory) -> None:
    """Puts the pull of the chosen points in `out`, which is (n, 3)."""
    _pull(targets, 0, targets.size // FIELDS, points, chosen, chosen.size, softening, out, scratch)


@routine(
    READ, _INDICES, READ, READ, READ, _INDICES, np.float64, WRITTEN, Array(np.int64, writable=True), WRITTEN,
    width=narrow,
)  # fmt: skip
@unchecked()
def pull_by_tree(
    targets: Memory, bounds: Memory, boxes: Memory, points: Memory, reach: Memory, links: Memory, softening: Lanes,
    out: Memory, chosen: Memory, scratch: Memory,
) -> None:  # fmt: skip
    """Likewise for each of some `Groups` of the targets, from the points that a walk of the `Tree` chooses for it."""
    for group in Range(boxes.size // 6):
        count = _walk(points, reach, links, boxes.gather(group * 6, 6), chosen)
        _pull(targets, bounds[group], bounds[group + 1], points, chosen, count, softening, out, scratch)


def _pull(
    targets: Memory, begin: Lanes, end: Lanes, points: Memory, chosen: Memory, count: Lanes, softening: Lanes,
    out: Memory, scratch: Memory,
) -> None:  # fmt: skip
    for start in Range(begin, end, BLOCK):
        length = np.minimum(end - start, BLOCK)

        def each_vector(length: Lanes = length) -> Iterator[tuple[Lanes, Memory]]:
            return ((first, scratch.after(first * _ENTRIES)) for first in Range(0, length, width()))

        for first, held in each_vector():
            own = targets.gather(np.minimum(start + first + lane_numbers(), end - 1) * FIELDS, FIELDS)
            LaneTable(held).fill((*own, *(0.0,) * 6))
        for block in Range(0, count, BLOCK):
            # Targets are the inner loop, since spreading a source over the lanes costs more than loading a vector.
            for index in Range(block, np.minimum(block + BLOCK, count)):
                source = points.gather(chosen[index] * FIELDS, FIELDS)
                for _, held in each_vector():
                    sums = list(map(Var, LaneTable(held, _SUMS).read(3)))
                    add_pull(sums, source, LaneTable(held).read(FIELDS), softening)
                    LaneTable(held, _SUMS).fill(sums)
            for _, held in each_vector():
                totals = map(np.add, LaneTable(held, _TOTALS).read(3), LaneTable(held, _SUMS).read(3))
                LaneTable(held, _SUMS).fill((0.0, 0.0, 0.0, *totals))
        for first, held in each_vector():
            for lane in Range(np.minimum(length - first, width())):
                for axis in range(3):
                    out[(start + first + lane) * 3 + axis] = held[(_TOTALS + axis) * width() + lane]


def _walk(points: Memory, reach: Memory, links: Memory, box: Vector, chosen: Memory) -> Lanes:
    """Lists the points that pull on the group in this box, and returns how many they are."""
    count, cell = scalar(0), scalar(0)
    with While(lambda: cell < reach.size):
        centre = points.gather(cell * FIELDS, 3)
        gaps = tuple(gap(at, box[axis], box[axis + 3]) for axis, at in enumerate(centre))
        after, start, stop = links.gather(cell * 3, 3)
        with If(squared(gaps) > reach[cell]):
            chosen[count] = cell
            count += 1
            cell.set(after)
        with Else():
            cell += 1
            with If(after == cell):
                for source in Range(start, stop):
                    chosen[count] = source
                    count += 1
    return count.get()


@routine(READ, np.int64, np.int64, np.float64, WRITTEN, width=narrow)
@unchecked()
def add_depths(points: Memory, start: Lanes, stop: Lanes, softening: Lanes, depth: Memory) -> None:
    """`points` is (4, n)."""
    count = depth.size
    for first in Range(start, stop, width()):
        numbers = np.minimum(first + lane_numbers(), stop - 1)
        targets, total = tuple(points[axis * count + numbers] for axis in range(3)), Var(0.0)
        for number in Range(np.minimum(first + width(), stop) - 1):
            source = tuple(points[field * count + number] for field in range(4))
            term = source[STRENGTH] / np.sqrt(squared(offset_to(source, targets)) + softening)
            total.set(np.where(number < numbers, total + term, total))
        for lane in Range(np.minimum(stop - first, width())):
            depth[first + lane] += total.lane(lane)
