"""Finds which opaque triangles a block shows, and gives each a slot for its surface."""

import numpy as np

from simcli.compiler import WIDTH, Lanes, Var
from simcli.render.software.compiled.blocks import SampleBlock, each_lane, list_block
from simcli.render.software.compiled.layout import BLOCK_COLUMNS, HASHES
from simcli.render.software.rules.coverage import NOTHING
from simcli.render.software.rules.lanes import Record


def covered_lanes(screen: Record, band: Record, column: Lanes, row: Lanes) -> Lanes:
    return (SampleBlock(screen, band, column, row)[band.primitive_ids] != NOTHING).bits()


def lanes_of(screen: Record, batch: Record, band: Record, column: Lanes, row: Lanes) -> Lanes:
    local = (SampleBlock(screen, band, column, row)[band.primitive_ids] - batch.first).view(np.uint32)
    return (local < (batch.triangle_count * batch.instance_count).view(np.uint32)).bits()


def first_primitive(screen: Record, band: Record, column: Lanes, row: Lanes, lanes: Lanes) -> Lanes:
    return band.primitive_ids[SampleBlock(screen, band, column, row).start + lanes.lowest_bit()]


def list_opaque(
    screen: Record, batch: Record, band: Record, entry: Lanes, column: Lanes, row: Lanes, lanes: Lanes, used: Var
) -> None:
    """Lists a block, and finds a slot for each triangle in those lanes. `used` counts the slots."""
    block = SampleBlock(screen, band, column, row)
    primitive_ids, slots = block[band.primitive_ids], Var(0, np.int32)
    # The last lane of each triangle, and a few more. Found first, so that no turn of the loop waits for the one before.
    ends = lanes
    for step in (1, BLOCK_COLUMNS):
        ends &= (primitive_ids != band.primitive_ids.load(block.start + step)).bits() | -1 << WIDTH - step
    for lane in each_lane(ends):
        primitive_id = band.primitive_ids[block.start + lane]
        # Only right for the first instance, but the later ones share its triangles.
        batch.triangles.prefetch((primitive_id - batch.first) * 3)
        hashed = (primitive_id.view(np.uint32) * 0x9E3779B1 >> 16) & (HASHES - 1)
        guess = band.recent_slots[hashed]
        known = (guess < used) & (band.slot_primitives[guess] == primitive_id)
        band.recent_slots[hashed] = slot = np.where(known, guess, used.astype(np.int32))
        band.slot_primitives[used] = primitive_id
        slots.set(np.where(primitive_ids == primitive_id, slot, slots))
        used += ~known
    list_block(band, entry, column, row, lanes)
    band.fragment_z.store(entry * WIDTH, block[band.reversed_z])
    band.fragment_slots.store(entry * WIDTH, slots)
