"""Draws with compiled kernels. Python only fills their tables, so it holds the GIL for little of a frame."""

import itertools
import math
from collections.abc import Iterable, Sequence

import numpy as np

from simcli.base.threads import Threads
from simcli.compiler import WIDTH, Variant, build_all
from simcli.model.drawlist import Batch, DrawList, Frame
from simcli.render.software.compiled import layout
from simcli.render.software.compiled.bands import draw_bands
from simcli.render.software.compiled.block_shading import Features, ShadingKernel, shade_blocks
from simcli.render.software.compiled.blocks import resolve_for_passes
from simcli.render.software.compiled.clusters import clusters_of, fill_boxes, find_clusters, visible_clusters
from simcli.render.software.flat import Flat
from simcli.render.software.rules.modes import BLEND
from simcli.render.software.shaded.pictures import RenderTarget
from simcli.render.software.tables import Tables, blank_frame, tabulate
from simcli.render.srgb import ENCODE

_FEWEST_BAND_ROWS, _MOST_BAND_ROWS = 16, 64
_BANDS_PER_THREAD = 8
_ALIGNMENT = 64
_NOTHING: Flat = np.empty(0)


class CompiledBackend:
    name = "compiled"
    driver = ""

    def __init__(self, jobs: int = 1) -> None:
        self._threads = Threads(jobs)
        self._bands: list[_Band] = []

    def draw(self, draw_list: DrawList, *, depth: bool = False, ids: bool = False) -> Frame:
        build_all(routines_for(draw_list))
        if draw_list.has_shaders:
            from simcli.render.software.shaded.plan import draw_with_shaders

            return draw_with_shaders(draw_list, depth, ids, self._rasterise, "compiled", self._threads)
        frame = blank_frame(draw_list, depth=depth, ids=ids)
        self._rasterise(draw_list, frame, None)
        return frame

    def close(self) -> None:
        self._threads.close()
        self._bands = []

    def _rasterise(self, draw_list: DrawList, frame: Frame, picture: RenderTarget | None) -> None:
        job = _Job(draw_list, frame, picture, self._threads.jobs)
        threads = min(self._threads.jobs, job.band_count)
        if len(self._bands) < threads or not self._bands[0].holds(job):
            self._bands = [_Band(job) for _ in range(threads)]
        self._threads.run(job.draw_on, self._bands[:threads])


def routines_for(draw_list: DrawList | None = None) -> list[Variant]:
    """All that must be compiled to draw it; or, with none, what every frame needs."""
    batches = draw_list.batches if draw_list else ()
    features = dict.fromkeys(Features.of(batch) for batch in batches if not batch.material.shader)
    needed = [
        Variant(draw_bands),
        Variant(find_clusters),
        Variant(fill_boxes),
        *(Variant(shade_blocks, key) for key in features),
    ]
    if draw_list and draw_list.has_shaders:
        from simcli.render.software.compiled.shaders import shader_routines

        shadows = (variant for column in draw_list.shadow_maps for variant in routines_for(column[0]))
        return list(dict.fromkeys([*shader_routines(draw_list), *(needed if batches else ()), *shadows]))
    return needed


def common_routines() -> list[Variant]:
    """What scenes need that have only the built-in shading."""
    surfaces = (Features._make((*flags, False)) for flags in itertools.product((True, False), repeat=4))
    disc = Features(opaque=False, lit=False, vertex_colors=False, textured=False, disc=True)
    return [*routines_for(), *(Variant(shade_blocks, key) for key in (*surfaces, disc))]


class _Band:
    def __init__(self, job: "_Job") -> None:
        self.table = _aligned(1, layout.BAND)
        self._planes = [_aligned(job.band_samples, np.dtype(kind)) for kind in layout.PLANES.values()]
        self._scratch = _aligned(job.scratch_size, np.dtype(np.float32))
        _refer(self.table, [(*self._planes, self._scratch)])

    def holds(self, job: "_Job") -> bool:
        return len(self._planes[0]) >= job.band_samples and len(self._scratch) >= job.scratch_size


