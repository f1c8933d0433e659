"""The records that the kernels work on. They refer to arrays by address, so that one call can draw every batch."""

from typing import Any

import numpy as np

from simcli.render.software.compiled.memory import reference
from simcli.render.software.compiled.values import WIDTH
from simcli.render.software.rules.clipping import MOST_CORNERS
from simcli.render.software.rules.surfaces import SURFACE_SIZE
from simcli.render.software.stage import BATCH_ARRAYS, BATCH_FIELDS, SCREEN_FIELDS

CLUSTER_TRIANGLES = 64
"""A cluster is a run of one instance's triangles that is culled and sorted as one."""
CLUSTER = np.dtype(
    [
        *((name, np.int32) for name in ("batch", "serial", "count", "left", "top", "right", "bottom")),
        ("nearness", np.float32),
    ]
)


def _record(fields: list[tuple[str, Any]], **arrays: Any) -> np.dtype[Any]:
    return np.dtype([*fields, *((name, reference(element)) for name, element in arrays.items())], align=True)


def _lanes(kind: Any, entries: int = 1) -> Any:
    return kind, (entries * WIDTH,)


SCREEN = _record(
    [*SCREEN_FIELDS, ("band_rows", np.int32), ("pitch", np.int64)],
    lights=np.float32,
    encoding=np.uint8,
    frame_color=np.uint32,
    frame_depth=np.float32,
    frame_ids=np.int32,
)
BATCH = _record(BATCH_FIELDS, **BATCH_ARRAYS, boxes=np.float64)

TRIANGLES = _record(
    [
        ("points", _lanes(np.float64, 9)),
        ("corners", _lanes(np.int32, 6)),
        ("sign", _lanes(np.int32)),
        ("bounds", _lanes(np.int32, 4)),
        ("plane", _lanes(np.float32, 5)),
    ]
)
PLANES = {
    "nearness": np.float32,
    "serials": np.int32,
    "red": np.float32,
    "green": np.float32,
    "blue": np.float32,
    "ids": np.int32,
}
BAND = _record(
    [
        ("whole", TRIANGLES),
        ("pieces", TRIANGLES),  # Of the triangle being clipped.
        ("queue", _lanes(np.int32, 2)),  # Serials that wait to be set up.
        ("described", _lanes(np.int32)),  # The serials whose surfaces are in `surfaces`.
        ("surfaces", _lanes(np.float32, SURFACE_SIZE)),
        ("queued_surfaces", _lanes(np.float32, SURFACE_SIZE)),
        ("fragment_nearness", _lanes(np.float32)),
        ("polygons", (np.float64, (2, MOST_CORNERS + 1, 3))),
        ("top", np.int64),
        ("bottom", np.int64),  # The last row.
    ],
    **PLANES,
)
"""One thread's scratch space, and the rows of samples that it is drawing."""
