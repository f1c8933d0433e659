"""The built-in functions that work on the bits of numbers."""

import operator
from collections.abc import Iterator
from functools import reduce

import numpy as np

from simcli.compiler import Lanes
from simcli.glsl.library.elementary import where
from simcli.glsl.library.operators import each
from simcli.glsl.library.overloads import Overload
from simcli.glsl.tree import Scalars

_HALF_TO_FLOAT_BIAS = (127 - 15) << 23


def _normalized(name: str, signed: bool, count: int) -> Iterator[tuple[str, Overload]]:
    bits = 32 // count
    scale, least = (1 << (bits - signed)) - 1, -1 if signed else 0

    def pack(vector: Scalars) -> Scalars:
        steps = (np.rint(np.fmin(np.fmax(x, least), 1) * scale).astype(np.int32).view(np.uint32) for x in vector)
        return (reduce(operator.or_, ((step & (1 << bits) - 1) << bits * k for k, step in enumerate(steps))),)

    def unpack(word: Scalars) -> Scalars:
        whole = word[0].view(np.int32 if signed else np.uint32)
        steps = (whole << (32 - bits * (k + 1)) >> (32 - bits) for k in range(count))
        return tuple(np.fmax(step.astype(np.float32) / scale, least) for step in steps)

    yield f"pack{name}{count}x{bits}", Overload(f"uint vec{count}", pack, 20)
    yield f"unpack{name}{count}x{bits}", Overload(f"vec{count} uint", unpack, 5)


def _to_half(x: Lanes) -> Lanes:
    """Rounds to nearest, ties to even."""
    bits, magnitude = abs(x).view(np.uint32), abs(x)
    normal = (bits - _HALF_TO_FLOAT_BIAS + 0xFFF + (bits >> 13 & 1)) >> 13
    subnormal = np.rint(magnitude * 2**24).astype(np.uint32)
    half = where(magnitude < 1 / 2**14, subnormal, where(np.isnan(x), 0x7E00, np.minimum(normal, 0x7C00)))
    return half | (x.view(np.uint32) >> 16 & 0x8000)


def _from_half(half: Lanes) -> Lanes:
    bits = half & 0x7FFF
    normal = where(bits >= 0x7C00, bits << 13 | 0x7F800000, (bits << 13) + _HALF_TO_FLOAT_BIAS).view(np.float32)
    magnitude = where(bits < 0x400, bits.astype(np.float32) * (1 / 2**24), normal)
    return where(half & 0x8000 != 0, -magnitude, magnitude)


def _bit_count(value: Lanes) -> Lanes:
    bits = value.view(np.uint32)
    bits = bits - (bits >> 1 & 0x55555555)
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333)
    return ((bits + (bits >> 4) & 0x0F0F0F0F) * 0x01010101 >> 24).view(np.int32)


def _reversed(value: Lanes) -> Lanes:
    bits = value.view(np.uint32)
    for width, mask in ((1, 0x55555555), (2, 0x33333333), (4, 0x0F0F0F0F), (8, 0x00FF00FF), (16, 0xFFFF)):
        bits = (bits >> width & mask) | (bits & mask) << width
    return bits.view(value.dtype)


def _highest_bit(value: Lanes) -> Lanes:
    bits = where(value < 0, ~value, value)
    for width in (1, 2, 4, 8, 16):
        bits = bits | bits >> width
    return _bit_count(bits) - 1


def _lowest_bit(value: Lanes) -> Lanes:
    return where(value == 0, -1, _bit_count(~value & value - 1))


def _extract(value: Lanes, offset: Lanes, bits: Lanes) -> Lanes:
    above, spare = (32 - offset - bits).astype(value.dtype), (32 - bits).astype(value.dtype)
    return where(bits == 0, 0, value << above >> spare)


def _insert(base: Lanes, value: Lanes, offset: Lanes, bits: Lanes) -> Lanes:
    mask = (~(np.int32(-1) << bits) << offset).view(base.dtype)
    return (base & ~mask) | (value << offset.view(base.dtype) & mask)


FUNCTIONS = [
    ("floatBitsToInt", Overload("I F", each(lambda x: x.view(np.int32)))),
    ("floatBitsToUint", Overload("U F", each(lambda x: x.view(np.uint32)))),
    ("intBitsToFloat", Overload("F I", each(lambda x: x.view(np.float32)))),
    ("uintBitsToFloat", Overload("F U", each(lambda x: x.view(np.float32)))),
    ("packHalf2x16", Overload("uint vec2", lambda v: (_to_half(v[0]) | _to_half(v[1]) << 16,), 50)),
    ("unpackHalf2x16", Overload("vec2 uint", lambda w: (_from_half(w[0]), _from_half(w[0] >> 16)), 12)),
    *(form for name in ("Unorm", "Snorm") for count in (2, 4) for form in _normalized(name, name == "Snorm", count)),
    *(
        (name, Overload(signature.replace("W", letter), each(function), 15, version=400))
        for letter in "IU"
        for name, signature, function in (
            ("bitCount", "I W", _bit_count),
            ("findMSB", "I W", _highest_bit),
            ("findLSB", "I W", _lowest_bit),
            ("bitfieldReverse", "W W", _reversed),
            ("bitfieldExtract", "W W int int", _extract),
            ("bitfieldInsert", "W W W int int", _insert),
        )
    ),
]
