"""From triangles to the samples that they cover, by way of exact spans."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from simcli.base.arrays import F32, I32, I64
from simcli.render.software.rules import coverage
from simcli.render.software.rules.lanes import Record
from simcli.render.software.vectorized.triangles import Triangles

_AT_ONCE = 1 << 16
_ORIGIN = np.int32(0), np.int32(0)


class Fragments(NamedTuple):
    samples: I64
    """Indices into the rows being drawn."""
    nearness: F32
    serials: I32

    def only(self, chosen: I64) -> "Fragments":
        return Fragments(self.samples.take(chosen), self.nearness.take(chosen), self.serials.take(chosen))


def fragments_of(screen: Record, batch: Record, triangles: Triangles, rows: range) -> Iterator[Fragments]:
    """In drawing order, and in lots of bounded size."""
    serials, corners, bounds, area = triangles
    if not len(serials):
        return
    a, b, c = corners
    plane = coverage.depth_plane(batch, a, b, c, bounds, area)
    edges = [[term.astype(np.float64) for term in edge] for edge in coverage.edges_of(corners, area, *_ORIGIN)]
    top = np.maximum(bounds.top, rows.start)
    heights = np.maximum(np.minimum(bounds.bottom, rows.stop - 1) - top + 1, 0)
    for owner, row in _expanded(top, heights):
        left, right = bounds.left.take(owner).astype(np.float64), bounds.right.take(owner).astype(np.float64)
        at_row = row.astype(np.float64)
        for per_column, per_row, constant in edges:
            # These integers are exact in float64. A level edge gives ±∞, or NaN for a row that lies on it.
            slope = per_column.take(owner)
            limit = (per_row.take(owner) * at_row + constant.take(owner)) / abs(slope)
            limit = np.floor(limit)
            left = np.fmax(left, np.where(slope >= 0, -limit, 0))
            right = np.fmin(right, np.where(slope < 0, limit, np.inf))
        spans = np.flatnonzero(left <= right)
        owner, row, left = owner.take(spans), row.take(spans), left.take(spans).astype(np.int64)
        widths = right.take(spans).astype(np.int64) - left + 1
        row_start = (row - rows.start) * screen.width
        down = (row - bounds.top.take(owner)).astype(np.float32)
        corner = row_start + bounds.left.take(owner)
        for span, samples in _expanded(row_start + left, widths):
            triangle = owner.take(span)
            own = coverage.DepthPlane(*(term.take(triangle) for term in plane))
            across = (samples - corner.take(span)).astype(np.float32)
            yield Fragments(samples, coverage.nearness_at(own, across, down.take(span)), serials.take(triangle))


def _expanded(starts: I32 | I64, counts: I32 | I64) -> Iterator[tuple[I64, I64]]:
    """For each run, its index beside each of the `count` values from its `start` on."""
    ends = np.cumsum(counts, dtype=np.int64)
    first = 0
    while first < len(counts):
        before = ends[first] - counts[first]
        stop = max(int(np.searchsorted(ends, before + _AT_ONCE, "right")), first + 1)
        part = slice(first, stop)
        owners = np.arange(first, stop).repeat(counts[part])
        if len(owners):
            offsets = starts[part] - (ends[part] - counts[part] - before)
            yield owners, offsets.repeat(counts[part]) + np.arange(len(owners))
        first = stop
