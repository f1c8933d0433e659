"""Sets up a vector of triangles at once, and clips the few that need it one by one."""

import numpy as np

from simcli.base.jit import helper
from simcli.render.software.compiled.memory import Table
from simcli.render.software.compiled.tracing import traced, traced_apart
from simcli.render.software.compiled.values import WIDTH
from simcli.render.software.rules import clipping, coverage
from simcli.render.software.rules.clipping import FAR, MOST_CORNERS, NEAR, PLANES, clearance, crossing
from simcli.render.software.rules.lanes import Group, Lanes, Record, branch
from simcli.render.software.rules.placement import identify, place_vertices

LANE = np.arange(WIDTH, dtype=np.int32)

for _rule in (clearance, crossing, coverage.edge):
    helper(_rule)


@traced
def enqueue(band: Record, queued: Lanes, serial: Lanes) -> None:
    band.queue.store(queued, serial.astype(np.int32) + LANE)


def queued_serials(band: Record, count: Lanes) -> Lanes:
    """Spare lanes repeat the first, so that they too name a real triangle."""
    return np.where(count.astype(np.int32) > LANE, band.queue.load(0), band.queue[0])


@traced_apart
def place_queue(batch: Record, band: Record, count: Lanes) -> Lanes:
    """Places the queued triangles' corners. Returns the lanes that need no clipping and, above those, all that do."""
    instance, *vertices = identify(batch, queued_serials(band, count))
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
    in_band = (bounds.top <= band.bottom.astype(np.int32)) & (bounds.bottom >= band.top.astype(np.int32))
    drawn = (coverage.is_drawn(batch, bounds, area) & in_band).bits() & chosen

    def finish() -> Group:
        Table(triangles.corners).fill((*a[:2], *b[:2], *c[:2]))
        Table(triangles.sign)[0] = np.where(area > 0, np.int32(1), -1)
        Table(triangles.bounds).fill(bounds)
        Table(triangles.plane).fill(coverage.depth_plane(batch, a, b, c, bounds, area))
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
            following = (corner + 1) % count
            here, there = (
                _clearance(batch, polygons, old, corner, plane),
                _clearance(batch, polygons, old, following, plane),
            )
            if here >= 0:
                for axis in range(3):
                    polygons[new, kept, axis] = polygons[old, corner, axis]
                kept = min(kept + 1, MOST_CORNERS)
            if (here >= 0) != (there >= 0):
                for axis in range(3):
                    polygons[new, kept, axis] = crossing(
                        polygons[old, corner, axis], polygons[old, following, axis], here, there
                    )
                if plane <= FAR:
                    polygons[new, kept, 2] = batch.near if plane == NEAR else batch.far
                kept = min(kept + 1, MOST_CORNERS)
        count = kept
    for piece in range(count - 2):
        for entry in range(9):
            corner = piece + entry // 3 if entry >= 3 else 0
            band.pieces.points[entry * WIDTH + piece] = polygons[PLANES % 2, corner, entry % 3]
    return ((1 << count) - 1) >> 2


@helper
def _clearance(batch: Record, polygons: Lanes, which: int, corner: int, plane: int) -> float:
    x, y, distance = polygons[which, corner, 0], polygons[which, corner, 1], polygons[which, corner, 2]
    return clearance(plane, x, y, distance, distance if batch.perspective else 1.0, batch.near, batch.far)
