"""The compiled sums over many bodies. Each gives the bits of its numpy counterpart, which states the rule.

`softening` is always squared.
"""

import numpy as np

from simcli.compiler import LANE, WIDTH, Array, Else, If, Lanes, Memory, Range, Var, While, routine, scalar, unchecked
from simcli.sim.gravity.compiled.lanes import (
    FIELDS,
    READ,
    WRITTEN,
    Vector,
    add_pull,
    add_scaled,
    offset_to,
    squared,
    zeros,
)
from simcli.sim.gravity.direct import BLOCK, STRENGTH, inverse_cube
from simcli.sim.gravity.tree import gap

_TILE_ROW = BLOCK + 8  # so that a column does not fall on the same few cache lines
TILE_SIZE = BLOCK * _TILE_ROW


@routine(READ, READ, Array(np.int64), np.float64, WRITTEN)
@unchecked()
def pull(targets: Memory, points: Memory, chosen: Memory, softening: Lanes, out: Memory) -> None:
    """Puts the pull of the chosen points in `out`, which is (n, 3)."""
    count = targets.size // FIELDS
    for start in Range(0, count, WIDTH):
        own, totals = targets.gather(np.minimum(start + LANE, count - 1) * FIELDS, FIELDS), zeros()
        for first in Range(0, chosen.size, BLOCK):
            sums = zeros()
            for index in Range(first, np.minimum(first + BLOCK, chosen.size)):
                add_pull(sums, points.gather(chosen[index] * FIELDS, FIELDS), own, softening)
            for total, part in zip(totals, sums, strict=True):
                total += part
        for lane in Range(np.minimum(count - start, WIDTH)):
            for axis, total in enumerate(totals):
                out[(start + lane) * 3 + axis] = total.lane(lane)


@routine(READ, np.int64, np.int64, np.float64, WRITTEN, WRITTEN)
@unchecked()
def pull_both_ways(blocks: Memory, own: Lanes, count: Lanes, softening: Lanes, tile: Memory, out: Memory) -> None:
    """For one block, of `count` points: its pull on each earlier point, and that of all up to its end on it.

    `blocks` is (blocks, 4, 64), and `out` is (blocks, 3, 64). Square roots and divisions set the pace, so each 1 / r³
    is kept in a tile and used again for the opposite pull.
    """

    def point(block: Lanes, place: Lanes) -> Vector:
        return tuple(blocks[(block * 4 + field) * BLOCK + place] for field in range(4))

    def positions(block: Lanes, first: Lanes) -> Vector:
        return tuple(blocks.load((block * 4 + axis) * BLOCK + first) for axis in range(3))

    for other in Range(own + 1):
        for first in Range(0, BLOCK, WIDTH):
            targets, sums = positions(own, first), zeros()
            own_places = np.where(other == own, first, -BLOCK) + LANE
            for place in Range(np.where(other == own, count, BLOCK)):
                source = point(other, place)
                offset = offset_to(source, targets)
                weight = inverse_cube(squared(offset) + np.where(own_places == place, np.inf, softening))
                tile.store(place * _TILE_ROW + first, weight)
                add_scaled(sums, offset, weight * source[STRENGTH])
            for axis, total in enumerate(sums):
                at = (own * 3 + axis) * BLOCK + first
                out.store(at, total + np.where(other > 0, out.load(at), 0.0))
        with If(other < own):
            for first in Range(0, BLOCK, WIDTH):
                targets, sums = positions(other, first), zeros()
                for place in Range(count):
                    source = point(own, place)
                    weight = tile[(first + LANE) * _TILE_ROW + place]
                    add_scaled(sums, offset_to(source, targets), weight * source[STRENGTH])
                for axis, total in enumerate(sums):
                    out.store((other * 3 + axis) * BLOCK + first, total + 0.0)


@routine(READ, READ, Array(np.int64), READ, Array(np.int64, writable=True))
def walk(points: Memory, reach: Memory, links: Memory, box: Memory, chosen: Memory) -> Lanes:
    """Lists the points that pull on the group in this box, and returns how many they are."""
    count, cell = scalar(0), scalar(0)
    with While(lambda: cell < reach.size):
        gaps = tuple(gap(at, box[axis], box[axis + 3]) for axis, at in enumerate(points.gather(cell * FIELDS, 3)))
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


@routine(READ, np.int64, np.int64, np.float64, WRITTEN)
@unchecked()
def add_depths(points: Memory, start: Lanes, stop: Lanes, softening: Lanes, depth: Memory) -> None:
    """`points` is (4, n)."""
    count = depth.size
    for first in Range(start, stop, WIDTH):
        numbers = np.minimum(first + LANE, stop - 1)
        targets, total = tuple(points[axis * count + numbers] for axis in range(3)), Var(0.0)
        for number in Range(np.minimum(first + WIDTH, stop) - 1):
            source = tuple(points[field * count + number] for field in range(4))
            term = source[STRENGTH] / np.sqrt(squared(offset_to(source, targets)) + softening)
            total.set(np.where(number < numbers, total + term, total))
        for lane in Range(np.minimum(stop - first, WIDTH)):
            depth[first + lane] += total.lane(lane)
