"""Tables between 8-bit sRGB and 16-bit linear light. Every 8-bit value survives the round trip."""

import numpy as np

from simcli.base.arrays import U8, U16
from simcli.maths import srgb_to_linear

WHITE = 65535

DECODE: U16 = np.rint(srgb_to_linear(np.arange(256) / 255) * WHITE).astype(np.uint16)

_STEPS = np.ceil(srgb_to_linear((np.arange(255) + 0.5) / 255) * WHITE).astype(np.int64)
ENCODE: U8 = np.repeat(np.arange(256, dtype=np.uint8), np.diff(_STEPS, prepend=0, append=WHITE + 1))


def decode(pixels: U8, *, linear: bool = False) -> U16:
    """RGBA pixels in linear light. Alpha, and all of a `linear` image, is only widened."""
    if linear:
        return pixels * np.uint16(257)
    light = DECODE.take(pixels)
    light[..., 3] = pixels[..., 3] * np.uint16(257)
    return light


def encode(light: U16, *, linear: bool = False) -> U8:
    if linear:
        return _narrowed(light)
    pixels = ENCODE.take(light)
    pixels[..., 3] = _narrowed(light[..., 3])
    return pixels


def _narrowed(values: U16) -> U8:
    return ((values + np.uint32(128)) // 257).astype(np.uint8)
