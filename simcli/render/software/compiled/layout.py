"""The records that the kernels work on. They refer to arrays by address, so that one call can draw every batch."""

from collections.abc import Container
from typing import Any

import numpy as np

from simcli.compiler import WIDTH, reference
from simcli.render.software.flat import BATCH_ARRAYS
from simcli.render.software.rules.clipping import MOST_CORNERS
from simcli.render.software.rules.surfaces import SURFACE_SIZE
from simcli.render.software.tables import BATCH_FIELDS, SCREEN_FIELDS

BLOCK_COLUMNS, BLOCK_ROWS = 8, 2
"""A block is the patch of samples that one vector holds."""
CLUSTER_TRIANGLES = 32
"""A cluster is a run of one instance's triangles, in the batch's `order` if it has one. It is culled as one."""
CLUSTER = np.dtype(
    [
        *((name, np.int32) for name in ("batch", "place", "count", "left", "top", "right", "bottom")),
        ("reversed_z", np.float32),
    ]
)
PATCH_COLUMNS, PATCH_ROWS = 32, 16
"""Within a patch of this size, int32 serves for the edge functions of any triangle."""
EDGE_LIMIT = 1 << 30
"""So far from 0 that no step within a patch changes an edge's sign, and as far from overflow."""
LISTED_BLOCKS = PATCH_COLUMNS * PATCH_ROWS // WIDTH
INTERPOLATED_SIZE = 12
ALL_LANES = (1 << WIDTH) - 1
SLOTS, HASHES = 512, 2048


def _record(fields: list[tuple[str, Any]], written: Container[str] = (), **arrays: Any) -> np.dtype[Any]:
    references = ((name, reference(element, writable=name in written)) for name, element in arrays.items())
    return np.dtype([*fields, *references], align=True)


def _lanes(kind: Any, entries: int = 1) -> Any:
    return kind, (entries * WIDTH,)


SCREEN = _record(
    [*SCREEN_FIELDS, ("band_rows", np.int32), ("pitch", np.int32), ("resolve_for_passes", np.int64)],
    ("picture", "frame_color", "frame_depth", "frame_ids"),
    lights=np.float32,
    encoding=np.uint8,
    frame_color=np.uint32,
    frame_depth=np.float32,
    frame_ids=np.int32,
    picture=np.uint32,
)
"""Where passes follow, `resolve_for_passes` is the address of the kernel that fills their `picture`."""
BATCH = _record(
    [*BATCH_FIELDS, ("shade_blocks", np.int64), ("bindings", np.int64)],
    (),
    **BATCH_ARRAYS,
    boxes=np.float64,
    order=np.int32,
    uniforms=np.uint32,
)
"""`shade_blocks` is the address of the kernel for its features. `bindings` and `uniforms` are for a user's shader."""

TRIANGLES = _record(
    [
        ("points", _lanes(np.float64, 9)),
        ("bounds", _lanes(np.int32, 4)),
        ("plane", _lanes(np.float32, 5)),
        ("patch", _lanes(np.int32, 4)),  # The bounds within the band, from the corner of a block.
        ("slopes", _lanes(np.int32, 6)),  # Each edge's change per column and per row.
        ("exact_edges", _lanes(np.float64, 3)),  # At the corner of `patch`.
        ("edges", _lanes(np.int32, 3)),  # The same, held within `EDGE_LIMIT`.
    ]
)
PLANES = {
    "reversed_z": np.float32,
    "primitive_ids": np.int32,
    "red": np.float32,
    "green": np.float32,
    "blue": np.float32,
    "alpha": np.float32,
    "ids": np.int32,
}
BAND = _record(
    [
        ("triangles", (TRIANGLES, (2,))),  # Those of the queue, then the pieces of the one being clipped.
        ("queue", _lanes(np.int32, 2)),  # Primitive ids that wait to be set up.
        ("fragment_z", _lanes(np.float32, LISTED_BLOCKS)),  # This and the next two list the blocks to shade.
        ("fragment_slots", _lanes(np.int32, LISTED_BLOCKS)),
        ("interpolated", _lanes(np.float32, LISTED_BLOCKS * INTERPOLATED_SIZE)),  # While they wait for texels.
        ("listed", (np.int32, (LISTED_BLOCKS * 4,))),  # Column, row and lanes.
        ("slot_primitives", (np.int32, (SLOTS + WIDTH,))),  # A slot holds the surface of one triangle.
        ("slot_surfaces", (np.float32, ((SLOTS + WIDTH) * SURFACE_SIZE,))),
        ("recent_slots", (np.int32, (HASHES,))),  # A cache of slots, by a hash of the primitive id.
        ("spread_slots", _lanes(np.int32)),  # Whose surfaces `surface` holds.
        ("surface", _lanes(np.float32, SURFACE_SIZE)),
        ("polygons", (np.float64, (2, MOST_CORNERS + 1, 3))),
        ("top", np.int32),
        ("bottom", np.int32),  # The last row.
    ],
    (*PLANES, "scratch"),
    **PLANES,
    scratch=np.float32,  # For the surfaces of users' shaders.
)
"""One thread's scratch space, and the rows of samples that it is drawing."""
