"""From batches to the snapped triangles that may cover a sample."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from simcli.base.arrays import F64, I32, I64
from simcli.render.software.rules import clipping, coverage
from simcli.render.software.rules.culling import footprint
from simcli.render.software.rules.lanes import Group, Record, pick
from simcli.render.software.rules.placement import identify, place_vertices

_AT_ONCE = 1 << 15


class Chunk(NamedTuple):
    """The same run of a mesh's triangles, in each of some instances."""

    batch: Record
    instances: I32
    triangles: range


class Triangles(NamedTuple):
    primitive_ids: I32
    corners: list[Group]
    bounds: coverage.ScreenBounds
    area: F64


def chunks_of(screen: Record, batch: Record, rows: range) -> Iterator[Chunk]:
    """In drawing order, without the instances that miss these rows."""
    count, together = int(batch.triangle_count), max(_AT_ONCE // int(batch.triangle_count), 1)
    for start in range(0, batch.instance_count, _AT_ONCE):
        instances = np.arange(start, min(start + _AT_ONCE, batch.instance_count), dtype=np.int32)
        if batch.instanced or count > _AT_ONCE // 8:
            left, top, right, bottom, _ = footprint(screen, batch, instances, tuple(batch.mesh.bounds.reshape(-1)))
            seen = (left <= right) & (bottom >= rows.start) & (top < rows.stop)
            instances = instances[np.broadcast_to(seen, instances.shape)]
        for at in range(0, len(instances), together):
            for first in range(0, count, _AT_ONCE):
                yield Chunk(batch, instances[at : at + together], range(first, min(first + _AT_ONCE, count)))


def triangles_of(screen: Record, chunk: Chunk) -> Triangles:
    """In drawing order. The pieces of a clipped triangle share its primitive id."""
    batch, instances, run = chunk
    indices = batch.triangles[3 * run.start : 3 * run.stop]
    lowest, highest = int(indices.min()), int(indices.max())
    if highest - lowest < len(indices):
        vertices, slots = np.arange(lowest, highest + 1), np.subtract(indices, lowest, dtype=np.intp)
    else:
        vertices, slots = indices, np.arange(len(indices))
    # Vertices are placed once, then looked up by the corners that share them.
    (point,) = place_vertices(batch, instances[:, None], (vertices[None],))
    snapped = coverage.snap(screen, batch, point)
    inside = clipping.is_inside(batch, point)
    starts = np.arange(len(instances))[:, None] * len(vertices)
    corner_slots = [(starts + slots[corner::3]).reshape(-1) for corner in range(3)]
    primitive_ids = (
        batch.first + instances[:, None] * batch.triangle_count + np.arange(run.start, run.stop, dtype=np.int32)
    )
    primitive_ids = primitive_ids.reshape(-1)
    corners = [tuple(pick(values, at) for values in snapped) for at in corner_slots]
    if not inside.all():
        whole = pick(inside, corner_slots[0]) & pick(inside, corner_slots[1]) & pick(inside, corner_slots[2])
        cut_primitives, pieces = _clipped(batch, primitive_ids[~whole])
        primitive_ids = np.concatenate([primitive_ids[whole], cut_primitives])
        order = np.argsort(primitive_ids, kind="stable")
        primitive_ids = primitive_ids[order]
        corners = [
            tuple(
                np.concatenate([a[whole], b])[order]
                for a, b in zip(own, coverage.snap(screen, batch, piece), strict=True)
            )
            for own, piece in zip(corners, pieces, strict=True)
        ]
    bounds, area = coverage.bounds_of(screen, *corners), coverage.area_of(*corners)
    drawn = np.flatnonzero(coverage.is_drawn(batch, bounds, area))
    return Triangles(
        pick(primitive_ids, drawn),
        [tuple(pick(values, drawn) for values in corner) for corner in corners],
        coverage.ScreenBounds(*(pick(side, drawn) for side in bounds)),
        pick(area, drawn),
    )


def _clipped(batch: Record, primitive_ids: I32) -> tuple[I32, list[Group]]:
    """Sutherland–Hodgman on all polygons at once, then a fan of each. Their corners lie in one list, with owners."""
    instance, *vertices = identify(batch, primitive_ids)
    corners = place_vertices(batch, instance, tuple(vertices))
    kept = np.flatnonzero(~clipping.misses_depth_range(batch, corners))
    points: F64 = np.array(corners)[:, :, kept].transpose(1, 2, 0).reshape(3, -1)
    owners = kept.repeat(3)
    for plane in range(clipping.PLANES):
        clearance = clipping.clearance(plane, tuple(points), batch)
        inside = clearance >= 0
        if inside.all():
            continue
        following = np.arange(1, len(owners) + 1)
        following[np.diff(owners, append=-1) != 0] = np.flatnonzero(np.diff(owners, prepend=-1))
        met = clipping.crossing(
            plane, tuple(points), tuple(points[:, following]), clearance, clearance[following], batch
        )
        crossings = np.array(np.broadcast_arrays(*met))
        emitted = np.stack([inside, inside != inside[following]], axis=1).reshape(-1)
        points, owners = np.stack([points, crossings], axis=2).reshape(3, -1)[:, emitted], owners.repeat(2)[emitted]
        # Rounding can make a polygon cross one plane more than twice.
        room = _ranks(owners) < clipping.MOST_CORNERS
        points, owners = points[:, room], owners[room]
    ranks = _ranks(owners)
    last = np.flatnonzero(ranks >= 2)
    return primitive_ids[owners[last]], [tuple(points[:, at]) for at in (last - ranks[last], last - 1, last)]


def _ranks(owners: I64) -> I64:
    return np.arange(len(owners)) - np.searchsorted(owners, owners)
