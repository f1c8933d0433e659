"""Draws a frame in bands of rows, each small enough to stay in a core's cache from first triangle to last pixel."""

from simcli.base.arrays import I64
from simcli.base.jit import helper, inlined, kernel
from simcli.render.software.compiled import blocks, painting
from simcli.render.software.compiled.layout import LISTED_BLOCKS, PATCH_COLUMNS, PATCH_ROWS, SLOTS
from simcli.render.software.compiled.memory import BLOCK_COLUMNS, BLOCK_ROWS
from simcli.render.software.compiled.raster import aim_at_patch, cover_patch, is_hidden
from simcli.render.software.compiled.tracing import lowest_lane, take_ticket
from simcli.render.software.compiled.triangles import clip, enqueue, place_queue, set_up
from simcli.render.software.compiled.values import WIDTH
from simcli.render.software.flat import Flat
from simcli.render.software.rules.lanes import Record
from simcli.render.software.rules.modes import OPAQUE

_STRIP = 4 * BLOCK_COLUMNS
_ALL_LANES = (1 << WIDTH) - 1


@kernel
def draw_bands(screens: Flat, batches: Flat, clusters: Flat, solid: int, bands: Flat, tickets: I64) -> None:
    """Draws bands until none is left. The first `solid` clusters are opaque or masked, and the rest blended."""
    screen, band = screens[0], bands[0]
    while True:
        band.top = take_ticket(tickets) * screen.band_rows
        if band.top >= screen.height:
            return
        band.bottom = min(band.top + screen.band_rows, screen.height) - 1
        blocks.clear(screen, band)
        # A loop, so that `_draw_clusters` is compiled once.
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
    # What is left of the cluster in hand, and its batch.
    place = waiting = owner = 0
    while waiting or following < end:
        queued = queue_owner = 0
        while queued < WIDTH and (waiting or following < end):
            if not waiting:
                cluster = clusters[following]
                following += 1
                if cluster.top > band.bottom or cluster.bottom < band.top:
                    continue
                if batches[cluster.batch].depth_test and is_hidden(screen, band, cluster):
                    continue
                place, waiting, owner = cluster.place, cluster.count, cluster.batch
            if queued and owner != queue_owner:
                break
            enqueue(batches[owner], band, queued, place)
            taken = min(waiting, WIDTH - queued)
            queue_owner, queued, place, waiting = owner, queued + taken, place + taken, waiting - taken
        if queued:
            _draw_queue(screen, batches[queue_owner], band, queued)


@inlined
def _draw_queue(screen: Record, batch: Record, band: Record, count: int) -> None:
    placed = place_queue(batch, band, count)
    cut = placed >> WIDTH
    pending = set_up(screen, batch, band, band.whole, placed & _ALL_LANES) | cut
    described = False
    while pending:
        lane = lowest_lane(pending)
        pending &= pending - 1
        triangles, parts = band.whole, 1 << lane
        if cut & parts:
            triangles, parts = band.pieces, set_up(screen, batch, band, band.pieces, clip(batch, band, lane))
        while parts:
            described = _draw_triangle(screen, batch, band, triangles, lowest_lane(parts), lane, count, described)
            parts &= parts - 1


@inlined
def _draw_triangle(
    screen: Record, batch: Record, band: Record, triangles: Record, lane: int, slot: int, queued: int, described: bool
) -> bool:
    """The queue's surfaces are described when the first sample needs painting. Returns whether they now are."""
    last_across = triangles.patch[2 * WIDTH + lane] - triangles.patch[lane]
    last_down = triangles.patch[3 * WIDTH + lane] - triangles.patch[WIDTH + lane]
    small = (last_across < PATCH_COLUMNS) & (last_down < PATCH_ROWS)
    across = down = 0
    ready = described
    while down <= last_down:
        if small or aim_at_patch(triangles, lane, across, down):
            listed = cover_patch(screen, batch, band, triangles, lane, slot, across, down)
            if listed:
                if not ready:
                    painting.give_slots_to_queue(band)
                    painting.describe(screen, batch, band, 0, queued)
                    ready = True
                painting.paint(screen, batch, band, listed)
        across += PATCH_COLUMNS
        if across > last_across:
            across, down = 0, down + PATCH_ROWS
    return ready


@inlined
def _shade_opaque(screen: Record, batches: Flat, band: Record) -> None:
    """Shades each sample that shows an opaque triangle, once. Masked ones were shaded as they were drawn."""
    # Blocks of one batch are listed, then painted together. Of the `used` slots, the first `described` are filled.
    owner = listed_owner = listed = used = described = 0
    # In strips, a triangle's blocks come close together in time, and memory is still read in long runs.
    for left in range(0, screen.width, _STRIP):
        for row in range(band.top, band.bottom + 1, BLOCK_ROWS):
            for column in range(left, min(left + _STRIP, screen.width), BLOCK_COLUMNS):
                pending = painting.covered_lanes(screen, band, column, row)
                while pending:
                    lanes = painting.lanes_of(screen, batches[owner], band, column, row) & pending
                    if not lanes:
                        owner = _owner_of(batches, painting.first_serial(screen, band, column, row, pending))
                        continue
                    pending &= ~lanes
                    if batches[owner].mode != OPAQUE:
                        continue
                    full = used > SLOTS - WIDTH
                    if owner != listed_owner or listed == LISTED_BLOCKS or full:
                        _paint_listed(screen, batches[listed_owner], band, listed, described, used)
                        listed_owner, listed = owner, 0
                        described = used = 0 if full else used
                    used = painting.list_opaque(screen, band, listed, column, row, lanes, used)
                    listed += 1
    if listed:
        _paint_listed(screen, batches[listed_owner], band, listed, described, used)


@inlined
def _paint_listed(screen: Record, batch: Record, band: Record, listed: int, described: int, used: int) -> None:
    for first in range(described, used, WIDTH):
        painting.describe(screen, batch, band, first, used)
    painting.paint(screen, batch, band, listed)


@helper
def _owner_of(batches: Flat, serial: int) -> int:
    low, high = 0, len(batches)
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if batches[middle].first <= serial else (low, middle)
    return low
