"""Draws a frame in bands of rows, each small enough to stay in a core's cache from first triangle to last pixel."""

import numpy as np

from simcli.compiler import (
    WIDTH,
    Array,
    Break,
    Continue,
    Else,
    If,
    Lanes,
    LaneTable,
    Loop,
    Memory,
    Range,
    Var,
    While,
    routine,
    scalar,
    unchecked,
)
from simcli.render.software.compiled import blocks, layout, slots
from simcli.render.software.compiled.block_shading import shade_blocks
from simcli.render.software.compiled.layout import (
    BLOCK_COLUMNS,
    BLOCK_ROWS,
    LISTED_BLOCKS,
    PATCH_COLUMNS,
    PATCH_ROWS,
    SLOTS,
)
from simcli.render.software.compiled.raster import aim_at_patch, cover_patch, is_hidden
from simcli.render.software.compiled.triangles import clip, enqueue, place_queue, set_up
from simcli.render.software.rules.lanes import Record
from simcli.render.software.rules.modes import OPAQUE

_STRIP = 4 * BLOCK_COLUMNS


@routine(
    Array(layout.SCREEN), Array(layout.BATCH), Array(layout.CLUSTER), np.int64,
    Array(layout.BAND, writable=True), Array(np.int32, writable=True),
)  # fmt: skip
@unchecked()
def draw_bands(
    screens: Memory, batches: Memory, clusters: Memory, solid: Lanes, bands: Memory, tickets: Memory
) -> None:
    """Draws bands until none is left. The first `solid` clusters are opaque or masked, and the rest blended."""
    screen, band = screens[0], bands[0]
    with Loop():
        band.top = top = tickets.take_ticket() * screen.band_rows
        Break(top >= screen.height)
        band.bottom = bottom = np.minimum(top + screen.band_rows, screen.height) - 1
        blocks.clear(screen, band)
        # A loop, so that `_draw_clusters` is compiled once.
        for blended in Range(2):
            _draw_clusters(screen, batches, band, clusters, solid * blended, np.where(blended, clusters.size, solid))
            with If((blended == 0) & (screen.frame_color.size > 0)):
                _shade_opaque(screen, batches, band)
        with If(screen.resolve_for_passes != 0):
            blocks.resolve_for_passes.call_at(screen.resolve_for_passes, screen, band)
        width = screen.width // screen.antialias
        for row in Range(top, bottom + 1, screen.antialias):
            first_pixel = (row // screen.antialias).astype(np.int64) * width
            for column in Range(0, width, WIDTH):
                blocks.resolve(screen, band, row, column, first_pixel + column, width - column)


def _draw_clusters(screen: Record, batches: Memory, band: Record, clusters: Memory, first: Lanes, end: Lanes) -> None:
    """Queues the triangles of one batch at a time, so that small instances fill the lanes too."""
    following = scalar(first)
    # The current cluster's next triangle, how many it has left, and its batch.
    place, waiting, owner = scalar(0), scalar(0), scalar(0)
    with While(lambda: (waiting != 0) | (following < end)):
        queued, queue_owner = scalar(0), scalar(0)
        with While(lambda: queued < WIDTH):
            with If(waiting == 0):
                Break(following >= end)
                cluster = clusters[following]
                following += 1
                Continue((cluster.top > band.bottom) | (cluster.bottom < band.top))
                with If(batches[cluster.batch].depth_test):
                    Continue(is_hidden(screen, band, cluster))
                place.set(cluster.place)
                waiting.set(cluster.count)
                owner.set(cluster.batch)
            Break((queued != 0) & (owner != queue_owner))
            enqueue(batches[owner], band, queued, place)
            taken = np.minimum(waiting.get(), WIDTH - queued)
            queue_owner.set(owner)
            queued += taken
            place += taken
            waiting -= taken
        with If(queued != 0):
            _draw_queue(screen, batches[queue_owner], band, queued.get())


def _draw_queue(screen: Record, batch: Record, band: Record, count: Lanes) -> None:
    placed = place_queue(batch, band, count)
    cut = placed >> WIDTH
    described = scalar(False)
    for lane in blocks.each_lane(set_up(screen, batch, band, band.triangles[0], placed & layout.ALL_LANES) | cut):
        is_cut, parts = cut >> lane & 1, scalar(1 << lane)
        with If(is_cut):
            parts.set(set_up(screen, batch, band, band.triangles[1], clip(batch, band, lane)))
        for part in blocks.each_lane(parts):
            _draw_triangle(screen, batch, band, band.triangles[is_cut], part, lane, count, described)


def _draw_triangle(
    screen: Record,
    batch: Record,
    band: Record,
    triangles: Record,
    lane: Lanes,
    slot: Lanes,
    queued: Lanes,
    described: Var,
) -> None:
    """The queue's surfaces are `described` when the first sample needs shading."""
    left, top, right, bottom = LaneTable(triangles.patch).of_lane(lane)
    last_across, last_down = right - left, bottom - top
    across, down = scalar(np.int32(0)), scalar(np.int32(0))

    def next_patch() -> None:
        wraps = across + PATCH_COLUMNS > last_across
        across.set(np.where(wraps, 0, across + PATCH_COLUMNS))
        down.set(np.where(wraps, down + PATCH_ROWS, down))
        Break(down > last_down)

    with Loop(next_patch):
        with If((last_across >= PATCH_COLUMNS) | (last_down >= PATCH_ROWS)):
            Continue(~aim_at_patch(triangles, lane, across, down))
        listed = cover_patch(screen, batch, band, triangles, lane, slot, across.get(), down.get())
        with If(listed != 0):
            band.slot_primitives.store(0, band.queue.load(0))
            shade_blocks.call_at(
                batch.shade_blocks, screen, batch, band, batch.uniforms, 0, np.where(described, 0, queued), listed
            )
            described.set(True)


def _shade_opaque(screen: Record, batches: Memory, band: Record) -> None:
    """Shades each sample that shows an opaque triangle, once. Masked ones were shaded as they were drawn."""
    # Blocks of one batch are listed, then shaded together. Of the `used` slots, the first `described` are filled.
    owner, listed_owner, listed, used, described = (scalar(0) for _ in range(5))

    def shade_listed() -> None:
        with If(listed != 0):
            batch = batches[listed_owner]
            shade_blocks.call_at(batch.shade_blocks, screen, batch, band, batch.uniforms, described, used, listed)

    def list_block(column: Lanes, row: Lanes) -> None:
        pending = scalar(slots.covered_lanes(screen, band, column, row))
        with While(lambda: pending != 0):
            lanes = slots.lanes_of(screen, batches[owner], band, column, row) & pending
            with If(lanes == 0):
                owner.set(_owner_of(batches, slots.first_primitive(screen, band, column, row, pending)))
                Continue()
            pending &= ~lanes
            Continue(batches[owner].mode != OPAQUE)
            full = used > SLOTS - WIDTH
            with If((owner != listed_owner) | (listed == LISTED_BLOCKS) | full):
                shade_listed()
                listed_owner.set(owner)
                listed.set(0)
                used.set(np.where(full, 0, used))
                described.set(used)
            slots.list_opaque(screen, batches[owner], band, listed, column, row, lanes, used)
            listed.set(listed + 1)

    # In strips, a triangle's blocks come close together in time, and memory is still read in long runs.
    for left in Range(0, screen.width, _STRIP):
        for row in Range(band.top, band.bottom + 1, BLOCK_ROWS):
            for column in Range(left, np.minimum(left + _STRIP, screen.width), BLOCK_COLUMNS):
                list_block(column, row)
    shade_listed()


def _owner_of(batches: Memory, primitive_id: Lanes) -> Lanes:
    low, high = scalar(0), scalar(batches.size)
    with While(lambda: high - low > 1):
        middle = (low + high) >> 1
        with If(batches[middle].first <= primitive_id):
            low.set(middle)
        with Else():
            high.set(middle)
    return low.get()
