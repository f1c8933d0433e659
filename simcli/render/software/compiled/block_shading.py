"""Shades listed blocks. A triangle's surface is described once into a slot, and spread from there to the lanes."""

import itertools
from typing import Any, NamedTuple

import numpy as np

from simcli.compiler import LANE, WIDTH, Array, Else, If, Lanes, LaneTable, Memory, Range, routine, unchecked
from simcli.model.drawlist import Batch
from simcli.render.software.compiled import layout
from simcli.render.software.compiled.blocks import COLUMN, ROW, SampleBlock
from simcli.render.software.flat import Flat
from simcli.render.software.rules import shading, surfaces
from simcli.render.software.rules.lanes import Group, Record, branch, gather
from simcli.render.software.rules.modes import ADD, BLEND, MASK, OPAQUE
from simcli.render.software.rules.sampling import texels_near
from simcli.render.software.rules.shading import Interpolated
from simcli.render.software.rules.surfaces import SURFACE_SIZE

_WORDS_IN_CACHE = 1 << 16


class Features(NamedTuple):
    """What `shade_blocks` is specialised by, so that a material pays only for what it uses."""

    opaque: bool
    lit: bool
    vertex_colors: bool
    textured: bool
    disc: bool

    @classmethod
    def of(cls, batch: Batch) -> "Features":
        material = batch.material
        opaque, vertex_colors = material.alpha_mode == "opaque", batch.mesh.colors is not None
        return cls(opaque, batch.is_lit, vertex_colors, material.texture is not None, material.disc_rim is not None)


class ShadingKernel(NamedTuple):
    """The kernel that shades a batch, and what a user's shader needs beside it."""

    address: int
    bindings: int
    uniforms: Flat
    scratch_size: int


class _Specialised:
    """A batch whose features are known while tracing."""

    def __init__(self, batch: Record, features: Features) -> None:
        self._batch = batch
        self.lit, self.vertex_colors, self.textured, self.disc = map(np.bool_, features[1:])
        self.mapped = self.textured | self.disc
        if features.opaque:
            self.mode = np.int32(OPAQUE)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._batch, name)


SHADING_PARAMETERS = (
    *(Array(layout.SCREEN), Array(layout.BATCH), Array(layout.BAND, writable=True), Array(np.uint32)),
    *(np.int64,) * 3,
)


@routine(*SHADING_PARAMETERS)
@unchecked()
def shade_blocks(
    screens: Memory, batches: Memory, bands: Memory, _: Memory, first: Lanes, end: Lanes, count: Lanes, *, key: Features
) -> None:
    """Fills the slots from `first` to `end`, then shades the listed blocks and puts them in. All are of one batch."""
    screen, batch, band = screens[0], _Specialised(batches[0], key), bands[0]
    surface: dict[int, Lanes] = {}
    for start in Range(first, end, WIDTH):
        surfaces.describe(screen, batch, primitives_in_slots(band, start, end), surface)
        for place in _entries_in_use(surface):
            values = [surface.get(place + k, 0) for k in range(4)]
            band.slot_surfaces.store_rows(start * SURFACE_SIZE + place, SURFACE_SIZE, values)
    band.spread_slots.store(0, -1)
    in_use = _entries_in_use(surface)
    if not key.textured:
        for entry in Range(count):
            _shade_block(screen, batch, band, entry, _interpolate_block(screen, batch, band, entry, in_use))
        return
    # In two rounds, so that a block's texels are on their way from memory while later blocks are interpolated.
    for entry in Range(count):
        inputs = _interpolate_block(screen, batch, band, entry, in_use)
        _waiting(band, entry).fill(itertools.chain(*inputs))
        _ask_for_texels(batch, *inputs.lookup[:3])
    for entry in Range(count):
        waiting, places = _waiting(band, entry), itertools.count()
        groups = (tuple(waiting[next(places)].astype(value.dtype) for value in group) for group in inputs)
        _shade_block(screen, batch, band, entry, Interpolated(*groups))


