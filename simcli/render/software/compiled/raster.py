"""Finds the samples that a triangle covers and wins, a patch at a time."""

from collections.abc import Iterator

import numpy as np

from simcli.compiler import WIDTH, Break, Else, If, Lanes, LaneTable, Loop, Var, lift, scalar
from simcli.render.software.compiled.blocks import COLUMN, ROW, SampleBlock, list_block
from simcli.render.software.compiled.layout import BLOCK_COLUMNS, BLOCK_ROWS, EDGE_LIMIT, PATCH_COLUMNS, PATCH_ROWS
from simcli.render.software.rules import coverage
from simcli.render.software.rules.lanes import Record, clamp
from simcli.render.software.rules.modes import MASK, OPAQUE


def is_hidden(screen: Record, band: Record, cluster: Record) -> Lanes:
    """Whether every sample of the band that a cluster may cover shows something nearer."""
    left, top = cluster.left & -BLOCK_COLUMNS, np.maximum(cluster.top, band.top) & -BLOCK_ROWS
    reversed_z, plane, hidden = cluster.reversed_z, band.reversed_z, scalar(True)
    for column, row in _each_block(left, top, cluster.right, np.minimum(cluster.bottom, band.bottom)):
        hidden.set(~np.any(SampleBlock(screen, band, column, row)[plane] <= reversed_z))
        Break(~hidden)
    return hidden.get()


def aim_at_patch(triangles: Record, lane: Lanes, across: Lanes, down: Lanes) -> Lanes:
    """Moves a large triangle's `edges` to the patch at that offset. False if it misses the patch."""
    slopes, meets = [slope.astype(np.int64) for slope in LaneTable(triangles.slopes).of_lane(lane)], lift(True)
    for edge, at_corner in enumerate(LaneTable(triangles.exact_edges).of_lane(lane)):
        per_column, per_row = slopes[2 * edge : 2 * edge + 2]
        value = at_corner.astype(np.int64) + per_column * across + per_row * down
        rise = np.maximum(per_column, 0) * (PATCH_COLUMNS - 1) + np.maximum(per_row, 0) * (PATCH_ROWS - 1)
        meets = meets & (value + rise >= 0)
        triangles.edges[edge * WIDTH + lane] = np.minimum(value, EDGE_LIMIT)
    return meets


def cover_patch(
    screen: Record, batch: Record, band: Record, triangles: Record, lane: Lanes, slot: Lanes, across: Lanes, down: Lanes
) -> Lanes:
    """An opaque triangle is noted where it wins. For any other, lists the blocks to shade and returns how many.

    `slot` is the triangle's place in the queue, which differs from `lane` for a piece of a clipped one.
    """
    left, top, right, bottom = LaneTable(triangles.patch).of_lane(lane)
    left, top = left + across, top + down
    right, bottom = np.minimum(right, left + (PATCH_COLUMNS - 1)), np.minimum(bottom, top + (PATCH_ROWS - 1))
    slopes, edges = LaneTable(triangles.slopes).of_lane(lane), LaneTable(triangles.edges).of_lane(lane)
    corner_column, corner_row, *_ = LaneTable(triangles.bounds).of_lane(lane)
    plane = coverage.DepthPlane(*LaneTable(triangles.plane).of_lane(lane))
    z_buffer, primitive_ids, primitive_id = band.reversed_z, band.primitive_ids, band.queue[slot]

    listed = scalar(0)

    def each_block() -> Iterator[tuple[Lanes, Lanes, Lanes]]:
        tops = [Var(edges[k] + slopes[2 * k] * COLUMN + slopes[2 * k + 1] * ROW) for k in range(3)]
        # Spread to the lanes here, since LLVM is not asked to move anything out of a loop.
        downward = [Var(per_row * BLOCK_ROWS) for per_row in slopes[1::2]]
        columns = Var(((left - corner_column) + COLUMN).astype(np.float32))
        top_rows = ((top - corner_row) + ROW).astype(np.float32)
        # Triangles span fewer blocks across than down, so the inner loop runs down.
        for column in _steps(left, right, BLOCK_COLUMNS):
            a, b, c = sides = list(map(Var, tops))
            rows = Var(top_rows)
            for row in _steps(top, bottom, BLOCK_ROWS):
                at_row = coverage.along(plane.at_corner, plane.per_row, rows)
                reversed_z = clamp(coverage.along(at_row, plane.per_column, columns), plane.least, plane.most)
                # Outside the triangle this is NaN, which loses every comparison.
                yield column, row, (reversed_z.view(np.int32) | (a | b | c) >> 31).view(np.float32)
                rows += BLOCK_ROWS
                for side, step in zip(sides, downward, strict=True):
                    side += step
            columns += BLOCK_COLUMNS
            for side, per_column in zip(tops, slopes[::2], strict=True):
                side += per_column * BLOCK_COLUMNS

    with If(batch.mode == OPAQUE):
        for column, row, reversed_z in each_block():
            block = SampleBlock(screen, band, column, row)
            solid, shown = block[z_buffer], block[primitive_ids]
            tied = np.where(reversed_z == solid, np.minimum(primitive_id, shown), shown)
            block[primitive_ids] = np.where(reversed_z > solid, primitive_id, tied)
            block[z_buffer] = np.fmax(reversed_z, solid)
    with Else():
        for column, row, reversed_z in each_block():
            block = SampleBlock(screen, band, column, row)
            solid = np.where(batch.depth_test, block[z_buffer], -np.inf)
            wins_tie = np.where(batch.mode == MASK, (primitive_id < block[primitive_ids]).bits(), -1)
            lanes = (reversed_z > solid).bits() | ((reversed_z == solid).bits() & wins_tie)
            list_block(band, listed, column, row, lanes)
            band.fragment_z.store(listed * WIDTH, reversed_z)
            band.fragment_slots.store(listed * WIDTH, slot)
            listed += lanes != 0
    return listed.get()


def _each_block(left: Lanes, top: Lanes, right: Lanes, bottom: Lanes) -> Iterator[tuple[Lanes, Lanes]]:
    """One loop for rows and columns both, since each loop's end is a branch that the processor may mispredict."""
    column, row = scalar(left), scalar(top)
    with Loop():
        yield column.get(), row.get()
        wraps = column + BLOCK_COLUMNS > right
        column.set(np.where(wraps, left, column + BLOCK_COLUMNS))
        row.set(np.where(wraps, row + BLOCK_ROWS, row))
        Break(row > bottom)


def _steps(first: Lanes, last: Lanes, step: int) -> Iterator[Lanes]:
    """A loop that takes at least one turn."""
    at = scalar(first)
    with Loop():
        yield at.get()
        at += step
        Break(at > last)
