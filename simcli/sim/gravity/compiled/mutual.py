"""The pull of a set of points on each other. Square roots and divisions set the pace, so each 1 / r³ serves both ends.

The points are in blocks, (blocks, 4, 64). Each block's task gives one part of the result, (blocks, 3, 64): its pull on
every earlier point, and that of all up to its own end on it. Adding the parts in order gives numpy's bits.
"""

import numpy as np

from simcli.compiler import Array, Break, Lanes, Loop, Memory, Range, Var, routine, unchecked, width
from simcli.sim.gravity.compiled.lanes import (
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

TILE_SIZE = BLOCK * 8
_POINTS, _SUMS = 4 * BLOCK, 3 * BLOCK


@routine(READ, np.int64, np.int64, np.int64, np.float64, Array(np.int64, writable=True), WRITTEN, WRITTEN, width=narrow)
@unchecked()
def pull_both_ways(
    blocks: Memory,
    count: Lanes,
    start: Lanes,
    stop: Lanes,
    softening: Lanes,
    tickets: Memory,
    parts: Memory,
    tile: Memory,
) -> None:
    """Fills the parts of the blocks from `start` to `stop`. Threads share them out by ticket, the longest first."""
    with Loop():
        own = stop - 1 - tickets.take_ticket()
        Break(own < start)
        part = parts.after((own - start) * (blocks.size // _POINTS * _SUMS))
        for at in Range(0, (own + 1) * _SUMS, width()):
            part.store(at, 0.0)
        points, sums, length = (
            blocks.after(own * _POINTS),
            part.after(own * _SUMS),
            np.minimum(count - own * BLOCK, BLOCK),
        )
        for other in Range(own):
            others = blocks.after(other * _POINTS)
            for first in Range(0, length, width()):
                softened = np.where(first + lane_numbers() < length, softening, np.inf)
                _add(sums.after(first), _pull_keeping_weights(points.after(first), others, softened, tile))
                _pull_back(points.after(first), others, tile, part.after(other * _SUMS))
        for first in Range(0, length, width()):
            targets, pulls = (*_vectors(points.after(first)), first + lane_numbers()), zeros()
            for place in Range(length):
                add_pull(pulls, (*_point(points.after(place)), place), targets, softening)
            _add(sums.after(first), pulls)


def _pull_keeping_weights(points: Memory, others: Memory, softening: Lanes, tile: Memory) -> list[Var]:
    """Of a block of others on a vector of points."""
    targets, pulls = _vectors(points), zeros()
    for place in Range(BLOCK):
        source = _point(others.after(place))
        offset = offset_to(source, targets)
        tile.store(place * width(), weight := inverse_cube(squared(offset) + softening))
        add_scaled(pulls, offset, weight * source[STRENGTH])
    return pulls


def _pull_back(points: Memory, others: Memory, tile: Memory, sums: Memory) -> None:
    """The others are in the lanes now, so the weights are transposed, a square at a time."""
    for first in Range(0, BLOCK, width()):
        targets, totals = _vectors(others.after(first)), list(map(Var, _vectors(sums.after(first))))
        for place, weight in enumerate(tile.after(first * width()).gather(lane_numbers() * width(), width())):
            source = _point(points, place)
            add_scaled(totals, offset_to(source, targets), weight * source[STRENGTH])
        for axis, total in enumerate(totals):
            sums.store(axis * BLOCK + first, total)


def _point(block: Memory, place: int = 0) -> Vector:
    return tuple(block[field * BLOCK + place] for field in range(4))


def _vectors(block: Memory) -> Vector:
    return tuple(block.load(axis * BLOCK) for axis in range(3))


def _add(sums: Memory, pulls: list[Var]) -> None:
    for axis, (total, pull) in enumerate(zip(_vectors(sums), pulls, strict=True)):
        sums.store(axis * BLOCK, total + pull)
