"""Texture filtering, over the layout that `texels` describes."""

from collections.abc import Callable

import numpy as np

from simcli.render.software.rules.lanes import Group, Lanes, Record, branch, clamp, gather, mix
from simcli.render.software.rules.modes import MIRROR, OPAQUE, REPEAT
from simcli.render.srgb import WHITE


def locate(batch: Record, u: Lanes, v: Lanes, slopes: Callable[[], Group]) -> Group:
    """What `sample_at` takes. `slopes` gives du/dx, dv/dx, du/dy and dv/dy, and is called only if they matter."""

    def footprint() -> Group:
        stretch = _squared_stretch(batch, *slopes())
        return stretch > 1, _half_log2(stretch)

    return *wrapped(batch, u, v), *choose_filter(batch, footprint)


def sample_at(batch: Record, u: Lanes, v: Lanes, detail: Lanes, nearest: Lanes) -> Group:
    return filtered(batch, lambda _: (u, v), detail, nearest)


def texels_near(batch: Record, u: Lanes, v: Lanes, detail: Lanes, below: Lanes) -> Lanes:
    """Where `sample_at` will read in the finer level: the upper pair of texels, or with `below` 1 the lower."""
    level = detail.astype(np.int32)
    columns, rows = level_size(batch, level)
    column, row = ((at * size.astype(np.float32) + 0.5).astype(np.int32) for at, size in ((u, columns), (v, rows)))
    return (level_start(batch.texture_width, batch.texture_height, level) + (row + below) * (columns + 2) + column) * 2


def choose_filter(batch: Record, footprint: Callable[[], Group]) -> Group:
    """The level of detail, and whether to take the nearest texel.

    `footprint` gives whether the texture is minified, and the level from 0.
    """

    def by_footprint() -> Group:
        minified, detail = footprint()
        detail = np.fmin(detail, batch.last_level.astype(np.float32))
        detail = np.where(batch.mix_levels, detail, np.ceil(detail - 0.5))
        return detail, (minified & batch.minify_nearest) | (~minified & batch.magnify_nearest)

    def uniform() -> Group:
        return np.float32(0), batch.magnify_nearest

    scale_matters = (batch.last_level > 0) | (batch.magnify_nearest != batch.minify_nearest)
    return branch(scale_matters, by_footprint, uniform)


def filtered(batch: Record, place: Callable[[Lanes], Group], detail: Lanes, nearest: Lanes) -> Group:
    """Linear RGBA. `place` gives the wrapped u and v for a level."""
    level = detail.astype(np.int32)
    share = detail - np.floor(detail)
    finer = _sample_level(batch, level, place(level), nearest)

    def with_coarser() -> Group:
        following = np.minimum(level + 1, batch.last_level)
        coarser = _sample_level(batch, following, place(following), nearest)
        return tuple(mix(a, b, share) for a, b in zip(finer, coarser, strict=True))

    return tuple(value * (1 / WHITE) for value in branch(np.any(share > 0), with_coarser, lambda: finer))


def level_start(width: Lanes, height: Lanes, level: Lanes) -> Lanes:
    """The first texel of a level. Each has room for w × h + 3 (w + h) + 9, which covers it and its border."""
    area, sides = (width * height * 11 >> 3) + 1, (width + height) * 6
    return area - (area >> 2 * level) + sides - (sides >> level) + 12 * level


def level_size(batch: Record, level: Lanes) -> tuple[Lanes, Lanes]:
    return np.maximum(batch.texture_width >> level, 1), np.maximum(batch.texture_height >> level, 1)


def wrapped(batch: Record, u: Lanes, v: Lanes) -> Group:
    return _wrapped(u, batch.wrap_u), _wrapped(v, batch.wrap_v)


def _wrapped(value: Lanes, mode: Lanes) -> Lanes:
    def not_repeated() -> Group:
        return branch(mode == MIRROR, lambda: (abs(value - 2 * np.rint(value * 0.5)),), lambda: (value,))

    return clamp(branch(mode == REPEAT, lambda: (value - np.floor(value),), not_repeated)[0], 0, 1)


def _squared_stretch(batch: Record, du_dx: Lanes, dv_dx: Lanes, du_dy: Lanes, dv_dy: Lanes) -> Lanes:
    """Texels per sample, squared, and at least 1."""
    width, height = batch.texture_width.astype(np.float32), batch.texture_height.astype(np.float32)
    a, b, c, d = du_dx * width, dv_dx * height, du_dy * width, dv_dy * height
    return np.fmax(a * a + b * b, np.fmax(c * c + d * d, 1))


def _half_log2(value: Lanes) -> Lanes:
    """Within 0.0001 from 1 up, and exact at powers of two."""
    bits = value.view(np.int32)
    fraction = (bits & 0x7FFFFF).astype(np.float32) * (1 / 0x800000)
    bulge = fraction * (1 - fraction) * (0.43807 + fraction * (-0.23669 + fraction * 0.08031))
    return (((bits >> 23) - 127).astype(np.float32) + (fraction + bulge)) * 0.5


def _sample_level(batch: Record, level: Lanes, place: Group, nearest: Lanes) -> Group:
    columns, rows = level_size(batch, level)
    width, height = columns.astype(np.float32), rows.astype(np.float32)
    start, pitch = level_start(batch.texture_width, batch.texture_height, level), columns + 2
    x, y = place[0] * width, place[1] * height

    def address(column: Lanes, row: Lanes) -> Lanes:
        return start + row.astype(np.int32) * pitch + column.astype(np.int32)

    def texel_under() -> Group:
        return np.fmin(np.floor(x) + 1, width), np.fmin(np.floor(y) + 1, height)

    def one_texel() -> Group:
        words = gather(batch.texels, address(*texel_under()) * 2, 2)
        return _rgba(batch, lambda channel: channel_of(words, channel))

    def four_texels() -> Group:
        # Weights of 0 give exactly what `one_texel` does, so a lane's result does not depend on its neighbours.
        def some_nearest() -> Group:
            column, row = texel_under()
            return np.where(nearest, column, x + 0.5), np.where(nearest, row, y + 0.5)

        across, down = branch(np.any(nearest), some_nearest, lambda: (x + 0.5, y + 0.5))
        column, row = np.floor(across), np.floor(down)
        first = address(column, row)
        pairs = gather(batch.texels, first * 2, 4), gather(batch.texels, (first + pitch) * 2, 4)
        rightward, downward = across - column, down - row

        def bilinear(channel: int) -> Lanes:
            upper, lower = (mix(channel_of(pair, channel), channel_of(pair[2:], channel), rightward) for pair in pairs)
            return mix(upper, lower, downward)

        return _rgba(batch, bilinear)

    return branch(np.any(~nearest), four_texels, one_texel)


def _rgba(batch: Record, find: Callable[[int], Lanes]) -> Group:
    return find(0), find(1), find(2), *branch(batch.mode == OPAQUE, lambda: (np.float32(WHITE),), lambda: (find(3),))


def channel_of(words: Group, channel: int) -> Lanes:
    word = words[channel // 2]
    return (word >> 16 if channel % 2 else word & 0xFFFF).view(np.int32).astype(np.float32)
