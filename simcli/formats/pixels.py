"""Converts pixels between depths and sets of channels, and masks regions of them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simcli.base.arrays import U8, U16, Bools
from simcli.base.errors import InputError

Pixels = NDArray[Any]
"""uint8 or uint16, shaped (height, width, channels): grey, grey and alpha, RGB, or RGBA."""


def as_rgba(image: ArrayLike, name: str = "image") -> Pixels:
    """Grey, grey and alpha, RGB or RGBA, of uint8, uint16, bool or floats from 0 to 1, as uint8 or uint16 RGBA."""
    if getattr(image, "mode", None) in ("P", "PA", "CMYK", "YCbCr", "HSV"):  # a Pillow image whose array is no colour
        image = image.convert("RGBA")  # type: ignore[union-attr]
    pixels = np.asarray(image)
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.ndim != 3 or pixels.shape[2] > 4 or not pixels.size:
        remedy = "Pass an array shaped (height, width) or (height, width, 1 to 4)."
        raise InputError(f"an array shaped {np.shape(image)} is not an image", place=name, remedy=remedy)
    if pixels.dtype.kind == "f":
        # Half a level of leeway, for sums that should come to 0 or 1.
        if not (pixels.min() >= -1 / 510 and pixels.max() <= 1 + 1 / 510):
            problem = f"its values run from {pixels.min():g} to {pixels.max():g}, outside 0 to 1"
            raise InputError(problem, place=name, remedy="Scale or clip them, or convert to uint8 or uint16.")
        pixels = np.rint(pixels.astype(np.float64).clip(0, 1) * 65535).astype(np.uint16)
    elif pixels.dtype.kind == "b":
        pixels = pixels * np.uint8(255)
    elif pixels.dtype.str[1:] not in ("u1", "u2"):
        raise InputError(f"{pixels.dtype} has no known range", place=name, remedy="Convert it to uint8 or uint16.")
    return to_rgba(pixels.astype(pixels.dtype.newbyteorder("="), copy=False))


def region_mask(regions: Iterable[tuple[int, int, int, int]], height: int, width: int) -> Bools:
    """True inside the regions, each of which is left, top, width and height."""
    mask = np.zeros((height, width), np.bool_)
    for left, top, across, down in regions:
        mask[top : top + down, left : left + across] = True
    return mask


def to_16_bits(pixels: Pixels) -> U16:
    return pixels * np.uint16(257) if pixels.dtype == np.uint8 else pixels


def to_8_bits(pixels: Pixels) -> U8:
    return pixels if pixels.dtype == np.uint8 else ((pixels + np.uint32(128)) // np.uint32(257)).astype(np.uint8)


def to_rgba(pixels: Pixels) -> Pixels:
    """Spreads grey over three channels, and adds opaque alpha where there is none. The result is writable."""
    channels = pixels.shape[2]
    if channels == 4:
        return np.require(pixels, requirements=("C", "W"))
    if channels == 3 and pixels.dtype == np.uint8:
        return _spread_rgb(np.ascontiguousarray(pixels).reshape(-1)).reshape(*pixels.shape[:2], 4)
    rgba = np.empty((*pixels.shape[:2], 4), pixels.dtype)
    for channel in range(3):
        rgba[..., channel] = pixels[..., channel if channels == 3 else 0]
    rgba[..., 3] = pixels[..., 1] if channels == 2 else np.iinfo(pixels.dtype).max
    return rgba


def without_opaque_alpha(pixels: Pixels) -> Pixels:
    height, width, channels = pixels.shape
    if channels == 4 and pixels.dtype == np.uint8:
        words = np.ascontiguousarray(pixels).reshape(-1).view("<u4")
        return _pack_rgb(words).reshape(height, width, 3) if words.min() >= 0xFF000000 else pixels
    if channels in (2, 4) and pixels[..., -1].min() == np.iinfo(pixels.dtype).max:
        return pixels[..., :-1]
    return pixels


def _pack_rgb(words: NDArray[np.uint32]) -> U8:
    """Stores each RGBA word three bytes after the last, over its alpha: far quicker than copying three bytes."""
    packed = np.empty(3 * len(words) + 1, np.uint8)
    np.ndarray(len(words), "<u4", packed, strides=(3,))[:] = words
    return packed[:-1]


def _spread_rgb(rgb: U8) -> U8:
    """The reverse: reads a word every three bytes, and sets its fourth."""
    words = np.empty(len(rgb) // 3, "<u4")
    words[:-1] = np.ndarray(len(words) - 1, "<u4", rgb, strides=(3,))
    words.view(np.uint8)[-4:-1] = rgb[-3:]
    words |= 0xFF000000
    return words.view(np.uint8)
