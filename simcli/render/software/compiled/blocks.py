"""The steps that work on one block of samples."""

from typing import Any

import numpy as np

from simcli.render.software.compiled.memory import BLOCK_COLUMNS, Table
from simcli.render.software.compiled.tracing import traced, traced_apart
from simcli.render.software.compiled.triangles import LANE, queued_serials
from simcli.render.software.compiled.values import WIDTH
from simcli.render.software.rules import coverage, shading, surfaces
from simcli.render.software.rules.coverage import NOTHING
from simcli.render.software.rules.lanes import Group, Lanes, Record, branch, clamp, fold, gather
from simcli.render.software.stage import ADD, BLEND, MASK, OPAQUE

_ROW, _COLUMN = np.divmod(LANE, BLOCK_COLUMNS)
# Far enough from 0 that no step within a block changes its sign, and far enough from overflow too.
_EDGE_LIMIT = 1 << 30


class _Block:
    def __init__(self, screen: Record, band: Record, column: Lanes, row: Lanes) -> None:
        self._band, self._pitch = band, screen.pitch
        self._start = (row - band.top) * self._pitch + column

    def __getitem__(self, plane: str) -> Lanes:
        return getattr(self._band, plane).load_block(self._start, self._pitch)

    def __setitem__(self, plane: str, value: Lanes) -> None:
        getattr(self._band, plane).store_block(self._start, self._pitch, value)

    def update(self, chosen: Lanes, **planes: Lanes) -> Group:
        for plane, value in planes.items():
            self[plane] = np.where(chosen, value, self[plane])
        return ()


@traced
def clear(screen: Record, band: Record, start: Lanes) -> None:
    band.nearness.store(start, -np.inf)
    band.serials.store(start, NOTHING)
    for plane, value in zip((band.red, band.green, band.blue), screen.background, strict=True):
        plane.store(start, value)
    branch(screen.frame_ids.size > 0, lambda: band.ids.store(start, 0))


@traced
def could_show(screen: Record, band: Record, column: Lanes, row: Lanes, nearness: Lanes) -> Lanes:
    return np.any(_Block(screen, band, column, row)["nearness"] <= nearness)


@traced
def cover(screen: Record, batch: Record, band: Record, triangle: Any, column: Lanes, row: Lanes) -> Lanes:
    """Finds where a triangle passes the depth test. An opaque one is noted there; for others, returns those lanes."""
    serial, edges, left, top, plane = triangle
    outside = np.int32(0)
    for a, b, c in edges:
        at_corner = clamp(a * column + b * row + c, -_EDGE_LIMIT, _EDGE_LIMIT).astype(np.int32)
        outside = outside | (at_corner + (a.astype(np.int32) * _COLUMN + b.astype(np.int32) * _ROW))
    across, down = (column - left).astype(np.float32), (row - top).astype(np.float32)
    offsets = across + _COLUMN.astype(np.float32), down + _ROW.astype(np.float32)
    nearness = coverage.nearness_at(coverage.DepthPlane(*plane), *offsets)
    block = _Block(screen, band, column, row)
    solid, shown = block["nearness"], block["serials"]
    wins = (outside >= 0) & ((nearness > solid) | ((nearness == solid) & (serial < shown)))

    def opaque() -> Group:
        block["nearness"], block["serials"] = np.where(wins, nearness, solid), np.where(wins, serial, shown)
        return (np.int64(0),)

    def to_be_shaded() -> Group:
        band.fragment_nearness.store(0, nearness)
        shows = (outside >= 0) & ((nearness >= solid) | ~batch.depth_test)
        return (np.where(batch.mode == MASK, wins.bits(), shows.bits()),)

    return branch(batch.mode == OPAQUE, opaque, to_be_shaded)[0]


@traced
def covered_lanes(screen: Record, band: Record, column: Lanes, row: Lanes) -> Lanes:
    return (_Block(screen, band, column, row)["serials"] != NOTHING).bits()


@traced
def serial_in(screen: Record, band: Record, column: Lanes, row: Lanes, lane: Lanes) -> Lanes:
    down = lane >> (BLOCK_COLUMNS.bit_length() - 1)
    return band.serials[(row + down - band.top) * screen.pitch + column + (lane & (BLOCK_COLUMNS - 1))]