def primitives_in_slots(band: Record, start: Lanes, end: Lanes) -> Lanes:
    """Slots from `end` on hold no triangle yet, and repeat the first."""
    return np.where(
        (end - start).astype(np.int32) > LANE, band.slot_primitives.load(start), band.slot_primitives[start]
    )


def _entries_in_use(surface: dict[int, Lanes]) -> list[int]:
    """The first of every four."""
    return sorted({entry & -4 for entry in surface})


def _waiting(band: Record, entry: Lanes) -> LaneTable:
    return LaneTable(band.interpolated, entry * layout.INTERPOLATED_SIZE)


def _ask_for_texels(batch: Record, u: Lanes, v: Lanes, detail: Lanes) -> None:
    # Neighbours mostly share a cache line, so each lane asks for just one of its two rows.
    with If(batch.texels.size > _WORDS_IN_CACHE):
        batch.texels.prefetch(texels_near(batch, u, v, detail, LANE & 1))


def _interpolate_block(screen: Record, batch: Record, band: Record, entry: Lanes, in_use: list[int]) -> Interpolated:
    column, row, lanes = gather(band.listed, entry * 4, 3)
    slots, surface = band.fragment_slots.load(entry * WIDTH), LaneTable(band.surface)
    with If((slots != band.spread_slots.load(0)).bits() & lanes != 0):
        band.spread_slots.store(0, slots)
        for first in in_use:
            surface.fill(band.slot_surfaces.gather(slots * SURFACE_SIZE, 4, first), first)
    columns, rows = (column + COLUMN).astype(np.float32), (row + ROW).astype(np.float32)
    return shading.interpolate(screen, batch, surface, columns, rows, band.fragment_z.load(entry * WIDTH))


def _shade_block(screen: Record, batch: Record, band: Record, entry: Lanes, inputs: Interpolated) -> None:
    column, row, lanes = gather(band.listed, entry * 4, 3)
    slots, reversed_z = band.fragment_slots.load(entry * WIDTH), band.fragment_z.load(entry * WIDTH)
    put_block(screen, batch, band, column, row, lanes, slots, reversed_z, shading.shade(screen, batch, inputs))


def put_block(
    screen: Record,
    batch: Record,
    band: Record,
    column: Lanes,
    row: Lanes,
    lanes: Lanes,
    slots: Lanes,
    reversed_z: Lanes,
    rgba: Group,
) -> None:
    """Puts shaded lanes into the band, as the batch's mode asks."""
    alpha = rgba[3]
    (lanes,) = branch(
        batch.mode == OPAQUE, lambda: (lanes,), lambda: (lanes & shading.is_kept(batch, alpha).bits().astype(np.int32),)
    )
    block = SampleBlock(screen, band, column, row)

    def update(targets: Group, values: Group) -> Group:
        with If(lanes == layout.ALL_LANES):
            for plane, value in zip(targets, values, strict=True):
                block[plane] = value
        with Else():
            for plane, value in zip(targets, values, strict=True):
                block[plane] = np.where((lanes & (1 << LANE)) != 0, value, block[plane])
        return ()

    def mix_in(planes: Group, values: Group) -> Group:
        pairs = list(zip(values, planes, strict=True))

        def added() -> Group:
            return tuple(np.fmin(block[plane] + value * alpha, screen.ceiling) for value, plane in pairs)

        def blended() -> Group:
            return tuple(shading.blended(value, alpha, block[plane]) for value, plane in pairs)

        return update(
            planes, branch(batch.mode < BLEND, lambda: values, lambda: branch(batch.mode == ADD, added, blended))
        )

    mix_in((band.red, band.green, band.blue), rgba[:3])
    branch(screen.keeps_alpha, lambda: mix_in((band.alpha,), (alpha,)))
    branch(
        batch.mode == MASK,
        lambda: update((band.reversed_z, band.primitive_ids), (reversed_z, band.slot_primitives[slots.lane(0)])),
    )
    names_itself = (batch.mode < BLEND) | (batch.object_id != 0)
    branch((screen.frame_ids.size > 0) & names_itself, lambda: update((band.ids,), (batch.object_id,)))
