"""Draws a frame in bands of rows, each small enough to stay in a core's cache from first triangle to last pixel."""

import numpy as np

from simcli.base.arrays import I64
from simcli.base.jit import helper, inlined, kernel
from simcli.render.software.compiled import blocks
from simcli.render.software.compiled.memory import BLOCK_COLUMNS, BLOCK_ROWS
from simcli.render.software.compiled.tracing import lowest_lane, take_ticket
from simcli.render.software.compiled.triangles import clip, enqueue, place_queue, set_up
from simcli.render.software.compiled.values import WIDTH
from simcli.render.software.rules.coverage import edge
from simcli.render.software.rules.lanes import Record
from simcli.render.software.stage import OPAQUE, Flat

_ALL_LANES = (1 << WIDTH) - 1
_WIDE = 4 * BLOCK_COLUMNS


@kernel
def draw_bands(screens: Flat, batches: Flat, clusters: Flat, solid: int, bands: Flat, tickets: I64) -> None:
    """Draws bands until none is left. The first `solid` clusters are opaque or masked, and the rest blended."""
    screen, band = screens[0], bands[0]
    while True:
        band.top = take_ticket(tickets) * screen.band_rows
        if band.top >= screen.height:
            return
        band.bottom = min(band.top + screen.band_rows, screen.height) - 1
        for start in range(0, screen.band_rows * screen.pitch, WIDTH):
            blocks.clear(screen, band, start)
        for blended in range(2):
            _draw_clusters(screen, batches, band, clusters, solid * blended, len(clusters) if blended else solid)
            if not blended:
                _shade_opaque(screen, batches, band)
        width = screen.width // screen.antialias
        for row in range(band.top, band.bottom + 1, screen.antialias):
            first_pixel = row // screen.antialias * width
            for column in range(0, width, WIDTH):
                blocks.resolve(screen, band, row, column, first_pixel + column, width - column)


@inlined
def _draw_clusters(screen: Record, batches: Flat, band: Record, clusters: Flat, following: int, end: int) -> None:
    """Queues the triangles of one batch at a time, so that small instances fill the lanes too."""
    serial = waiting = owner = 0
    while waiting or following < end:
        queued = queue_owner = 0
        while queued < WIDTH and (waiting or following < end):
            if not waiting:
                cluster = clusters[following]
                following += 1
                if cluster.top > band.bottom or cluster.bottom < band.top:
                    continue
                if batches[cluster.batch].depth_test and _is_hidden(screen, band, cluster):
                    continue
                serial, waiting, owner = cluster.serial, cluster.count, cluster.batch
            if queued and owner != queue_owner:
                break
            enqueue(band, queued, serial)
            taken = min(waiting, WIDTH - queued)
            queue_owner, queued, serial, waiting = owner, queued + taken, serial + taken, waiting - taken
        if queued:
            _draw_queue(screen, batches[queue_owner], band, queued)


@helper
def _is_hidden(screen: Record, band: Record, cluster: Record) -> bool:
    for row in range(max(cluster.top, band.top) & -BLOCK_ROWS, min(cluster.bottom, band.bottom) + 1, BLOCK_ROWS):
        for column in range(cluster.left & -BLOCK_COLUMNS, cluster.right + 1, BLOCK_COLUMNS):
            if blocks.could_show(screen, band, column, row, cluster.nearness):
                return False
    return True


@inlined
def _draw_queue(screen: Record, batch: Record, band: Record, count: int) -> None:
    placed = place_queue(batch, band, count)
    cut = placed >> WIDTH
    pending = set_up(screen, batch, band, band.whole, placed & _ALL_LANES) | cut
    if pending and batch.mode != OPAQUE:
        blocks.pick_queue(band, count)
        blocks.describe(screen, batch, band, band.queued_surfaces)
    while pending:
        lane = lowest_lane(pending)
        pending &= pending - 1
        triangles, parts = band.whole, 1 << lane
        if cut & parts:
            triangles, parts = band.pieces, set_up(screen, batch, band, band.pieces, clip(batch, band, lane))
        if batch.mode != OPAQUE:
            blocks.pick_surface(band, lane)
        while parts:
            _draw_triangle(screen, batch, band, triangles, lowest_lane(parts), band.queue[lane])
            parts &= parts - 1


@inlined
def _draw_triangle(screen: Record, batch: Record, band: Record, triangles: Record, lane: int, serial: int) -> None:
    corners, bounds, plane, sign = triangles.corners, triangles.bounds, triangles.plane, triangles.sign[lane]
    ax, ay, bx = corners[lane], corners[WIDTH + lane], corners[2 * WIDTH + lane]
    by, cx, cy = corners[3 * WIDTH + lane], corners[4 * WIDTH + lane], corners[5 * WIDTH + lane]
    left, top, right, bottom = bounds[lane], bounds[WIDTH + lane], bounds[2 * WIDTH + lane], bounds[3 * WIDTH + lane]
    edges = edge(ax, ay, bx, by, sign), edge(bx, by, cx, cy, sign), edge(cx, cy, ax, ay, sign)
    depth = plane[lane], plane[WIDTH + lane], plane[2 * WIDTH + lane], plane[3 * WIDTH + lane], plane[4 * WIDTH + lane]
    triangle = serial, edges, left, top, depth
    for row in range(max(top, band.top) & -BLOCK_ROWS, min(bottom, band.bottom) + 1, BLOCK_ROWS):
        first, last = left, right
        if right - left > _WIDE:
            for a, b, c in edges:
                best = b * row + c + max(b * (BLOCK_ROWS - 1), 0)
                if a > 0:
                    first = max(first, int(-best / a))
                elif a < 0:
                    last = min(last, int(-best / a))
        for column in range(first & -BLOCK_COLUMNS, last + 1, BLOCK_COLUMNS):
            lanes = blocks.cover(screen, batch, band, triangle, column, row)
            if lanes:
                blocks.paint(screen, batch, band, column, row, lanes, np.int64(serial))


@inlined
def _shade_opaque(screen: Record, batches: Flat, band: Record) -> None:
    """Shades each sample that shows an opaque triangle, once. Masked ones were shaded as they were drawn."""
    owner = 0
    for row in range(band.top, band.bottom + 1, BLOCK_ROWS):
        for column in range(0, screen.width, BLOCK_COLUMNS):
            pending = blocks.covered_lanes(screen, band, column, row)
            while pending:
                owner = _owner_of(batches, blocks.serial_in(screen, band, column, row, lowest_lane(pending)), owner)
                batch = batches[owner]
                picked = blocks.pick_batch(screen, batch, band, column, row)
                pending &= ~picked
                if picked >> WIDTH:
                    blocks.describe(screen, batch, band, band.surfaces)
                if batch.mode == OPAQUE:
                    blocks.paint(screen, batch, band, column, row, picked, 0)


@helper
def _owner_of(batches: Flat, serial: int, guess: int) -> int:
    low, high = 0, len(batches)
    if batches[guess].first <= serial and (guess + 1 == high or serial < batches[guess + 1].first):
        return guess
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if batches[middle].first <= serial else (low, middle)
    return low
