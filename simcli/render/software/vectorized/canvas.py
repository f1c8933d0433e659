"""Some rows of samples, and the passes that fill them."""

import threading
from typing import Any

import numpy as np

from simcli.base.arrays import F32, I32, I64
from simcli.model.drawlist import Frame
from simcli.render.software.rules import shading, surfaces
from simcli.render.software.rules.coverage import NOTHING, sortable
from simcli.render.software.rules.lanes import Group, Lanes, Record, pick
from simcli.render.software.rules.modes import ADD, MASK
from simcli.render.software.shaded.pictures import RenderTarget
from simcli.render.software.vectorized.fragments import Fragments, fragments_of
from simcli.render.software.vectorized.triangles import Chunk, triangles_of
from simcli.render.srgb import ENCODE


class Canvas:
    def __init__(self, screen: Record, batches: list[Record], rows: range, *, ids: bool) -> None:
        self._screen, self._batches, self._rows = screen, batches, rows
        self._firsts = np.array([*(batch.first for batch in batches), NOTHING], np.int32)
        size = len(rows) * int(screen.width)
        self._keys = np.full(size, _keys(np.array([-np.inf], np.float32), np.array([NOTHING], np.int32))[0])
        self._keys_lock = threading.Lock()
        self._color = np.empty((3 + screen.keeps_alpha, size), np.float32)
        self._ids = np.zeros(size, np.int32) if ids else None

    def draw_solid(self, chunk: Chunk) -> None:
        """Notes which triangle shows at each sample. Chunks may come in any order, and from several threads."""
        for fragments in fragments_of(self._screen, chunk.batch, triangles_of(self._screen, chunk), self._rows):
            samples, keys = fragments.samples, _keys(fragments.reversed_z, fragments.primitive_ids)
            if chunk.batch.mode == MASK:
                ahead = np.flatnonzero(keys > pick(self._keys, samples))
                kept = ahead[shading.is_kept(chunk.batch, self._shaded(chunk.batch, fragments.only(ahead))[3])]
                samples, keys = samples[kept], keys[kept]
            with self._keys_lock:
                np.maximum.at(self._keys, samples, keys)

    def shade(self, part: slice) -> None:
        """Colours samples from the solid triangles that show there, each once."""
        keys = self._keys[part]
        primitive_ids = NOTHING - keys.astype(np.int32)
        self._color[:3, part], self._color[3:, part] = self._screen.background[:, None], 1
        run_primitives = primitive_ids[_run_starts(primitive_ids)]
        for index in np.flatnonzero(np.bincount(np.searchsorted(self._firsts, run_primitives, "right") - 1)):
            if index == len(self._batches):
                continue
            batch = self._batches[index]
            own = np.flatnonzero((primitive_ids >= batch.first) & (primitive_ids < self._firsts[index + 1]))
            samples = own + part.start
            whole = len(own) == len(keys)
            fragments = Fragments(
                samples,
                _reversed_z(keys if whole else pick(keys, own)),
                primitive_ids if whole else pick(primitive_ids, own),
            )
            where = part if whole else samples
            for channel, values in zip(self._color, self._shaded(batch, fragments), strict=False):
                channel[where] = values
            if self._ids is not None:
                self._ids[where] = batch.object_id

    def draw_blended(self, chunk: Chunk) -> None:
        batch = chunk.batch
        for fragments in fragments_of(self._screen, batch, triangles_of(self._screen, chunk), self._rows):
            if batch.depth_test:
                solid = _reversed_z(pick(self._keys, fragments.samples))
                fragments = fragments.only(np.flatnonzero(fragments.reversed_z >= solid))
            rgba = self._shaded(batch, fragments)
            kept = np.flatnonzero(shading.is_kept(batch, rgba[3]))
            samples, alpha = pick(fragments.samples, kept), pick(rgba[3], kept)
            color = [pick(values, kept) for values in rgba[: len(self._color)]]
            if batch.mode == ADD:
                # Nothing added is negative, so clamping once gives what clamping after each would.
                for channel, values in zip(self._color, color, strict=True):
                    np.add.at(channel, samples, values * alpha)
                    channel[samples] = np.minimum(pick(channel, samples), self._screen.ceiling)
            else:
                for layer in _layers(samples):
                    at, share = pick(samples, layer), pick(alpha, layer)
                    for channel, values in zip(self._color, color, strict=True):
                        channel[at] = shading.blended(pick(values, layer), share, pick(channel, at))
            if self._ids is not None and batch.object_id:
                self._ids[samples] = batch.object_id

    def resolve(self, part: slice, frame: Frame, picture: RenderTarget | None) -> None:
        """Writes some whole rows of pixels. Their colours go to the picture, if there is one."""
        n, width = int(self._screen.antialias), int(self._screen.width)
        rows = slice((self._rows.start + part.start // width) // n, (self._rows.start + part.stop // width) // n)

        def sample(values: Any, down: int, across: int) -> Any:
            return values[part].reshape(-1, width)[down::n, across::n]

        def mean(channel: F32) -> F32:
            total = sample(channel, 0, 0)
            for offset in range(1, n * n):
                total = total + sample(channel, *divmod(offset, n))
            return total / np.float32(n * n)

        if picture is not None:
            picture.put(rows, (*map(mean, self._color), np.float32(1))[:4])
        elif frame.color.size:
            for index, channel in enumerate(self._color):
                frame.color[rows, :, index] = shading.encode(ENCODE, mean(channel))
            frame.color[rows, :, 3] = 255
        if frame.depth is not None:
            frame.depth[rows] = shading.depth_of(self._screen, _reversed_z(sample(self._keys, n // 2, n // 2)))
        if frame.ids is not None:
            frame.ids[rows] = sample(self._ids, n // 2, n // 2)

    def _shaded(self, batch: Record, fragments: Fragments) -> Group:
        samples, reversed_z, primitive_ids = fragments
        if not len(samples):
            return (np.empty(0, np.float32),) * 4
        width = self._screen.width
        samples = samples.astype(np.int32)
        row = samples // width
        column, row = samples - row * width, row + self._rows.start
        if batch.drawn.material.shader:
            from simcli.render.software.vectorized.shaders import shaded

            return shaded(self._screen, batch, primitive_ids, column, row)
        surface = _Surfaces(self._screen, batch, primitive_ids)
        place = column.astype(np.float32), row.astype(np.float32), reversed_z
        rgba = shading.shade(self._screen, batch, shading.interpolate(self._screen, batch, surface, *place))
        return tuple(np.broadcast_to(values, samples.shape) for values in rgba)


class _Surfaces:
    """Describes each triangle once, and spreads an entry over the fragments when shading asks for it."""

    _LONG_RUN = 8

    def __init__(self, screen: Record, batch: Record, primitive_ids: I32) -> None:
        starts = _run_starts(primitive_ids)
        distinct, self._owners = np.unique(pick(primitive_ids, starts), return_inverse=True)
        self._lengths = np.diff(starts, append=len(primitive_ids))
        self._by_run = len(starts) * self._LONG_RUN < len(primitive_ids)
        if not self._by_run:
            self._owners = self._owners.repeat(self._lengths)
        self._entries: dict[int, Lanes] = {}
        self._spread: dict[int, Lanes] = {}
        surfaces.describe(screen, batch, distinct, self._entries)

    def __getitem__(self, index: int) -> Lanes:
        if index not in self._spread:
            values = self._entries[index]
            if np.ndim(values):
                values = pick(values, self._owners)
                values = values.repeat(self._lengths) if self._by_run else values
            self._spread[index] = values
        return self._spread[index]


def _run_starts(values: I32 | I64) -> I64:
    changes = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=changes[1:])
    return np.flatnonzero(changes)


def _keys(reversed_z: F32, primitive_ids: I32) -> I64:
    """Larger for the nearer fragment and, at equal depth, for the earlier. Adding 0 turns −0 into 0."""
    return (sortable((reversed_z + 0).view(np.int32)).astype(np.int64) << 32) | (NOTHING - primitive_ids)


def _reversed_z(keys: I64) -> F32:
    return sortable((keys >> 32).astype(np.int32)).view(np.float32)


def _layers(samples: I64) -> list[I64]:
    """Splits fragments into the first at each sample, the second, and so on."""
    by_sample = np.argsort(samples, kind="stable")
    starts = _run_starts(pick(samples, by_sample))
    depth = np.arange(len(samples)) - starts.repeat(np.diff(starts, append=len(samples)))
    return np.split(by_sample.take(np.argsort(depth, kind="stable")), np.cumsum(np.bincount(depth))[:-1])
