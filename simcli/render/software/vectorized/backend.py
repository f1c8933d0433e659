"""Draws with numpy alone: first which triangle shows where, then each visible sample once, then what is blended."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from simcli.base.threads import Threads
from simcli.model.drawlist import DrawList, Frame
from simcli.render.software.flat import BATCH_ARRAYS
from simcli.render.software.rules.lanes import Record
from simcli.render.software.rules.modes import BLEND
from simcli.render.software.shaded.pictures import RenderTarget
from simcli.render.software.tables import blank_frame, tabulate
from simcli.render.software.vectorized.canvas import Canvas
from simcli.render.software.vectorized.triangles import chunks_of

_CANVAS_SAMPLES = 10_000_000
_SAMPLES_AT_ONCE = 50_000  # Fewer make threads queue for the GIL; more make the allocator give pages back each time.


class NumpyBackend:
    name = "numpy"
    driver = ""

    def __init__(self, jobs: int = 1) -> None:
        self._threads = Threads(jobs)

    def draw(self, draw_list: DrawList, *, depth: bool = False, ids: bool = False) -> Frame:
        if draw_list.has_shaders:
            from simcli.render.software.shaded.plan import draw_with_shaders

            return draw_with_shaders(draw_list, depth, ids, self._rasterise, "numpy", self._threads)
        frame = blank_frame(draw_list, depth=depth, ids=ids)
        self._rasterise(draw_list, frame, None)
        return frame

    def close(self) -> None:
        self._threads.close()

    def _rasterise(self, draw_list: DrawList, frame: Frame, picture: RenderTarget | None) -> None:
        tables = tabulate(draw_list)
        screen = _record(tables.screen[0], lights=tables.lights)
        batches = [
            _record(row, mesh=batch.mesh, drawn=batch, **dict(zip(BATCH_ARRAYS, arrays, strict=True)))
            for row, batch, arrays in zip(tables.batches, tables.drawn, tables.arrays, strict=True)
        ]
        step = _rows_holding(screen, _CANVAS_SAMPLES)
        with np.errstate(all="ignore"):
            for top in range(0, screen.height, step):
                self._draw_rows(screen, batches, range(top, min(top + step, screen.height)), frame, picture)

    def _draw_rows(
        self, screen: Record, batches: list[Record], rows: range, frame: Frame, picture: RenderTarget | None
    ) -> None:
        canvas = Canvas(screen, batches, rows, ids=frame.ids is not None)
        size, step = len(rows) * int(screen.width), _rows_holding(screen, _SAMPLES_AT_ONCE) * int(screen.width)
        parts = [slice(start, min(start + step, size)) for start in range(0, size, step)]
        chunks = [chunk for batch in batches for chunk in chunks_of(screen, batch, rows)]
        self._threads.run(canvas.draw_solid, (chunk for chunk in chunks if chunk.batch.mode < BLEND))
        self._threads.run(canvas.shade, parts if frame.color.size else [])
        for chunk in chunks:
            if chunk.batch.mode >= BLEND:
                canvas.draw_blended(chunk)
        self._threads.run(lambda part: canvas.resolve(part, frame, picture), parts)


def _record(row: Any, **more: Any) -> Record:
    return SimpleNamespace(**{name: row[name] for name in row.dtype.names}, **more)


def _rows_holding(screen: Record, samples: int) -> int:
    """Rows of samples, in whole rows of pixels."""
    antialias = int(screen.antialias)
    return max(samples // (int(screen.width) * antialias), 1) * antialias
