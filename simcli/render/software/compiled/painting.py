"""Shades listed blocks. A triangle's surface is described once into a slot, and spread from there to the lanes."""

from collections.abc import Callable

import numpy as np

from simcli.render.software.compiled.blocks import COLUMN, ROW, Block, list_block
from simcli.render.software.compiled.layout import HASHES
from simcli.render.software.compiled.memory import BLOCK_COLUMNS, Table
from simcli.render.software.compiled.tracing import traced, traced_apart
from simcli.render.software.compiled.values import LANE, WIDTH, repeat
from simcli.render.software.rules import shading, surfaces
from simcli.render.software.rules.coverage import NOTHING
from simcli.render.software.rules.lanes import Group, Lanes, Record, branch, fold, gather
from simcli.render.software.rules.modes import ADD, BLEND, MASK, OPAQUE
from simcli.render.software.rules.surfaces import COLOR, COLOR_CHANGES, SURFACE_SIZE, UV


@traced
def covered_lanes(screen: Record, band: Record, column: Lanes, row: Lanes) -> Lanes:
    return (Block(screen, band, column, row)[band.serials] != NOTHING).bits()


@traced
def lanes_of(screen: Record, batch: Record, band: Record, column: Lanes, row: Lanes) -> Lanes:
    local = (Block(screen, band, column, row)[band.serials] - batch.first).view(np.uint32)
    return (local < (batch.triangle_count * batch.instance_count).view(np.uint32)).bits()


def _first_serial(screen: Record, band: Record, column: Lanes, row: Lanes, lanes: Lanes) -> Lanes:
    lane = lanes.lowest_bit()
    down, across = lane >> (BLOCK_COLUMNS.bit_length() - 1), lane & (BLOCK_COLUMNS - 1)
    return band.serials[(row + down - band.top) * screen.pitch + column + across]


first_serial = traced(_first_serial)


@traced
def list_opaque(
    screen: Record, band: Record, entry: Lanes, column: Lanes, row: Lanes, lanes: Lanes, used: Lanes
) -> Lanes:
    """Lists a block, and finds a slot for each triangle in those lanes. Returns how many slots are now used."""
    block = Block(screen, band, column, row)
    serials = block[band.serials]

    def assign(pending: Lanes, used: Lanes, slots: Lanes) -> Group:
        serial = _first_serial(screen, band, column, row, pending)
        hashed = (serial.view(np.uint32) * 0x9E3779B1 >> 16) & (HASHES - 1)
        guess = band.recent_slots[hashed]
        known = (guess < used) & (band.slot_serials[guess] == serial)
        band.recent_slots[hashed] = slot = np.where(known, guess, used)
        band.slot_serials[used] = serial
        same = serials == serial
        pending = pending & ~same.bits()
        return pending != 0, pending, used + ~known, np.where(same, slot, slots)

    _, used, slots = repeat(assign, (lanes, used.astype(np.int32), LANE * 0))
    list_block(band, entry, column, row, lanes)
    band.fragment_nearness.store(entry * WIDTH, block[band.nearness])
    band.fragment_slots.store(entry * WIDTH, slots)
    return used


@traced
def give_slots_to_queue(band: Record) -> None:
    band.slot_serials.store(0, band.queue.load(0))


@traced_apart
def describe(screen: Record, batch: Record, band: Record, first: Lanes, end: Lanes) -> None:
    """Fills a vector of slots from `first` on. Those from `end` on hold no triangle yet."""
    serials = np.where((end - first).astype(np.int32) > LANE, band.slot_serials.load(first), band.slot_serials[first])
    surface = Table(band.surface)
    surfaces.describe(screen, batch, serials, surface)

    def save(entry: int) -> None:
        band.slot_surfaces.scatter(
            first * SURFACE_SIZE + entry, SURFACE_SIZE, tuple(surface[entry + k] for k in range(4))
        )

    _for_entries_in_use(batch, save)


@traced_apart
def paint(screen: Record, batch: Record, band: Record, count: Lanes) -> None:
    """Shades the listed blocks, which are all of one batch, and puts them in as its mode asks."""
    band.spread_slots.store(0, -1)
    fold(count, lambda entry, _: _paint_block(screen, batch, band, entry.astype(np.int64)), ())


def _paint_block(screen: Record, batch: Record, band: Record, entry: Lanes) -> Group:
    column, row, lanes = gather(band.listed, entry * 4, 3)
    slots, surface = band.fragment_slots.load(entry * WIDTH), Table(band.surface)

    def spread() -> Group:
        band.spread_slots.store(0, slots)
        starts = band.slot_surfaces.rows(slots * SURFACE_SIZE)
        return _for_entries_in_use(batch, lambda first: surface.fill(starts(first, 4), first))

    branch((slots != band.spread_slots.load(0)).bits() & lanes != 0, spread)
    nearness = band.fragment_nearness.load(entry * WIDTH)
    columns, rows = (column + COLUMN).astype(np.float32), (row + ROW).astype(np.float32)
    *color, alpha = shading.shade(screen, batch, surface, columns, rows, nearness)
    (lanes,) = branch(
        batch.mode == OPAQUE, lambda: (lanes,), lambda: (lanes & shading.is_kept(batch, alpha).bits().astype(np.int32),)
    )
    block, planes = Block(screen, band, column, row), (band.red, band.green, band.blue)

    def update(targets: Group, values: Group) -> Group:
        kept = (lanes & (1 << LANE)) != 0
        for plane, value in zip(targets, values, strict=True):
            block[plane] = np.where(kept, value, block[plane])
        return ()

    def added() -> Group:
        return tuple(np.fmin(block[plane] + value * alpha, 1) for value, plane in zip(color, planes, strict=True))

    def blended() -> Group:
        return tuple(shading.blended(value, alpha, block[plane]) for value, plane in zip(color, planes, strict=True))

    update(planes, branch(batch.mode < BLEND, lambda: tuple(color), lambda: branch(batch.mode == ADD, added, blended)))
    branch(
        batch.mode == MASK, lambda: update((band.nearness, band.serials), (nearness, band.slot_serials[slots.lane(0)]))
    )
    names_itself = (batch.mode < BLEND) | (batch.object_id != 0)
    return branch((screen.frame_ids.size > 0) & names_itself, lambda: update((band.ids,), (batch.object_id,)))


def _for_entries_in_use(batch: Record, visit: Callable[[int], None]) -> Group:
    """Visits the first of every four entries of a surface that shading may read."""

    def run(start: int, end: int) -> Group:
        for entry in range(start, end, 4):
            visit(entry)
        return ()

    run(0, 8)
    run(COLOR, COLOR_CHANGES)
    branch(batch.lit | batch.painted, lambda: run(8, UV))
    branch(batch.mapped, lambda: run(UV, COLOR))
    return branch(batch.painted, lambda: run(COLOR_CHANGES, SURFACE_SIZE))
