"""What the band kernel calls for a user's material, in place of `shade_blocks`."""

import numpy as np

from simcli.compiler import (
    LANE,
    WIDTH,
    Break,
    If,
    Lanes,
    LaneTable,
    Loop,
    Memory,
    Range,
    Var,
    Variant,
    routine,
    shuffle,
    unchecked,
)
from simcli.model.drawlist import Batch, DrawList
from simcli.render.software.compiled import layout
from simcli.render.software.compiled.block_shading import (
    SHADING_PARAMETERS,
    ShadingKernel,
    primitives_in_slots,
    put_block,
)
from simcli.render.software.compiled.blocks import COLUMN, ROW, resolve_for_passes
from simcli.render.software.rules.lanes import gather
from simcli.render.software.shaded import fragments
from simcli.render.software.shaded.fragments import FragmentKey
from simcli.render.software.shaded.passes import scene_format, shade_pass
from simcli.render.software.shaded.plan import ShadedBatch, plan_of
from simcli.render.software.shaded.vertices import shade_vertex

_SLOTS = layout.SLOTS + WIDTH
_NO_SLOT = _SLOTS


def shader_routines(draw_list: DrawList) -> list[Variant]:
    materials, passes = plan_of(draw_list)
    variants = [Variant(shade_with_user_code, stages.fragment) for stages in materials.values()]
    variants += [Variant(shade_vertex, stages.vertex[0]) for stages in materials.values() if stages.vertex]
    variants += [Variant(shade_pass, each.key) for each in passes]
    if passes and draw_list.batches:
        variants.append(Variant(resolve_for_passes, scene_format(draw_list)))
    return list(dict.fromkeys(variants))


def user_kernel(batch: Batch) -> ShadingKernel:
    assert isinstance(batch, ShadedBatch)
    # Each four entries of the surface for every slot, then the surface spread over the lanes.
    scratch_size = (batch.key.surface_size + 3) * (_SLOTS + WIDTH)
    return ShadingKernel(
        shade_with_user_code.build("compiled", batch.key).address, batch.bindings.address, batch.uniforms, scratch_size
    )


@routine(*SHADING_PARAMETERS)
@unchecked()
def shade_with_user_code(
    screens: Memory,
    batches: Memory,
    bands: Memory,
    uniforms: Memory,
    first: Lanes,
    end: Lanes,
    count: Lanes,
    *,
    key: FragmentKey,
) -> None:
    screen, batch, band = screens[0], batches[0], bands[0]
    bound, scratch, fours = key.program.bound_at(batch.bindings), band.scratch, range(0, key.surface_size, 4)
    for start in Range(first, end, WIDTH):
        described: dict[int, Lanes] = {}
        fragments.describe(key, screen, batch, bound, primitives_in_slots(band, start, end), described)
        for entry in fours:
            scratch.store_rows(entry * _SLOTS + start * 4, 4, [described.get(entry + k, 0) for k in range(4)])
    band.spread_slots.store(0, -1)
    # Behind this frame's largest surface, since the slots of other batches are still in use.
    spread = LaneTable(scratch.after(scratch.size - len(fours) * 4 * WIDTH))

    def paint_lanes(column: Lanes, row: Lanes, lanes: Lanes, slots: Lanes, active: Lanes, reversed_z: Lanes) -> None:
        with If(np.any(active & (slots != band.spread_slots.load(0)))):
            band.spread_slots.store(0, slots)
            for entry in fours:
                spread.fill(scratch.gather(slots * 4 + entry * _SLOTS, 4), entry)
        columns, rows = (column + COLUMN).astype(np.float32), (row + ROW).astype(np.float32)
        surface, rgba = [spread[entry] for entry in range(key.surface_size)], [Var(np.float32(0)) for _ in range(4)]
        with If(active):
            shaded = fragments.shade(key, uniforms, bound, surface, columns, rows, layout.BLOCK_COLUMNS, screen.ceiling)
            for channel, value in zip(rgba, shaded, strict=True):
                channel.set(value)
        put_block(screen, batch, band, column, row, lanes, slots, reversed_z, tuple(channel.get() for channel in rgba))

    for block in Range(count):
        column, row, lanes = gather(band.listed, block * 4, 3)
        slots, reversed_z = band.fragment_slots.load(block * WIDTH), band.fragment_z.load(block * WIDTH)
        wanted = (lanes & (1 << LANE)) != 0
        if not key.program.code.uses_derivatives:
            paint_lanes(column, row, lanes, slots, wanted, reversed_z)
            continue
        # A quad is shaded whole for each triangle that shows in it.
        waiting = Var(np.where(wanted, slots, _NO_SLOT))
        with Loop():
            chosen = _least_in_quad(waiting.get())
            active = chosen != _NO_SLOT
            shown = active & (waiting == chosen)
            paint_lanes(column, row, shown.bits().astype(np.int32), np.where(active, chosen, slots), active, reversed_z)
            waiting.set(np.where(shown, _NO_SLOT, waiting))
            Break(~np.any(waiting != _NO_SLOT))


def _least_in_quad(values: Lanes) -> Lanes:
    for apart in (1, layout.BLOCK_COLUMNS):
        values = np.minimum(values, shuffle(values, tuple(lane ^ apart for lane in range(WIDTH))))
    return values
