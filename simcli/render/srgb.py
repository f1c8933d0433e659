"""Tables between 8-bit sRGB and 16-bit linear light. Every 8-bit value survives the round trip."""

import numpy as np

from simcli.base.arrays import U8, U16
from simcli.maths import srgb_to_linear

WHITE = 65535

DECODE: U16 = np.rint(srgb_to_linear(np.arange(256) / 255) * WHITE).astype(np.uint16)

_STEPS = np.ceil(srgb_to_linear((np.arange(255) + 0.5) / 255) * WHITE).astype(np.int64)
ENCODE: U8 = np.repeat(np.arange(256, dtype=np.uint8), np.diff(_STEPS, prepend=0, append=WHITE + 1))


def decode(pixels: U8) -> U16:
    """RGBA pixels in linear light. Alpha is linear already, and is only widened."""
    linear = DECODE.take(pixels)
    linear[..., 3] = pixels[..., 3] * np.uint16(257)
    return linear


def encode(linear: U16) -> U8:
    pixels = ENCODE.take(linear)
    pixels[..., 3] = (linear[..., 3] + np.uint32(128)) // 257
    return pixels
