"""Writes animated GIFs one frame at a time. Each frame has its own palette, and holds only the pixels that changed."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

from simcli.base.arrays import F64, I64, U8, Bools
from simcli.base.errors import warn

_SHORTEST_DELAY = 2
"""In hundredths of a second. Browsers play a shorter delay as 10."""
_UNCHANGED = 255
_LOOP_FOREVER = b"!\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"


def write_gif(file: BinaryIO, frames: Iterator[U8], fps: float) -> None:
    """Alpha is dropped."""
    if fps * _SHORTEST_DELAY > 100:
        warn(f"a GIF plays at most 50 frames a second, not {fps:g}; APNG and WebP play up to 90")
    period = min(max(100 / fps, _SHORTEST_DELAY), 0xFFFE)
    shown = None
    for index, given in enumerate(frames):
        frame = np.array(given, order="C")
        if shown is None:
            file.write(b"GIF89a" + struct.pack("<HHBBB", frame.shape[1], frame.shape[0], 0x70, 0, 0) + _LOOP_FOREVER)
        changed = np.ones(frame.shape[:2], bool) if shown is None else (frame != shown).view(np.uint32)[..., 0] != 0
        # Rounding each frame's end, not its length, keeps the whole in time.
        file.write(_patch(frame, changed, round((index + 1) * period) - round(index * period)))
        shown = frame
    file.write(b";")


def _patch(frame: U8, changed: Bools, delay: int) -> bytes:
    changed[0, 0] |= not changed.any()
    rows, columns = (np.flatnonzero(changed.any(axis=axis)) for axis in (1, 0))
    box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    indices = np.full(changed[box].shape, _UNCHANGED, np.uint8)
    indices[changed[box]], palette = _quantize(frame.view("<u4")[..., 0][changed] & 0xFFFFFF)
    # Keep the previous frame, and let it show through one index.
    control = b"!\xf9\x04" + struct.pack("<BHBB", 4 | (not changed.all()), delay, _UNCHANGED, 0)
    place = b"," + struct.pack("<4HB", columns[0], rows[0], *indices.shape[::-1], 0x87)
    compressed = b"".join(GifImagePlugin.getdata(Image.fromarray(indices)))[len(place) :]
    return control + place + palette.tobytes().ljust(3 * 256, b"\0") + compressed


def _quantize(words: NDArray[np.uint32]) -> tuple[U8, U8]:
    """An index for each pixel, and at most 255 colours. Keeps on halving the group of colours with the most error."""
    distinct, color_of_pixel, counts = np.unique(words, return_inverse=True, return_counts=True)
    colors = distinct.astype("<u4").view(np.uint8).reshape(-1, 4)[:, :3].T.astype(float)
    # The root keeps small, bright things from losing their colours to large, dull ones.
    weights = np.sqrt(counts)

    def describe(members: I64) -> tuple[float, Bools, F64]:
        own, weight = colors.take(members, axis=1), weights[members]
        mean = (own * weight).sum(axis=1) / weight.sum()
        errors = (np.square(own - mean[:, None]) * weight).sum(axis=1) * (len(members) > 1)
        return errors.sum(), own[errors.argmax()] > mean[errors.argmax()], mean

    groups = [np.arange(len(distinct))]
    described = [describe(groups[0])]
    while len(groups) < min(_UNCHANGED, len(distinct)):
        worst = max(range(len(groups)), key=lambda index: described[index][0])
        members, (_, upper, _) = groups.pop(worst), described.pop(worst)
        for half in (members[upper], members[~upper]):
            groups.append(half)
            described.append(describe(half))
    index_of_color = np.empty(len(distinct), np.uint8)
    for index, members in enumerate(groups):
        index_of_color[members] = index
    return index_of_color[color_of_pixel], np.rint([mean for _, _, mean in described]).astype(np.uint8)
