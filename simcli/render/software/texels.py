"""Textures laid out for sampling.

All levels lie in one array. A texel is two uint32, which hold 16-bit linear red and green, then blue and alpha. Each
level has a border of one texel that does the wrapping, so two neighbours are always one load.
"""

import threading
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from simcli.base.arrays import I32, U8
from simcli.model.geometry import Image, Texture
from simcli.render import srgb
from simcli.render.mipmaps import mip_chain

_TEXELS_AT_ONCE = 1 << 15


class Texels(NamedTuple):
    words: NDArray[np.uint32]
    level_starts: I32


_laid_out: WeakKeyDictionary[Image, dict[tuple[bool, bool, bool], Texels]] = WeakKeyDictionary()
_lock = threading.Lock()


def texels_of(texture: Texture) -> Texels:
    mipped, repeat_u, repeat_v = key = (
        texture.mipmap is not None,
        texture.wrap_u == "repeat",
        texture.wrap_v == "repeat",
    )
    with _lock:
        layouts = _laid_out.setdefault(texture.image, {})
        if key not in layouts:
            layouts[key] = _lay_out(mip_chain(texture.image) if mipped else (texture.image.pixels,), repeat_u, repeat_v)
        return layouts[key]


def _lay_out(levels: tuple[U8, ...], repeat_u: bool, repeat_v: bool) -> Texels:
    starts = np.cumsum([0, *((level.shape[0] + 2) * (level.shape[1] + 2) * 2 for level in levels)])
    words = np.empty(starts[-1], "<u4")
    for level, start, end in zip(levels, starts[:-1], starts[1:], strict=True):
        height, width = level.shape[:2]
        bordered = words[start:end].view("<u2").reshape(height + 2, width + 2, 4)
        step = max(_TEXELS_AT_ONCE // width, 1)
        for top in range(0, height, step):
            bordered[1:-1, 1:-1][top : top + step] = srgb.decode(level[top : top + step])
        for lines, repeat in ((bordered, repeat_v), (bordered.swapaxes(0, 1), repeat_u)):
            lines[0], lines[-1] = (lines[-2], lines[1]) if repeat else (lines[1], lines[-2])
    return Texels(words.astype(np.uint32, copy=False), starts[:-1].astype(np.int32))
