"""Compares depth in metres, and shows depth and ids as pictures."""

import zlib
from collections.abc import Sequence

import numpy as np

from simcli.base.arrays import F32, I32, U8, Bools, quietly

_DEFAULT_SHARE = 1e-3
_MOST_SLIPS = 0.1
"""Drivers give a few pixels along an outline to the other surface. If more than this share go, it has moved."""


@quietly
def offending_depth(expected: F32, actual: F32, tolerance: float | None) -> Bools:
    def near(wanted: F32) -> Bools:
        allowed = _DEFAULT_SHARE * np.abs(wanted) if tolerance is None else tolerance
        same = (wanted == actual) | (np.isnan(wanted) & np.isnan(actual))
        return same | (np.isfinite(wanted) & (np.abs(actual - wanted) <= allowed))

    if not (off := ~near(expected)).any():
        return off
    padded, (height, width) = np.pad(expected, 1, mode="edge"), expected.shape
    outline, slipped = np.zeros((2, height, width), np.bool_)
    for row, column in np.ndindex(3, 3):
        neighbour = padded[row : row + height, column : column + width]
        beyond = (neighbour != expected) & ~(np.abs(neighbour - expected) <= 0.05 * np.fmin(neighbour, expected))
        outline |= beyond
        slipped |= (
            beyond & off & ((neighbour == actual) | (np.abs(neighbour - actual) <= 0.05 * np.fmin(neighbour, actual)))
        )
    # An outline is two pixels wide, and a step of one pixel moves about a third of them.
    return off & ~slipped if np.count_nonzero(slipped) <= _MOST_SLIPS * np.count_nonzero(outline) / 2 else off


@quietly
def depth_pictures(*depths: F32) -> list[U8]:
    """On one scale: the nearest is white, and the background black."""
    finite = np.concatenate([depth[np.isfinite(depth)] for depth in depths])
    low, high = (finite.min(), finite.max()) if len(finite) else (0, 1)
    greys = [np.where(np.isfinite(d), 255 - 215 * (d - low) / ((high - low) or 1), 0).astype(np.uint8) for d in depths]
    return [np.dstack([grey, grey, grey, np.full_like(grey, 255)]) for grey in greys]


def ids_picture(ids: I32, names: Sequence[str]) -> U8:
    """Each name has its own colour."""
    colors = [0, *(zlib.crc32(name.encode(errors="replace")) | 0x404040 for name in names[1:])]
    return (np.array(colors, "<u4") | 0xFF000000)[ids].view(np.uint8).reshape(*ids.shape, 4)
