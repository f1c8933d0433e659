"""What each object contributes to a frame: its pixel count, bounding box and digest."""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from simcli.base.arrays import I32, U8
from simcli.harness.record.digests import Table

BACKGROUND = ""
"""Stands for id 0. No object has this name."""


def sightings(color: U8, ids: I32, names: Sequence[str]) -> Table:
    """A box is left, top, right, bottom, all included. Objects that do not show are left out.

    The digest is a weighted sum of pixels, so one sweep over the runs of equal ids serves any number of objects.
    """
    width, flat = ids.shape[1], ids.ravel()
    begins = np.empty(len(flat), np.bool_)
    np.not_equal(flat[1:], flat[:-1], out=begins[1:])
    begins[::width] = True
    starts = np.flatnonzero(begins)
    lengths = np.diff(starts, append=len(flat))
    owners = flat[starts]
    rows, columns = np.divmod(starts, width)

    words = np.ascontiguousarray(color).reshape(-1).view("<u4")
    sums = np.zeros(len(names), np.uint64)
    np.add.at(sums, owners, np.add.reduceat(words * _weights(len(flat)), starts))  # whole numbers: wrapping uint64
    counts, right, bottom = np.zeros((3, len(names)), np.int64)
    left, top = np.full((2, len(names)), len(flat), np.int64)
    np.add.at(counts, owners, lengths)
    np.minimum.at(left, owners, columns)
    np.minimum.at(top, owners, rows)
    np.maximum.at(right, owners, columns + lengths - 1)
    np.maximum.at(bottom, owners, rows)

    seen = np.flatnonzero(counts)
    columns_seen = np.stack((seen, counts[seen], left[seen], top[seen], right[seen], bottom[seen]), axis=1).tolist()
    return {
        names[index] if index else BACKGROUND: {"pixels": count, "box": box, "digest": f"{total >> 32:08x}"}
        for (index, count, *box), total in zip(columns_seen, sums[seen].tolist(), strict=True)
    }


@functools.lru_cache(maxsize=1)
def _weights(count: int) -> NDArray[np.uint64]:
    """SplitMix64 from seed 0, made odd."""
    mixed = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (mixed ^ (mixed >> np.uint64(31))) | np.uint64(1)
