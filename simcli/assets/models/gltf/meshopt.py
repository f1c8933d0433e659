"""Decodes a buffer view under EXT_meshopt_compression or KHR_meshopt_compression.

The library unpacks the bytes. Its filters round differently from one CPU to the next, so those are done here.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simcli.assets.models.gltf.item import Item
from simcli.base.arrays import F32, U8

EXTENSIONS = ("KHR_meshopt_compression", "EXT_meshopt_compression")
_STRIDES = {"ATTRIBUTES": range(4, 257, 4), "TRIANGLES": (2, 4), "INDICES": (2, 4)}
_BEST_RATIO = 1024
"""No stream unpacks to more than this many times its size."""


def decoded_size(compression: Item) -> int:
    return compression.integer("count") * compression.integer("byteStride")


def decode(compression: Item, data: memoryview) -> memoryview:
    import meshopt

    mode = compression.choice("mode", {name: name for name in _STRIDES})
    filters = _FILTERS if mode == "ATTRIBUTES" else {"NONE": _FILTERS["NONE"]}
    unfilter, strides = compression.choice("filter", filters, "NONE")
    count, stride = compression.integer("count"), compression.integer("byteStride")
    if stride not in (strides or _STRIDES[mode]):
        raise compression.fault("byteStride", f"{stride} does not suit this mode and filter")
    if count * stride > len(data) * _BEST_RATIO:
        raise compression.fault("count", f"{count:,} elements cannot come from {len(data):,} bytes")
    try:
        rows = meshopt.decode_gltf_buffer(bytes(data), count, stride, mode)
    except (ValueError, RuntimeError) as error:
        raise compression.fault("", f"the compressed data does not decode ({error})") from None
    return memoryview((unfilter(rows) if unfilter else rows).tobytes())


def _octahedral(rows: U8) -> NDArray[Any]:
    stored = rows.view(f"<i{rows.shape[1] // 4}").copy()
    x, y, one, _ = stored.T.astype(np.float32)
    z = one - np.abs(x) - np.abs(y)
    fold = np.where(z < 0, z, np.float32(0))
    x, y = x + np.where(x < 0, -fold, fold), y + np.where(y < 0, -fold, fold)
    size = np.sqrt(x * x + y * y + z * z)
    stored[:, :3] = _rounded(np.array([x, y, z]) * (np.float32(np.iinfo(stored.dtype).max) / np.where(size, size, 1))).T
    return stored


def _quaternion(rows: U8) -> NDArray[Any]:
    """The largest component is left out. The last number holds its place in two bits, and the scale of the others."""
    stored = rows.view("<i2")
    x, y, z = stored[:, :3].T * (np.sqrt(np.float32(0.5)) / (stored[:, 3] | 3).astype(np.float32))
    w = np.sqrt(np.maximum(1 - x * x - y * y - z * z, 0))
    result = np.empty_like(stored)
    values = _rounded(np.clip(np.array([w, x, y, z]), -1, 1) * np.float32(32767)).T
    result[np.arange(len(stored))[:, None], (stored[:, 3:] + np.arange(4)) & 3] = values
    return result


def _exponential(rows: U8) -> NDArray[Any]:
    stored = rows.view("<i4")
    return np.ldexp((stored << 8 >> 8).astype("<f4"), stored >> 24)


def _color(rows: U8) -> NDArray[Any]:
    """YCoCg. The highest set bit of alpha marks the number of bits in use."""
    width = rows.shape[1] // 4
    luma, _, _, alpha = rows.view(f"<u{width}").T.astype(np.int32)
    _, orange, green, _ = rows.view(f"<i{width}").T.astype(np.int32)
    top = (1 << np.maximum(np.frexp(alpha.astype(np.float32))[1], 1)) - 1
    channels = np.array([luma + orange - green, luma + green, luma - orange - green, (alpha << 1 & top) | (alpha & 1)])
    white = 256 * 256 - 1 if width == 2 else 255
    scaled = channels.astype(np.float32) * (np.float32(white) / top.astype(np.float32))
    return _rounded(np.clip(scaled, 0, white)).T.astype(f"<u{width}", order="C")


def _rounded(values: F32) -> NDArray[np.int32]:
    return (values + np.copysign(np.float32(0.5), values)).astype(np.int32)


_FILTERS: dict[str, tuple[Callable[[U8], NDArray[Any]] | None, tuple[int, ...]]] = {
    "NONE": (None, ()),
    "OCTAHEDRAL": (_octahedral, (4, 8)),
    "QUATERNION": (_quaternion, (8,)),
    "EXPONENTIAL": (_exponential, ()),
    "COLOR": (_color, (4, 8)),
}
