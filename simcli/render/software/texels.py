"""Textures laid out for sampling.

All levels lie in one array. A texel is two uint32, which hold 16-bit linear red and green, then blue and alpha. Each
level has a border of one texel that does the wrapping, so two neighbours are always one load.
"""

import threading
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from simcli.base.arrays import U8
from simcli.model.geometry import Image, Texture
from simcli.render import srgb
from simcli.render.mipmaps import mip_chain
from simcli.render.software.rules.sampling import level_start

_TEXELS_AT_ONCE = 1 << 15


Texels = NDArray[np.uint32]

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
            levels = mip_chain(texture.image) if mipped else (texture.image.pixels,)
            layouts[key] = _lay_out(levels, texture.image.linear, repeat_u, repeat_v)
        return layouts[key]


def _lay_out(levels: tuple[U8, ...], linear: bool, repeat_u: bool, repeat_v: bool) -> Texels:
    full_height, full_width = levels[0].shape[:2]
    texels = np.zeros((level_start(full_width, full_height, len(levels)), 4), "<u2")
    for index, level in enumerate(levels):
        height, width = level.shape[:2]
        start = level_start(full_width, full_height, index)
        bordered = texels[start : start + (height + 2) * (width + 2)].reshape(height + 2, width + 2, 4)
        step = max(_TEXELS_AT_ONCE // width, 1)
        for top in range(0, height, step):
            bordered[1:-1, 1:-1][top : top + step] = srgb.decode(level[top : top + step], linear=linear)
        for lines, repeat in ((bordered, repeat_v), (bordered.swapaxes(0, 1), repeat_u)):
            lines[0], lines[-1] = (lines[-2], lines[1]) if repeat else (lines[1], lines[-2])
    return texels.view("<u4").astype(np.uint32, copy=False).reshape(-1)
