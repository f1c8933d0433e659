"""Finds the samples that a triangle covers and wins, a patch at a time."""

from collections.abc import Callable

import numpy as np

from simcli.base.jit import helper
from simcli.render.software.compiled.blocks import COLUMN, ROW, Block, list_block
from simcli.render.software.compiled.layout import EDGE_LIMIT, PATCH_COLUMNS, PATCH_ROWS
from simcli.render.software.compiled.memory import BLOCK_COLUMNS, BLOCK_ROWS, Table
from simcli.render.software.compiled.tracing import traced, traced_apart
from simcli.render.software.compiled.values import WIDTH, repeat
from simcli.render.software.rules import coverage
from simcli.render.software.rules.lanes import Group, Lanes, Record, branch, clamp
from simcli.render.software.rules.modes import MASK, OPAQUE


@traced
def is_hidden(screen: Record, band: Record, cluster: Record) -> Lanes:
    """Whether every sample of the band that a cluster may cover shows something nearer."""
    left, top = cluster.left & -BLOCK_COLUMNS, np.maximum(cluster.top, band.top) & -BLOCK_ROWS
    right, bottom, nearness, plane = (
        cluster.right,
        np.minimum(cluster.bottom, band.bottom),
        cluster.nearness,
        band.nearness,
    )

    def look(column: Lanes, row: Lanes, _: Lanes) -> Group:
        hidden = ~np.any(Block(screen, band, column, row)[plane] <= nearness)
        column, row = _next_block(column, row, left, right)
        return hidden & (row <= bottom), column, row, hidden

    return repeat(look, (left, top, np.True_))[2]


@helper
def aim_at_patch(triangles: Record, lane: int, across: int, down: int) -> bool:
    """Moves a large triangle's `edges` to the patch at that offset. False if it misses the patch."""
    for edge in range(3):
        per_column, per_row = triangles.slopes[2 * edge * WIDTH + lane], triangles.slopes[(2 * edge + 1) * WIDTH + lane]
        value = int(triangles.exact_edges[edge * WIDTH + lane]) + per_column * across + per_row * down
        if value + max(per_column, 0) * (PATCH_COLUMNS - 1) + max(per_row, 0) * (PATCH_ROWS - 1) < 0:
            return False
        triangles.edges[edge * WIDTH + lane] = min(value, EDGE_LIMIT)
    return True


@traced_apart
def cover_patch(
    screen: Record, batch: Record, band: Record, triangles: Record, lane: Lanes, slot: Lanes, across: Lanes, down: Lanes
) -> Lanes:
    """An opaque triangle is noted where it wins. For any other, lists the blocks to paint and returns how many.

    `slot` is the triangle's place in the queue, which differs from `lane` for a piece of a clipped one.
    """
    left, top, right, bottom = Table(triangles.patch).of_lane(lane)
    left, top = left + across.astype(np.int32), top + down.astype(np.int32)
    right, bottom = np.minimum(right, left + (PATCH_COLUMNS - 1)), np.minimum(bottom, top + (PATCH_ROWS - 1))
    slopes, edges = Table(triangles.slopes).of_lane(lane), Table(triangles.edges).of_lane(lane)
    corner_column, corner_row, *_ = Table(triangles.bounds).of_lane(lane)
    plane = coverage.DepthPlane(*Table(triangles.plane).of_lane(lane))
    nearnesses, serials, serial = band.nearness, band.serials, band.queue[slot]

    def for_each_block(visit: Callable[[Lanes, Lanes, Lanes, Lanes], Lanes]) -> Group:
        def step(column: Lanes, row: Lanes, listed: Lanes) -> Group:
            columns, rows = (column - left) + COLUMN, (row - top) + ROW
            a, b, c = (edges[k] + slopes[2 * k] * columns + slopes[2 * k + 1] * rows for k in range(3))
            at_row = coverage.along(plane.at_corner, plane.per_row, (rows + (top - corner_row)).astype(np.float32))
            nearness = coverage.along(at_row, plane.per_column, (columns + (left - corner_column)).astype(np.float32))
            nearness = clamp(nearness, plane.least, plane.most)
            # Outside the triangle this is NaN, which loses every comparison.
            nearness = (nearness.view(np.int32) | (a | b | c) >> 31).view(np.float32)
            listed = visit(column, row, nearness, listed)
            column, row = _next_block(column, row, left, right)
            return row <= bottom, column, row, listed

        return repeat(step, (left, top, np.int64(0)))[2:]

    def note(column: Lanes, row: Lanes, nearness: Lanes, listed: Lanes) -> Lanes:
        block = Block(screen, band, column, row)
        solid, shown = block[nearnesses], block[serials]
        block[serials] = np.where(
            nearness > solid, serial, np.where(nearness == solid, np.minimum(serial, shown), shown)
        )
        block[nearnesses] = np.fmax(nearness, solid)
        return listed

    def put_on_list(column: Lanes, row: Lanes, nearness: Lanes, listed: Lanes) -> Lanes:
        block = Block(screen, band, column, row)
        solid = np.where(batch.depth_test, block[nearnesses], -np.inf)
        wins_tie = np.where(batch.mode == MASK, (serial < block[serials]).bits(), -1)
        lanes = (nearness > solid).bits() | ((nearness == solid).bits() & wins_tie)
        list_block(band, listed, column, row, lanes)
        band.fragment_nearness.store(listed * WIDTH, nearness)
        band.fragment_slots.store(listed * WIDTH, slot)
        return listed + (lanes != 0)

    return branch(batch.mode == OPAQUE, lambda: for_each_block(note), lambda: for_each_block(put_on_list))[0]


def _next_block(column: Lanes, row: Lanes, left: Lanes, right: Lanes) -> Group:
    """One loop for rows and columns both, since each loop's end is a branch that the processor may mispredict."""
    wraps = column + BLOCK_COLUMNS > right
    return np.where(wraps, left, column + BLOCK_COLUMNS), np.where(wraps, row + BLOCK_ROWS, row)
