"""PNG's five row filters. A line is a filter's number followed by the filtered bytes of one row."""

import numpy as np

from simcli.base.arrays import I64, U8

NONE, SUB, UP, AVERAGE, PAETH = range(5)
_BAND_BYTES = 1 << 19


def filterings(rows: U8, step: int) -> list[U8]:
    """The lines under each filter, and under the one that suits each row best. `step` is the bytes in a pixel."""
    lines = np.empty((5, len(rows), rows.shape[1] + 1), np.uint8)
    for kind in range(5):
        lines[kind, :, 0] = kind
        lines[kind, :, 1:] = _filter(rows, np.arange(len(rows)), kind, step)
    best = np.minimum(lines, -lines).sum(axis=2, dtype=np.uint32).argmin(axis=0)
    return [*lines, lines[best, np.arange(len(rows))]]


def stand_for(lines: U8, rows: U8, step: int) -> bool:
    """Whether the lines unfilter to these rows. Filtering the rows tells that too, and takes whole arrays at once."""
    band = 1 + _BAND_BYTES // rows.shape[1]
    for kind in range(5):
        chosen = np.flatnonzero(lines[:, 0] == kind)
        for start in range(0, len(chosen), band):
            part = chosen[start : start + band]
            if not np.array_equal(_filter(rows, part, kind, step), lines[part, 1:]):
                return False
    return True


def _filter(rows: U8, chosen: I64, kind: int, step: int) -> U8:
    if kind == NONE:
        return rows[chosen]
    here, above = np.zeros((2, len(chosen), step + rows.shape[1]), np.uint8)
    here[:, step:] = rows[chosen]
    if kind != SUB:
        above[:, step:] = rows[chosen - 1]
        above[chosen == 0] = 0
    # With a pixel of zeros before each row, all the rows can be taken as one.
    flat, flat_above = here.reshape(-1), above.reshape(-1)
    left, up, corner = flat[:-step], flat_above[step:], flat_above[:-step]
    if kind == AVERAGE:
        flat[step:] -= (left & up) + (left ^ up) // 2
    else:
        flat[step:] -= _paeth(left, up, corner) if kind == PAETH else left if kind == SUB else up
    return here[:, step:]


def _paeth(left: U8, above: U8, corner: U8) -> U8:
    """Whichever is nearest to left + above - corner, without leaving 8 bits.

    That is the corner if it lies in the middle third between the other two, and otherwise the one further from it.
    """
    low, high = np.minimum(left, above), np.maximum(left, above)
    middle = np.maximum(corner, low)
    np.minimum(middle, high, out=middle)
    down, up = np.subtract(middle, low, out=low), np.subtract(high, middle, out=high)
    to_high, to_low = (down <= up // 2).view(np.uint8), (up <= down // 2).view(np.uint8)
    middle += np.multiply(up, to_high, out=up)
    middle -= np.multiply(down, to_low, out=down)
    return middle
