"""From triangles to the samples that they cover, by way of exact spans."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from simcli.base.arrays import F32, F64, I32, I64
from simcli.render.software.rules import coverage
from simcli.render.software.rules.lanes import Record, clamp, pick
from simcli.render.software.vectorized.triangles import Triangles

_AT_ONCE = 1 << 16
_ORIGIN = np.int32(0), np.int32(0)


class Fragments(NamedTuple):
    samples: I64
    """Indices into the rows being drawn."""
    reversed_z: F32
    primitive_ids: I32

    def only(self, chosen: I64) -> "Fragments":
        return Fragments(pick(self.samples, chosen), pick(self.reversed_z, chosen), pick(self.primitive_ids, chosen))


def fragments_of(screen: Record, batch: Record, triangles: Triangles, rows: range) -> Iterator[Fragments]:
    """In drawing order, and in chunks of bounded size."""
    primitive_ids, corners, bounds, area = triangles
    if not len(primitive_ids):
        return
    a, b, c = corners
    plane = coverage.depth_plane(batch, a, b, c, bounds, area)
    edges = [[term.astype(np.float64) for term in edge] for edge in coverage.edges_of(corners, area, *_ORIGIN)]
    top = np.maximum(bounds.top, rows.start)
    heights = np.maximum(np.minimum(bounds.bottom, rows.stop - 1) - top + 1, 0)
    for part, row in _expanded(top, heights):
        owner = np.arange(part.start, part.stop).repeat(heights[part])
        left, right = _spans(edges, bounds, owner, row)
        filled = np.flatnonzero(left <= right)
        owner, row, left = pick(owner, filled), pick(row, filled), pick(left, filled).astype(np.int64)
        widths = pick(right, filled).astype(np.int64) - left + 1
        at_corner, per_column, per_row, least, most = (pick(term, owner) for term in plane)
        at_row = coverage.along(at_corner, per_row, (row - pick(bounds.top, owner)).astype(np.float32))
        row_start = (row - rows.start) * screen.width
        corner = (row_start + pick(bounds.left, owner)).astype(np.int32)
        per_span = corner, at_row, per_column, least, most, pick(primitive_ids, owner)
        for spans, samples in _expanded(row_start + left, widths):
            start, *depth, low, high, own = (values[spans].repeat(widths[spans]) for values in per_span)
            across = (samples.astype(np.int32) - start).astype(np.float32)
            yield Fragments(samples, clamp(coverage.along(depth[0], depth[1], across), low, high), own)


def _spans(edges: list[list[F64]], bounds: coverage.ScreenBounds, owner: I64, row: I64) -> tuple[F64, F64]:
    """The first and last column that each triangle covers in each row."""
    left, right = pick(bounds.left, owner).astype(np.float64), pick(bounds.right, owner).astype(np.float64)
    at_row = row.astype(np.float64)
    for per_column, per_row, constant in edges:
        # Floors of these quotients are exact. A level edge gives ±∞, or NaN for a row that lies on it.
        slope = pick(per_column, owner)
        limit = np.floor((pick(per_row, owner) * at_row + pick(constant, owner)) / abs(slope))
        left = np.fmax(left, np.where(slope >= 0, -limit, 0))
        right = np.fmin(right, np.where(slope < 0, limit, np.inf))
    return left, right


def _expanded(starts: I32 | I64, counts: I32 | I64) -> Iterator[tuple[slice, I64]]:
    """Some runs at a time, with the `count` values from each one's `start` on."""
    ends = np.cumsum(counts, dtype=np.int64)
    first = 0
    while first < len(counts):
        before = ends[first] - counts[first]
        part = slice(first, max(int(np.searchsorted(ends, before + _AT_ONCE, "right")), first + 1))
        values = (starts[part] - (ends[part] - counts[part] - before)).repeat(counts[part])
        if len(values):
            yield part, values + np.arange(len(values))
        first = part.stop
