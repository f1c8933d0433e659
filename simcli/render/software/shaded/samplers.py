"""What a shader's `sampler2D` reads: a texture, filtered as the built-in material's is, or an earlier picture."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from simcli.compiler import Lanes, subroutine, unchecked
from simcli.glsl import Sampler
from simcli.model.geometry import Filter, Texture, Wrap
from simcli.render.software.rules import sampling
from simcli.render.software.rules.lanes import Group, Record, clamp, mix
from simcli.render.software.rules.modes import MASK, WRAPS
from simcli.render.software.shaded.pictures import WORDS, Format, first_word
from simcli.render.srgb import WHITE

Offset = tuple[int, int] | None


class Filtering(NamedTuple):
    """The part of a texture that code is specialised by."""

    magnify: Filter
    minify: Filter
    mipmap: Filter | None
    wrap_u: Wrap
    wrap_v: Wrap

    @classmethod
    def of(cls, texture: Texture) -> "Filtering":
        return cls(texture.magnify, texture.minify, texture.mipmap, texture.wrap_u, texture.wrap_v)


def sampler_of(kind: Filtering | Format, bound: Record) -> Sampler:
    return _Texture(kind, bound) if isinstance(kind, Filtering) else _Picture(kind, bound)


class _Texture:
    def __init__(self, kind: Filtering, bound: Record) -> None:
        self._needs_level = kind.mipmap is not None or kind.magnify != kind.minify
        self._texture = SimpleNamespace(
            texels=bound.texels,
            texture_width=bound.width,
            texture_height=bound.height,
            last_level=bound.last_level if kind.mipmap else np.int32(0),
            wrap_u=np.int32(WRAPS[kind.wrap_u]),
            wrap_v=np.int32(WRAPS[kind.wrap_v]),
            magnify_nearest=np.bool_(kind.magnify == "nearest"),
            minify_nearest=np.bool_(kind.minify == "nearest"),
            mix_levels=np.bool_(kind.mipmap == "linear"),
            mode=np.int32(MASK),  # Any that needs alpha.
        )
        # Mip-mapping is too much code to repeat for each call.
        self._filter = subroutine(self._filtered) if kind.mipmap else self._filtered

    def levels(self) -> Lanes:
        return self._texture.last_level + 1

    @unchecked()
    def size(self, level: Lanes) -> tuple[Lanes, Lanes]:
        return sampling.level_size(self._texture, level)

    @unchecked()
    def fetch(self, x: Lanes, y: Lanes, level: Lanes) -> Group:
        texture = self._texture
        start = sampling.level_start(texture.texture_width, texture.texture_height, level) * 2
        return _rgba("unorm", texture.texels.gather(start + first_word("unorm", self.size(level)[0], x, y), 2))

    def sample(self, u: Lanes, v: Lanes, lod: Callable[[], Lanes], offset: Offset) -> Group:
        return self._filter(u, v, lod() if self._needs_level else np.float32(0), offset)

    @unchecked()
    def _filtered(self, u: Lanes, v: Lanes, lod: Lanes, offset: Offset) -> Group:
        def place(level: Lanes) -> Group:
            return sampling.wrapped(self._texture, *_shifted(u, v, offset, self.size(level)))

        chosen = sampling.choose_filter(self._texture, lambda: (lod > 0, np.fmax(lod, 0)))
        return sampling.filtered(self._texture, place, *chosen)


class _Picture:
    """Bilinear and clamped, with one level. Depth is not filtered."""

    def __init__(self, form: Format, bound: Record) -> None:
        self._form, self._texels, self._size = form, bound.texels, (bound.width, bound.height)

    def levels(self) -> Lanes:
        return np.int32(1)

    def size(self, level: Lanes) -> tuple[Lanes, Lanes]:
        return self._size

    @unchecked()
    def fetch(self, x: Lanes, y: Lanes, level: Lanes) -> Group:
        form = self._form
        return _rgba(form, self._texels.gather(first_word(form, self._size[0], x, y), WORDS[form]))

    @unchecked()
    def sample(self, u: Lanes, v: Lanes, lod: Callable[[], Lanes], offset: Offset) -> Group:
        form, (width, height), words = self._form, self._size, WORDS[self._form]
        u, v = _shifted(u, v, offset, self._size)
        x, y = clamp(u, 0, 1) * width.astype(np.float32), clamp(v, 0, 1) * height.astype(np.float32)
        if form == "depth":
            return self.fetch(x.astype(np.int32), y.astype(np.int32), 0)
        x, y = x - 0.5, y - 0.5
        column, row = np.floor(x), np.floor(y)
        first = first_word(form, width, column.astype(np.int32), row.astype(np.int32))
        pairs = (self._texels.gather(start, 2 * words) for start in (first, first + (width + 2) * words))
        upper, lower = (
            [mix(a, b, x - column) for a, b in zip(_channels(form, pair), _channels(form, pair[words:]), strict=True)]
            for pair in pairs
        )
        return _scaled(form, tuple(mix(a, b, y - row) for a, b in zip(upper, lower, strict=True)))


def _shifted(u: Lanes, v: Lanes, offset: Offset, size: tuple[Lanes, Lanes]) -> Group:
    if offset is None:
        return u, v
    return tuple(at + texels / side.astype(np.float32) for at, texels, side in zip((u, v), offset, size, strict=True))


def _rgba(form: Format, words: Group) -> Group:
    return _scaled(form, _channels(form, words))


def _channels(form: Format, words: Group) -> Group:
    if form == "unorm":
        return tuple(sampling.channel_of(words, channel) for channel in range(4))
    floats = tuple(word.view(np.float32) for word in words[: WORDS[form]])
    return floats if form == "hdr" else (*floats, *map(np.float32, (0, 0, 1)))


def _scaled(form: Format, channels: Group) -> Group:
    return tuple(value * (1 / WHITE) for value in channels) if form == "unorm" else channels
