"""The compiled sums over many bodies. Each gives the bits of its numpy counterpart, which states the rule.

`softening` is always squared.
"""

import numpy as np

from simcli.compiler import (
    Array,
    Else,
    If,
    Lanes,
    Memory,
    Range,
    Var,
    While,
    checked,
    routine,
    scalar,
    unchecked,
    width,
)
from simcli.sim.gravity.compiled.lanes import (
    FIELDS,
    READ,
    WRITTEN,
    add_pull,
    lane_numbers,
    narrow,
    offset_to,
    squared,
    zeros,
)
from simcli.sim.gravity.direct import BLOCK, STRENGTH
from simcli.sim.gravity.tree import gap


@routine(READ, READ, Array(np.int64), np.float64, WRITTEN, width=narrow)
@unchecked()
def pull(targets: Memory, points: Memory, chosen: Memory, softening: Lanes, out: Memory) -> None:
    """Puts the pull of the chosen points in `out`, which is (n, 3)."""
    count = targets.size // FIELDS
    for start in Range(0, count, width()):
        own, totals = targets.gather(np.minimum(start + lane_numbers(), count - 1) * FIELDS, FIELDS), zeros()
        for first in Range(0, chosen.size, BLOCK):
            sums = zeros()
            for index in Range(first, np.minimum(first + BLOCK, chosen.size)):
                add_pull(sums, points.gather(chosen[index] * FIELDS, FIELDS), own, softening)
            for total, part in zip(totals, sums, strict=True):
                total += part
        for lane in Range(np.minimum(count - start, width())):
            for axis, total in enumerate(totals):
                out[(start + lane) * 3 + axis] = total.lane(lane)


@routine(READ, READ, Array(np.int64), READ, Array(np.int64, writable=True))
@unchecked()
def walk(points: Memory, reach: Memory, links: Memory, box: Memory, chosen: Memory) -> Lanes:
    """Lists the points that pull on the group in this box, and returns how many they are."""
    count, cell = scalar(0), scalar(0)
    with While(lambda: cell < reach.size):
        centre = points.gather(cell * FIELDS, 3)
        with checked():  # for NaN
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
    return count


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