@traced
def pick_batch(screen: Record, batch: Record, band: Record, column: Lanes, row: Lanes) -> Lanes:
    """Returns the lanes that show a batch and, above them, a bit that is set if `band.described` has changed."""
    block = _Block(screen, band, column, row)
    serials, described = block["serials"], band.described.load(0)
    own = (serials >= batch.first) & (serials < batch.first + batch.triangle_count * batch.instance_count)
    stale = np.any(own & (serials != described)) & (batch.mode == OPAQUE)
    branch(stale, lambda: band.described.store(0, np.where(own, serials, batch.first)))
    band.fragment_nearness.store(0, block["nearness"])
    return own.bits() | stale.astype(np.int64) << WIDTH


@traced
def pick_queue(band: Record, count: Lanes) -> None:
    band.described.store(0, queued_serials(band, count))


@traced_apart
def describe(screen: Record, batch: Record, band: Record, table: Record) -> None:
    surfaces.describe(screen, batch, band.described.load(0), Table(table))


@traced
def pick_surface(band: Record, lane: Lanes) -> None:
    """Gives all lanes the surface of one queued triangle."""
    Table(band.surfaces).fill(Table(band.queued_surfaces).of_lane(lane))
    band.described.store(0, NOTHING)


@traced_apart
def paint(screen: Record, batch: Record, band: Record, column: Lanes, row: Lanes, lanes: Lanes, serial: Lanes) -> None:
    """Shades some lanes of a block and puts them in as the batch's mode asks. `serial` is for masked batches."""
    nearness = band.fragment_nearness.load(0)
    columns, rows = (
        column.astype(np.float32) + _COLUMN.astype(np.float32),
        row.astype(np.float32) + _ROW.astype(np.float32),
    )
    *color, alpha = shading.shade(screen, batch, Table(band.surfaces), columns, rows, nearness)
    kept = lanes.flags() & (shading.is_kept(batch, alpha) | (batch.mode == OPAQUE))
    block = _Block(screen, band, column, row)
    behind = block["red"], block["green"], block["blue"]

    def added() -> Group:
        return tuple(np.fmin(below + value * alpha, 1) for value, below in zip(color, behind, strict=True))

    def blended() -> Group:
        return tuple(shading.blended(value, alpha, below) for value, below in zip(color, behind, strict=True))

    red, green, blue = branch(
        batch.mode < BLEND, lambda: tuple(color), lambda: branch(batch.mode == ADD, added, blended)
    )
    block.update(kept, red=red, green=green, blue=blue)
    branch(batch.mode == MASK, lambda: block.update(kept, nearness=nearness, serials=serial.astype(np.int32)))
    names_itself = (batch.mode < BLEND) | (batch.object_id != 0)
    branch((screen.frame_ids.size > 0) & names_itself, lambda: block.update(kept, ids=batch.object_id))


@traced
def resolve(screen: Record, band: Record, first_row: Lanes, column: Lanes, pixel: Lanes, count: Lanes) -> None:
    """Writes up to a vector of pixels of the frame from `pixel` on, which lies in `column`."""
    n, pitch = screen.antialias, screen.pitch.astype(np.int32)
    start = (first_row - band.top) * screen.pitch + column * n
    starts = start.astype(np.int32) + np.minimum(LANE, count.astype(np.int32) - 1) * n
    planes = band.red, band.green, band.blue

    def averaged() -> Group:
        def add_row(down: Lanes, totals: Group) -> Group:
            def add(across: Lanes, totals: Group) -> Group:
                at = starts + (down * pitch + across)
                return tuple(total + gather(plane, at, 1)[0] for total, plane in zip(totals, planes, strict=True))

            return fold(n, add, totals)

        return tuple(total / (n * n).astype(np.float32) for total in fold(n, add_row, (np.float32(0),) * 3))

    def middle(plane: Any) -> Lanes:
        return branch(n == 1, lambda: (plane.load(start),), lambda: gather(plane, starts + (n >> 1) * (pitch + 1), 1))[
            0
        ]

    color = branch(n == 1, lambda: tuple(plane.load(start) for plane in planes), averaged)
    red, green, blue = (shading.encode(screen.encoding, value).astype(np.uint32) for value in color)
    screen.frame_color.store_first(pixel, red | green << 8 | blue << 16 | 0xFF000000, count)
    depth, ids = screen.frame_depth, screen.frame_ids
    branch(depth.size > 0, lambda: depth.store_first(pixel, shading.depth_of(screen, middle(band.nearness)), count))
    branch(ids.size > 0, lambda: ids.store_first(pixel, middle(band.ids), count))