class _Job:
    """One frame. It keeps alive the arrays whose addresses its tables hold, for as long as any thread draws it."""

    def __init__(self, draw_list: DrawList, frame: Frame, picture: RenderTarget | None, jobs: int) -> None:
        self._outputs, self._tables = (frame, picture), tabulate(draw_list)
        kernels = list(map(_shading_kernel, self._tables.drawn))
        self._screen = _screen_table(self._tables, frame, picture, jobs)
        self._batches = _batch_table(self._tables, kernels)
        self.scratch_size = max((kernel.scratch_size for kernel in kernels), default=0)
        self._clusters, self._solid = visible_clusters(self._screen, self._batches)
        self._tickets = np.zeros(1, np.int32)
        height, band_rows, pitch = (int(self._screen[name][0]) for name in ("height", "band_rows", "pitch"))
        self.band_count = math.ceil(height / band_rows)
        self.band_samples = band_rows * pitch + WIDTH  # `list_opaque` reads on from the last block.

    def draw_on(self, band: _Band) -> None:
        draw = draw_bands.build("compiled")
        draw(self._screen, self._batches, self._clusters, self._solid, band.table, self._tickets)


def _aligned(count: int, dtype: np.dtype[np.generic]) -> Flat:
    raw = np.zeros(count * dtype.itemsize + _ALIGNMENT, np.uint8)
    return raw[-raw.ctypes.data % _ALIGNMENT :][: count * dtype.itemsize].view(dtype)


def _refer(table: Flat, rows: Sequence[Iterable[Flat]]) -> None:
    """Points the references, which are the last fields of a table, at each row's flat arrays."""
    arrays = [array for row in rows for array in row]
    if not arrays:
        return
    # Batches share most of their arrays, and finding an address is slow.
    distinct = {id(array): array for array in arrays}
    spans = np.array([(array.ctypes.data, array.size, 0) for array in distinct.values()], np.uintp)
    numbers = {key: number for number, key in enumerate(distinct)}
    words = spans.take([numbers[id(array)] for array in arrays], axis=0).reshape(len(rows), -1)
    table.view(np.uintp).reshape(len(rows), -1)[:, -words.shape[1] :] = words


def _extended(rows: Flat, dtype: np.dtype[np.void]) -> Flat:
    table = np.zeros(len(rows), dtype)
    table[list(rows.dtype.names or ())] = rows
    return table


def _screen_table(tables: Tables, frame: Frame, picture: RenderTarget | None, jobs: int) -> Flat:
    screen = _extended(tables.screen, layout.SCREEN)
    step = math.lcm(layout.BLOCK_ROWS, int(screen["antialias"][0]))
    # Tall bands cut fewer clusters in two; short ones share out more evenly.
    rows = min(max(screen["height"][0] / (_BANDS_PER_THREAD * jobs), _FEWEST_BAND_ROWS), _MOST_BAND_ROWS)
    screen["band_rows"] = math.ceil(rows / step) * step
    # An odd number of cache lines a row spreads a column over the whole cache.
    screen["pitch"] = (math.ceil(screen["width"][0] / WIDTH) | 1) * WIDTH
    if picture is not None:
        screen["resolve_for_passes"] = resolve_for_passes.build("compiled", picture.form).address
    outputs = frame.color.reshape(-1).view(np.uint32), frame.depth, frame.ids, picture.texels if picture else None
    _refer(screen, [(tables.lights, ENCODE, *(_NOTHING if array is None else array for array in outputs))])
    return screen


def _shading_kernel(batch: Batch) -> ShadingKernel:
    if not batch.material.shader:
        return ShadingKernel(shade_blocks.build("compiled", Features.of(batch)).address, 0, _NOTHING, 0)
    from simcli.render.software.compiled.shaders import user_kernel

    return user_kernel(batch)


def _batch_table(tables: Tables, kernels: list[ShadingKernel]) -> Flat:
    batches = _extended(tables.batches, layout.BATCH)
    batches["shade_blocks"] = [kernel.address for kernel in kernels]
    batches["bindings"] = [kernel.bindings for kernel in kernels]
    solid = (batches["mode"] < BLEND).tolist()
    rows = [
        (*arrays, *clusters_of(batch.mesh, arrays[0], arrays[1], any_order=any_order), kernel.uniforms)
        for batch, arrays, any_order, kernel in zip(tables.drawn, tables.arrays, solid, kernels, strict=True)
    ]
    _refer(batches, rows)
    return batches
