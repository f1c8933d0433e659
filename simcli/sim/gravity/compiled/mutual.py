"""The pull of a set of points on each other. Square roots and divisions set the pace, so each 1 / r³ serves both ends.

Each lane takes a pair of blocks, and sums the pull of each on the other. Pairs are numbered row by row through the
lower triangle: (0, 0), (1, 0), (1, 1), (2, 0)... Adding their sums in that order gives numpy's bits.
"""

import numpy as np

from simcli.compiler import Array, Break, If, Lanes, LaneTable, Loop, Memory, Range, Var, routine, unchecked, width
from simcli.sim.gravity.compiled.lanes import (
    FIELDS,
    READ,
    WRITTEN,
    Vector,
    add_scaled,
    lane_numbers,
    narrow,
    offset_to,
    squared,
)
from simcli.sim.gravity.direct import BLOCK, STRENGTH

_FIELDS = STRENGTH + 1
_SUMS = 3 * BLOCK
SUMS_OF_A_PAIR = 2 * _SUMS
"""The pull on the later block, then that on the earlier."""
SCRATCH_SIZE = 8 * (SUMS_OF_A_PAIR + (_FIELDS + 1) * BLOCK)
_POINTS_IN_CACHE = 256
_FAR = 1.234e200  # The square of the distance from there is infinite.


@routine(READ, np.float64, np.int64, Array(np.int64, writable=True), WRITTEN, WRITTEN, width=narrow)
@unchecked()
def sum_pairs(points: Memory, softening: Lanes, first: Lanes, tickets: Memory, sums: Memory, scratch: Memory) -> None:
    """Fills `sums` for the pairs from `first` on, a vector for each ticket. Its length is a whole number of vectors."""
    with Loop():
        start = tickets.take_ticket() * width()
        Break(start * SUMS_OF_A_PAIR >= sums.size)
        for entry in Range(SUMS_OF_A_PAIR):
            scratch.store(entry * width(), 0.0)
        later, earlier = _blocks_of(first + start + lane_numbers())
        for place in Range(0, BLOCK, _run()):
            _add_run(points, softening, later, earlier, place, scratch)
        for entry in Range(0, SUMS_OF_A_PAIR, 2):
            sums.store_rows(start * SUMS_OF_A_PAIR + entry, SUMS_OF_A_PAIR, LaneTable(scratch, entry).read(2))


@routine(READ, np.int64, np.int64, WRITTEN, width=narrow)
@unchecked()
def add_pairs(sums: Memory, first: Lanes, count: Lanes, result: Memory) -> None:
    """`result` is (n, 3), padded to whole blocks."""

    def add(block: Lanes, start: Lanes) -> None:
        for at in Range(0, _SUMS, width()):
            result.store(block * _SUMS + at, result.load(block * _SUMS + at) + sums.load(start + at))

    for pair in Range(count):
        later, earlier = _blocks_of(first + pair)
        add(later, pair * SUMS_OF_A_PAIR)
        with If(earlier != later):
            add(earlier, pair * SUMS_OF_A_PAIR + _SUMS)


def _blocks_of(pair: Lanes) -> Vector:
    later = ((np.sqrt(pair.astype(np.float64) * 8 + 1) - 1) * 0.5).astype(np.int64)
    return later, pair - (later * (later + 1) >> 1)


def _run() -> int:
    """How many places of the earlier blocks are worked on at a time."""
    return min(_POINTS_IN_CACHE // width(), BLOCK)


def _add_run(points: Memory, softening: Lanes, later: Lanes, earlier: Lanes, first: Lanes, scratch: Memory) -> None:
    pulls_back, sources = scratch.after((_SUMS + 3 * first) * width()), scratch.after(SUMS_OF_A_PAIR * width())
    cubes = LaneTable(sources, _FIELDS * _run())

    def find_cube(place: Lanes, source: Vector, target: Vector) -> None:
        square = squared(offset_to(source, target)) + softening
        cubes[place] = square * np.sqrt(square)

    # The roots are taken one target ahead. That keeps the divider busy, and no sum waits for both root and quotient.
    upcoming = list(map(Var, _point(points, later * BLOCK)))
    for place in Range(_run()):
        source = _point(points, earlier * BLOCK + first + place)
        LaneTable(sources, place * _FIELDS).fill(source)
        find_cube(place, source, tuple(upcoming))
    for own in Range(BLOCK):
        target, pulls = tuple(each.get() for each in upcoming), list(map(Var, LaneTable(scratch, own * 3).read(3)))
        following = _point(points, later * BLOCK + own + 1)
        for each, value in zip(upcoming, following, strict=True):
            each.set(value)
        with If((own >= first) & (own < first + _run())):  # A body does not pull itself.
            cubes[own - first] = np.where(later == earlier, np.inf, cubes[own - first])
        for place in Range(_run()):
            source, weight = LaneTable(sources, place * _FIELDS).read(_FIELDS), 1.0 / cubes[place]
            find_cube(place, source, following)
            offset, back = offset_to(source, target), weight * target[STRENGTH]
            add_scaled(pulls, offset, weight * source[STRENGTH])
            totals = LaneTable(pulls_back, place * 3).read(3)
            LaneTable(pulls_back, place * 3).fill(totals[axis] - offset[axis] * back for axis in range(3))
        LaneTable(scratch, own * 3).fill(pulls)


def _point(points: Memory, number: Lanes) -> Vector:
    """Those past the end are too far away to pull."""
    last = points.size // FIELDS - 1
    x, *others = points.gather(np.minimum(number, last) * FIELDS, _FIELDS)
    return np.where(number <= last, x, _FAR), *others
