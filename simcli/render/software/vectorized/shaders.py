"""Hands fragments to a user's shader."""

from types import SimpleNamespace

import numpy as np

from simcli.base.arrays import I32
from simcli.compiler import Array, Lanes, Memory, lane_index, routine
from simcli.render.software.rules.lanes import Group, Record
from simcli.render.software.shaded import fragments
from simcli.render.software.shaded.fragments import FragmentKey
from simcli.render.software.shaded.plan import ShadedBatch

_QUAD = np.arange(4, dtype=np.int32)
_ENTRIES_AT_ONCE = 1 << 22


def shaded(screen: Record, batch: Record, primitive_ids: I32, columns: I32, rows: I32) -> Group:
    """RGBA, as `rules.shading` gives for a built-in material."""
    step = max(_ENTRIES_AT_ONCE // batch.drawn.key.surface_size, 1)
    parts = [
        _shaded(
            screen, batch, batch.drawn, *(values[start : start + step] for values in (primitive_ids, columns, rows))
        )
        for start in range(0, len(primitive_ids), step)
    ]
    return tuple(np.hstack(parts))


def _shaded(
    screen: Record, batch: Record, drawn: ShadedBatch, primitive_ids: I32, columns: I32, rows: I32
) -> np.ndarray:
    key, (distinct, owners) = drawn.key, np.unique(primitive_ids, return_inverse=True)
    described: dict[int, Lanes] = {}
    fragments.describe(key, screen, batch, SimpleNamespace(**drawn.arrays), distinct, described)
    surfaces = np.array([np.broadcast_to(values, distinct.shape) for values in described.values()])
    wanted: slice | np.ndarray = slice(None)
    if key.program.code.uses_derivatives:
        # A quad is shaded whole for each triangle that shows in it.
        quads = owners << 32 | (rows >> 1) << 16 | columns >> 1
        quads, wanted = np.unique(quads, return_inverse=True)
        wanted = wanted * 4 + (rows & 1) * 2 + (columns & 1)
        columns = ((quads[:, None] & 0xFFFF) * 2 + (_QUAD & 1)).reshape(-1)
        rows = ((quads[:, None] >> 16 & 0xFFFF) * 2 + (_QUAD >> 1)).reshape(-1)
        owners = (quads >> 32).repeat(4)
    places, colors = np.array([owners, columns, rows], np.int32), np.empty((4, len(owners)), np.float32)
    kernel = _shade_lanes.build("numpy", key)
    kernel(drawn.uniforms, drawn.bindings.address, surfaces, places, colors, screen.ceiling, lanes=range(len(owners)))
    return colors[:, wanted]


@routine(Array(np.uint32), np.int64, Array(np.float32), Array(np.int32), Array(np.float32, writable=True), np.float32)
def _shade_lanes(
    uniforms: Memory,
    bindings: Lanes,
    surfaces: Memory,
    places: Memory,
    colors: Memory,
    ceiling: Lanes,
    *,
    key: FragmentKey,
) -> None:
    lane, count, triangles = lane_index(), colors.size >> 2, surfaces.size // key.surface_size
    owner, column, row = (places[lane + count * index] for index in range(3))
    surface = [surfaces[owner + triangles * entry] for entry in range(key.surface_size)]
    place = column.astype(np.float32), row.astype(np.float32)
    rgba = fragments.shade(key, uniforms, key.program.bound_at(bindings), surface, *place, 2, ceiling)
    for index, value in enumerate(rgba):
        colors[lane + count * index] = value
