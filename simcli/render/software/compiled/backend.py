"""Draws with compiled kernels. Python only fills their tables, so it holds the GIL for little of a frame."""

import math
from weakref import WeakKeyDictionary

import numpy as np

from simcli.base.arrays import F64
from simcli.model.drawlist import Batch, DrawList, Frame, View
from simcli.model.geometry import Material, Mesh
from simcli.render.software.compiled import layout
from simcli.render.software.compiled.bands import draw_bands
from simcli.render.software.compiled.clusters import FOUND_SIZE, box_clusters, find_clusters
from simcli.render.software.compiled.memory import BLOCK_ROWS
from simcli.render.software.compiled.values import WIDTH
from simcli.render.software.rules.coverage import NOTHING
from simcli.render.software.stage import BATCH_ARRAYS, BLEND, MASK, OPAQUE, Flat, Stage, blank_frame, set_stage
from simcli.render.software.workers import Workers
from simcli.render.srgb import ENCODE

_BAND_ROWS = 32
_ALIGNMENT = 64
_boxes: WeakKeyDictionary[Mesh, F64] = WeakKeyDictionary()


class NumbaBackend:
    name = "numba"
    driver = ""

    def __init__(self, jobs: int = 1) -> None:
        self._workers = Workers(jobs)
        self._bands: list[_Band] = []

    def draw(self, draw_list: DrawList, *, depth: bool = False, ids: bool = False) -> Frame:
        # The tables hold bare addresses; `stage` and `frame` keep the arrays behind them alive.
        stage, frame = set_stage(draw_list), blank_frame(draw_list, depth=depth, ids=ids)
        screen, batches = _screen_table(stage, frame), _batch_table(stage)
        clusters, solid = _visible_clusters(screen, batches)
        height, band_rows, pitch = (int(screen[name][0]) for name in ("height", "band_rows", "pitch"))
        threads = min(self._workers.jobs, math.ceil(height / band_rows))
        if len(self._bands) < threads or self._bands[0].samples < band_rows * pitch:
            self._bands = [_Band(band_rows * pitch) for _ in range(threads)]
        tickets = np.zeros(1, np.int64)
        self._workers.run(
            lambda band: draw_bands(screen, batches, clusters, solid, band.cleared(), tickets), self._bands[:threads]
        )
        return frame

    def close(self) -> None:
        self._workers.close()
        self._bands = []


def warm() -> None:
    """Compiles every kernel, or loads it from the cache."""
    triangle = Batch(Mesh(np.eye(3), np.array([[0, 1, 2]], np.int32)), Material())
    NumbaBackend().draw(DrawList((1, 1), View((0, 0, 0), np.eye(3), 1, 1, 2), (triangle,)))


class _Band:
    def __init__(self, samples: int) -> None:
        self.samples = samples
        self._table = _aligned(1, layout.BAND)
        self._planes = {name: _aligned(samples, np.dtype(kind)) for name, kind in layout.PLANES.items()}
        for name, plane in self._planes.items():
            _refer(self._table, name, [plane])

    def cleared(self) -> Flat:
        self._table["described"] = NOTHING
        return self._table


def _aligned(count: int, dtype: np.dtype[np.generic]) -> Flat:
    raw = np.zeros(count * dtype.itemsize + _ALIGNMENT, np.uint8)
    return raw[-raw.ctypes.data % _ALIGNMENT :][: count * dtype.itemsize].view(dtype)


def _refer(table: Flat, name: str, arrays: list[Flat | None]) -> None:
    table[name]["size"] = sizes = [
        0 if array is None else array.nbytes // table.dtype[name]["element"].itemsize for array in arrays
    ]
    table[name]["address"] = [array.ctypes.data if size else 0 for array, size in zip(arrays, sizes, strict=True)]


def _extended(rows: Flat, dtype: np.dtype[np.void]) -> Flat:
    table = np.zeros(len(rows), dtype)
    table[list(rows.dtype.names or ())] = rows
    return table


def _screen_table(stage: Stage, frame: Frame) -> Flat:
    screen = _extended(stage.screen, layout.SCREEN)
    step = math.lcm(BLOCK_ROWS, int(screen["antialias"][0]))
    screen["band_rows"] = math.ceil(_BAND_ROWS / step) * step
    # An odd number of cache lines a row spreads a column over the whole cache.
    screen["pitch"] = (math.ceil(screen["width"][0] / WIDTH) | 1) * WIDTH
    arrays = {
        "lights": stage.lights,
        "encoding": ENCODE,
        "frame_color": frame.color,
        "frame_depth": frame.depth,
        "frame_ids": frame.ids,
    }
    for name, array in arrays.items():
        _refer(screen, name, [array])
    return screen


def _batch_table(stage: Stage) -> Flat:
    batches = _extended(stage.batches, layout.BATCH)
    for column, name in enumerate(BATCH_ARRAYS):
        _refer(batches, name, [arrays[column] for arrays in stage.arrays])
    _refer(
        batches,
        "boxes",
        [_boxes_of(mesh, *arrays[:2]) for mesh, arrays in zip(stage.meshes, stage.arrays, strict=True)],
    )
    return batches


def _boxes_of(mesh: Mesh, positions: Flat, triangles: Flat) -> F64:
    if (boxes := _boxes.get(mesh)) is None:
        boxes = np.empty(math.ceil(len(mesh.triangles) / layout.CLUSTER_TRIANGLES) * 6)
        box_clusters(positions, triangles, boxes)
        boxes = _boxes.setdefault(mesh, boxes)
    return boxes


def _visible_clusters(screen: Flat, batches: Flat) -> tuple[Flat, int]:
    """Opaque ones from near to far, then masked ones likewise, then blended ones in order; and how many are solid."""
    most = int((batches["boxes"]["size"] // 6 * batches["instance_count"]).sum())
    rows = np.empty((most, len(layout.CLUSTER)), np.int32)
    rows = rows[: find_clusters(screen, batches, np.empty(FOUND_SIZE, np.int32), rows)]
    modes, bits = batches["mode"].take(rows[:, 0]), rows[:, 7]
    farness = 0x7FFF - ((bits ^ ((bits >> 31) & 0x7FFFFFFF)) >> 16)
    keys = np.where(modes == OPAQUE, np.minimum(farness, 0xFFFD), np.where(modes == MASK, 0xFFFE, 0xFFFF)).astype(
        np.uint16
    )
    ordered = rows.take(np.argsort(keys, kind="stable"), axis=0)
    return ordered.view(layout.CLUSTER).reshape(-1), int(np.count_nonzero(modes < BLEND))
