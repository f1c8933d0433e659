"""PNG's five row filters, both ways. A line is a filter's number followed by the filtered bytes of one row."""

import zlib

import numpy as np

from simcli.base.arrays import U8

NONE, SUB, UP, AVERAGE, PAETH = range(5)


def filterings(rows: U8, step: int) -> list[U8]:
    """The lines under each filter, and under the one that suits each row best. `step` is the bytes in a pixel."""
    padded = np.pad(rows, ((1, 0), (step, 0)))
    left, above, corner = padded[1:, :-step], padded[:-1, step:], padded[:-1, :-step]
    lines = np.empty((5, len(rows), rows.shape[1] + 1), np.uint8)
    for kind in range(5):
        lines[kind, :, 0] = kind
        lines[kind, :, 1:] = rows - predict(kind, left, above, corner)
    best = np.minimum(lines, -lines).sum(axis=2, dtype=np.int64).argmin(axis=0)
    return [*lines, lines[best, np.arange(len(rows))]]


def predict(kind: int, left: U8, above: U8, corner: U8) -> U8:
    if kind == NONE:
        return np.zeros_like(left)
    if kind in (SUB, UP):
        return left if kind == SUB else above
    if kind == AVERAGE:
        return (left & above) + ((left ^ above) >> 1)
    across, down = left.astype(np.int16) - corner, above.astype(np.int16) - corner
    to_left, to_above, to_corner = np.abs(down), np.abs(across), np.abs(across + down)
    return np.where(
        (to_left <= to_above) & (to_left <= to_corner), left, np.where(to_above <= to_corner, above, corner)
    )


def same_rows(first: U8, second: U8, step: int) -> bool:
    return np.array_equal(first, second) or np.array_equal(unfilter(first, step), unfilter(second, step))


def unfilter(lines: U8, step: int) -> U8:
    """The rows that the lines stand for."""
    kinds = lines[:, 0].tolist()
    if max(kinds) > UP:
        return _unfilter_in_pillow(lines, step)
    rows = lines[:, 1:].copy()
    above = np.zeros_like(rows[0])
    for row, kind in zip(rows, kinds, strict=True):
        if kind == UP:
            row += above
        elif kind == SUB:
            pixels = row.reshape(-1, step)
            np.cumsum(pixels, axis=0, dtype=np.uint8, out=pixels)
        above = row
    return rows


def _unfilter_in_pillow(lines: U8, step: int) -> U8:
    """Average and Paeth need each pixel before the next, so Pillow's C loop does them, on plain bytes."""
    from PIL import Image

    height, length = lines.shape[0], lines.shape[1] - 1
    if step > 4:
        # Filters never mix a pixel's bytes, so the high and the low bytes of 16-bit colour are two 8-bit images.
        rows = np.empty((height, length), np.uint8)
        for half in (0, 1):
            rows[:, half::2] = _unfilter_in_pillow(np.hstack((lines[:, :1], lines[:, 1 + half :: 2])), step // 2)
        return rows
    mode = ("L", "LA", "RGB", "RGBA")[step - 1]
    stored = zlib.compress(np.ascontiguousarray(lines).data, 0)
    image = Image.frombytes(mode, (length // step, height), stored, "zip", mode)
    return np.frombuffer(image.tobytes(), np.uint8).reshape(height, length)
