"""Finds level and upright edges that have slipped past a row of samples.

All the samples along such an edge are equally far from it, so the least error flips either none or all of them. That
is one event, however long the edge. A line has two edges, which slip together: one row gains what the next loses.
"""

from dataclasses import dataclass

import numpy as np

from simcli.base.arrays import F64, I64, Bools
from simcli.harness.judge.images.pair import Pair, dot, largest_channel

_LEAST_LENGTH = 8
_ONE_SAMPLE = 3 / 8
"""The share of the contrast that one sample of four is worth: a third at most, where a line lies across two rows."""
_MOST_LINES = 8
"""More changed pixels than would fill this many rows and columns are no slips."""


@dataclass
class Slips:
    """Masks over the changed pixels."""

    slight: Bools
    """Slipped by one of a pixel's several samples."""
    jumped: Bools
    """A thin line, or an edge as long as a horizon, that went to the next pixel."""
    beside_jumps: Bools
    jumps: int = 0


def find_slips(pair: Pair, places: I64, new: Bools) -> Slips:
    slips = Slips(*np.zeros((3, len(places)), bool))
    if not _LEAST_LENGTH <= len(places) <= _MOST_LINES * (pair.width + pair.height):
        return slips
    expected, actual = pair.framed
    change = actual.at(places) - expected.at(places)
    contrast = np.maximum(expected.around(places).contrast, actual.around(places).contrast)
    small = largest_channel(np.abs(change)) <= _ONE_SAMPLE * contrast

    def likeness(step: int) -> F64:
        return dot(actual.at(places + step) - expected.at(places + step), change) / dot(change, change)

    rows, columns = np.divmod(places, pair.pitch)
    for lines, along, across, length in ((rows, columns, pair.pitch, pair.width), (columns, rows, 1, pair.height)):
        sides = likeness(-across), likeness(across)
        thin = (np.maximum(*sides) < 1 / 2) & (~new | (np.minimum(*sides) < -1 / 4))
        slipped = _in_long_run(lines * (length + 1) + along, thin)
        slips.slight |= slipped & small
        found = np.unique(lines[slipped & ~small])
        for edge in np.split(found, np.flatnonzero(np.diff(found) > 1) + 1) if len(found) else ():
            if len(edge) == 2 or (len(edge) == 1 and 2 * np.count_nonzero(lines == edge[0]) > length):
                slips.jumped |= thin & np.isin(lines, edge)
                slips.beside_jumps |= (lines >= edge[0] - 1) & (lines <= edge[-1] + 1)
                slips.jumps += 1
    return slips


def worth_in_flips(pair: Pair, slipped: I64) -> int:
    """The longest line is free, even if it is all that the image shows. The rest count half: a drift slips many."""
    longest = max(int(np.sort(np.bincount(lines))[-2:].sum()) for lines in np.divmod(slipped, pair.pitch))
    return (len(slipped) - longest) // 2


def _in_long_run(numbers: I64, chosen: Bools) -> Bools:
    """Which of the chosen numbers belong to a long run of consecutive ones."""
    order = np.flatnonzero(chosen)[np.argsort(numbers[chosen], kind="stable")]
    runs = np.cumsum(np.diff(numbers[order], prepend=-2) != 1)
    found = np.zeros(len(numbers), bool)
    found[order] = np.bincount(runs)[runs] >= _LEAST_LENGTH
    return found
