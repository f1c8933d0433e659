"""Sets up a vector of triangles at once, and clips the few that need it one by one."""

import numpy as np

from simcli.base.arrays import F64
from simcli.base.jit import helper
from simcli.render.software.compiled.layout import EDGE_LIMIT
from simcli.render.software.compiled.memory import BLOCK_COLUMNS, BLOCK_ROWS, Table
from simcli.render.software.compiled.tracing import traced, traced_apart
from simcli.render.software.compiled.values import LANE, WIDTH
from simcli.render.software.rules import clipping, coverage
from simcli.render.software.rules.clipping import MOST_CORNERS, PLANES, clearance, crossing
from simcli.render.software.rules.lanes import Group, Lanes, Record, branch, clamp
from simcli.render.software.rules.placement import identify, instance_and_triangle, place_vertices

helper(clearance)
helper(crossing)


@traced
def enqueue(batch: Record, band: Record, queued: Lanes, place: Lanes) -> None:
    """Appends triangles from a place on. A place is what a serial would be if the mesh were in the batch's `order`."""
    first = place.astype(np.int32)

    def reordered() -> Group:
        _, triangle = instance_and_triangle(batch, first)
        return (first - triangle + batch.order.load(triangle),)

    band.queue.store(queued, branch(batch.order.size > 0, reordered, lambda: (first + LANE,))[0])


@traced_apart
def place_queue(batch: Record, band: Record, count: Lanes) -> Lanes:
    """Places the queued triangles' corners. Returns the lanes that need no clipping and, above those, all that do."""
    # Spare lanes repeat the first, so that they too name a real triangle.
    serials = np.where(count.astype(np.int32) > LANE, band.queue.load(0), band.queue[0])
    instance, *vertices = identify(batch, serials)
    corners = place_vertices(batch, instance, tuple(vertices))
    Table(band.whole.points).fill(tuple(value for corner in corners for value in corner))
    a, b, c = (clipping.is_inside(batch, corner) for corner in corners)
    whole, present = (a & b & c).bits(), (1 << count) - 1

    def cut() -> Group:
        return (~whole & ~clipping.misses_depth_range(batch, corners).bits() & present,)

    return (whole & present) | branch(whole & present == present, lambda: (np.int64(0),), cut)[0] << WIDTH


@traced_apart
def set_up(screen: Record, batch: Record, band: Record, triangles: Record, chosen: Lanes) -> Lanes:
    """Returns those of the chosen lanes that may cover a sample of the band."""
    points = Table(triangles.points)
    a, b, c = (coverage.snap(screen, batch, (points[at], points[at + 1], points[at + 2])) for at in (0, 3, 6))
    bounds, area = coverage.bounds_of(screen, a, b, c), coverage.area_of(a, b, c)
    in_band = (bounds.top <= band.bottom) & (bounds.bottom >= band.top)
    drawn = (coverage.is_drawn(batch, bounds, area) & in_band).bits() & chosen

    def finish() -> Group:
        Table(triangles.bounds).fill(bounds)
        Table(triangles.plane).fill(coverage.depth_plane(batch, a, b, c, bounds, area))
        left, top = bounds.left & -BLOCK_COLUMNS, np.maximum(bounds.top, band.top) & -BLOCK_ROWS
        Table(triangles.patch).fill((left, top, bounds.right, np.minimum(bounds.bottom, band.bottom)))
        slopes = Table(triangles.slopes)
        for edge, (per_column, per_row, value) in enumerate(coverage.edges_of([a, b, c], area, left, top)):
            slopes[2 * edge], slopes[2 * edge + 1] = per_column, per_row
            Table(triangles.exact_edges)[edge] = value
            Table(triangles.edges)[edge] = clamp(value, -EDGE_LIMIT, EDGE_LIMIT)
        return ()

    branch(drawn != 0, finish)
    return drawn


@helper
def clip(batch: Record, band: Record, lane: int) -> int:
    """Sutherland–Hodgman on one placed triangle. Its fan goes to `band.pieces`; returns the lanes that it fills."""
    polygons, count = band.polygons, 3
    for entry in range(9):
        polygons[0, entry // 3, entry % 3] = band.whole.points[entry * WIDTH + lane]
    for plane in range(PLANES):
        old, new, kept = plane % 2, 1 - plane % 2, 0
        for corner in range(count):
            p, q = _point(polygons, old, corner), _point(polygons, old, (corner + 1) % count)
            here, there = clearance(plane, p, batch), clearance(plane, q, batch)
            if here >= 0:
                kept = _append(polygons, new, kept, p)
            if (here >= 0) != (there >= 0):
                kept = _append(polygons, new, kept, crossing(plane, p, q, here, there, batch))
        count = kept
    for piece in range(count - 2):
        for entry in range(9):
            corner = piece + entry // 3 if entry >= 3 else 0
            band.pieces.points[entry * WIDTH + piece] = polygons[PLANES % 2, corner, entry % 3]
    return ((1 << count) - 1) >> 2


@helper
def _point(polygons: F64, which: int, corner: int) -> Group:
    return polygons[which, corner, 0], polygons[which, corner, 1], polygons[which, corner, 2]


@helper
def _append(polygons: F64, which: int, count: int, point: Group) -> int:
    """Rounding can make a polygon cross one plane more than twice. What does not fit goes to a spare place."""
    polygons[which, count, 0], polygons[which, count, 1], polygons[which, count, 2] = point
    return min(count + 1, MOST_CORNERS)
