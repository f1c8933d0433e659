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
    Vector,
    add_pull,
    add_scaled,
    lane_numbers,
    narrow,
    offset_to,
    squared,
    zeros,
)
from simcli.sim.gravity.direct import BLOCK, STRENGTH, inverse_cube
from simcli.sim.gravity.tree import gap

TILE_SIZE = BLOCK * 8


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


@routine(READ, np.int64, np.int64, np.float64, WRITTEN, WRITTEN, width=narrow)
@unchecked()
def pull_both_ways(blocks: Memory, own: Lanes, count: Lanes, softening: Lanes, tile: Memory, out: Memory) -> None:
    """For one block, of `count` points: its pull on each earlier point, and that of all up to its end on it.

    `blocks` is (blocks, 4, 64), and `out` is (blocks, 3, 64). Square roots and divisions set the pace, so each 1 / r³
    is used again for the opposite pull, once a tile of them has been transposed.
    """

    def point(block: Lanes, place: Lanes, onward: int = 0) -> Vector:
        fields = blocks.after(block * 4 * BLOCK + place)
        return tuple(fields[field * BLOCK + onward] for field in range(4))

    def positions(block: Lanes, first: Lanes) -> Vector:
        return tuple(blocks.load((block * 4 + axis) * BLOCK + first) for axis in range(3))

    def totals(block: Lanes, first: Lanes) -> list[Var]:
        return [Var(out.load((block * 3 + axis) * BLOCK + first)) for axis in range(3)]

    def put(block: Lanes, first: Lanes, values: list[Var]) -> None:
        for axis, value in enumerate(values):
            out.store((block * 3 + axis) * BLOCK + first, value)

    def add_block(first: Lanes, sums: list[Var]) -> None:
        put(own, first, [total + part for total, part in zip(totals(own, first), sums, strict=True)])

    for at in Range(0, (own + 1) * 3 * BLOCK, width()):
        out.store(at, 0.0)
    for other in Range(own):
        for first in Range(0, count, width()):
            targets, sums = positions(own, first), zeros()
            softened = np.where(first + lane_numbers() < count, softening, np.inf)
            for place in Range(BLOCK):
                source = point(other, place)
                offset = offset_to(source, targets)
                tile.store(place * width(), weight := inverse_cube(squared(offset) + softened))
                add_scaled(sums, offset, weight * source[STRENGTH])
            add_block(first, sums)
            for start in Range(0, BLOCK, width()):
                others, opposite = positions(other, start), totals(other, start)
                for column, weight in enumerate(tile.after(start * width()).gather(lane_numbers() * width(), width())):
                    source = point(own, first, column)
                    add_scaled(opposite, offset_to(source, others), weight * source[STRENGTH])
                put(other, start, opposite)
    for first in Range(0, count, width()):
        targets, sums = (*positions(own, first), first + lane_numbers()), zeros()
        for place in Range(count):
            add_pull(sums, (*point(own, place), place), targets, softening)
        add_block(first, sums)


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
