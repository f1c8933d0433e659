"""Sets up a vector of triangles at once, and clips the few that need it one by one."""

import numpy as np

from simcli.compiler import LANE, WIDTH, If, Lanes, LaneTable, Range, Var, scalar, subroutine
from simcli.render.software.compiled.layout import BLOCK_COLUMNS, BLOCK_ROWS, EDGE_LIMIT
from simcli.render.software.rules import clipping, coverage
from simcli.render.software.rules.clipping import MOST_CORNERS, PLANES, clearance, crossing
from simcli.render.software.rules.lanes import Group, Record, branch, clamp
from simcli.render.software.rules.placement import identify, instance_and_triangle, place_vertices


def enqueue(batch: Record, band: Record, queued: Lanes, place: Lanes) -> None:
    """Appends triangles from `place` on, which counts as primitive ids do, but in the batch's `order`."""
    first = place.astype(np.int32)

    def reordered() -> Group:
        _, triangle = instance_and_triangle(batch, first)
        return (first - triangle + batch.order.load(triangle),)

    band.queue.store(queued, branch(batch.order.size > 0, reordered, lambda: (first + LANE,))[0])


@subroutine
def place_queue(batch: Record, band: Record, count: Lanes) -> Lanes:
    """Places the queued triangles' corners. Returns the lanes that need no clipping and, above those, all that do."""
    # Spare lanes repeat the first, so that they too name a real triangle.
    primitive_ids = np.where(count.astype(np.int32) > LANE, band.queue.load(0), band.queue[0])
    instance, *vertices = identify(batch, primitive_ids)
    corners = place_vertices(batch, instance, tuple(vertices))
    LaneTable(band.triangles[0].points).fill(tuple(value for corner in corners for value in corner))
    a, b, c = (clipping.is_inside(batch, corner) for corner in corners)
    whole, present = (a & b & c).bits(), (1 << count) - 1

    def cut() -> Group:
        return (~whole & ~clipping.misses_depth_range(batch, corners).bits() & present,)

    return (whole & present) | branch(whole & present == present, lambda: (np.int64(0),), cut)[0] << WIDTH


@subroutine
def set_up(screen: Record, batch: Record, band: Record, triangles: Record, chosen: Lanes) -> Lanes:
    """Returns those of the chosen lanes that may cover a sample of the band."""
    points = LaneTable(triangles.points)
    a, b, c = (coverage.snap(screen, batch, (points[at], points[at + 1], points[at + 2])) for at in (0, 3, 6))
    bounds, area = coverage.bounds_of(screen, a, b, c), coverage.area_of(a, b, c)
    in_band = (bounds.top <= band.bottom) & (bounds.bottom >= band.top)
    drawn = (coverage.is_drawn(batch, bounds, area) & in_band).bits() & chosen

    def finish() -> Group:
        LaneTable(triangles.bounds).fill(bounds)
        LaneTable(triangles.plane).fill(coverage.depth_plane(batch, a, b, c, bounds, area))
        left, top = bounds.left & -BLOCK_COLUMNS, np.maximum(bounds.top, band.top) & -BLOCK_ROWS
        LaneTable(triangles.patch).fill((left, top, bounds.right, np.minimum(bounds.bottom, band.bottom)))
        slopes = LaneTable(triangles.slopes)
        for edge, (per_column, per_row, value) in enumerate(coverage.edges_of([a, b, c], area, left, top)):
            slopes[2 * edge], slopes[2 * edge + 1] = per_column, per_row
            LaneTable(triangles.exact_edges)[edge] = value
            LaneTable(triangles.edges)[edge] = clamp(value, -EDGE_LIMIT, EDGE_LIMIT)
        return ()

    branch(drawn != 0, finish)
    return drawn


@subroutine
def clip(batch: Record, band: Record, lane: Lanes) -> Lanes:
    """Sutherland–Hodgman on one placed triangle. Its fan goes to the second `triangles`; returns the lanes filled."""
    for entry, value in enumerate(LaneTable(band.triangles[0].points).of_lane(lane)):
        band.polygons[entry] = value
    count = scalar(3)
    for plane in range(PLANES):
        old, new, kept = plane % 2, 1 - plane % 2, scalar(0)
        for corner in Range(count):
            p, q = _corner(band, old, corner), _corner(band, old, np.where(corner + 1 < count, corner + 1, 0))
            here, there = clearance(plane, p, batch), clearance(plane, q, batch)
            with If(here >= 0):
                _append(band, new, kept, p)
            with If((here >= 0) != (there >= 0)):
                _append(band, new, kept, crossing(plane, p, q, here, there, batch))
        count.set(kept)
    for piece in Range(count - 2):
        fan = (value for corner in (0, piece + 1, piece + 2) for value in _corner(band, PLANES % 2, corner))
        for entry, value in enumerate(fan):
            band.triangles[1].points[entry * WIDTH + piece] = value
    return ((1 << count) - 1) >> 2


def _corner(band: Record, polygon: int, corner: Lanes) -> Group:
    return band.polygons.gather((polygon * (MOST_CORNERS + 1) + corner) * 3, 3)


def _append(band: Record, polygon: int, count: Var, point: Group) -> None:
    """Rounding can make a polygon cross one plane more than twice. What does not fit goes to a spare place."""
    for axis, value in enumerate(point):
        band.polygons[(polygon * (MOST_CORNERS + 1) + count) * 3 + axis] = value
    count.set(np.minimum(count + 1, MOST_CORNERS))
