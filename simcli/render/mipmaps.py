"""Mip levels, the same for every back end."""

import numpy as np

from simcli.base.arrays import F32, U8, U16
from simcli.model.geometry import Image
from simcli.render import srgb

_TEXELS_AT_ONCE = 1 << 15


def mip_chain(image: Image) -> tuple[U8, ...]:
    """Level 0, then each level at half the size (rounding down, to at least 1), ending at 1 × 1."""
    levels = [image.pixels]
    # Each level comes from the 16-bit form of the one before, so that 8-bit rounding does not pile up.
    finer: U8 | U16 = image.pixels
    while finer.shape[:2] != (1, 1):
        finer, encoded = _next_level(finer, image.linear)
        levels.append(encoded)
    return tuple(levels)


def _next_level(finer: U8 | U16, is_linear: bool) -> tuple[U16, U8]:
    height, width = finer.shape[:2]
    linear = np.empty((max(height // 2, 1), max(width // 2, 1), 4), np.uint16)
    encoded = np.empty(linear.shape, np.uint8)
    step = max(_TEXELS_AT_ONCE // width, 1)
    for top in range(0, len(linear), step):
        rows = finer[2 * top : 2 * (top + step) + height % 2]
        light = srgb.decode(rows.view(np.uint8), linear=is_linear) if rows.dtype == np.uint8 else rows
        low = _halved(light.astype(np.float32), height, top)
        narrow = _halved(low.swapaxes(0, 1), width, 0).swapaxes(0, 1)
        linear[top : top + step] = np.rint(narrow)
        encoded[top : top + step] = srgb.encode(linear[top : top + step], linear=is_linear)
    return linear, encoded


def _halved(lines: F32, size: int, first: int) -> F32:
    """Averages by area along axis 0. `lines` are part of `size` in all, and give the results from `first` on."""
    if size == 1:
        return lines
    if size % 2 == 0:
        return (lines[0::2] + lines[1::2]) * np.float32(0.5)
    half = np.float32(size // 2)
    index = np.arange(first, first + len(lines) // 2).astype(np.float32)[:, None, None]
    return (lines[0:-1:2] * (half - index) + lines[1::2] * half + lines[2::2] * (index + 1)) / np.float32(size)
