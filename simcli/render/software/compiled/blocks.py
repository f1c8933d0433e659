"""A band's planes, reached a block of samples at a time; and their way from clearing to the frame."""

from typing import Any

import numpy as np

from simcli.render.software.compiled.memory import BLOCK_COLUMNS
from simcli.render.software.compiled.tracing import traced
from simcli.render.software.compiled.values import LANE
from simcli.render.software.rules import shading
from simcli.render.software.rules.coverage import NOTHING
from simcli.render.software.rules.lanes import Group, Lanes, Record, branch, fold, gather

ROW, COLUMN = np.divmod(LANE, BLOCK_COLUMNS)
"""Where each lane lies in its block."""


class Block:
    def __init__(self, screen: Record, band: Record, column: Lanes, row: Lanes) -> None:
        self._pitch = screen.pitch.astype(np.int64)
        self._start = (row - band.top) * self._pitch + column

    def __getitem__(self, plane: Any) -> Lanes:
        return plane.load_block(self._start, self._pitch)

    def __setitem__(self, plane: Any, value: Lanes) -> None:
        plane.store_block(self._start, self._pitch, value)


def list_block(band: Record, entry: Lanes, column: Lanes, row: Lanes, lanes: Lanes) -> None:
    for field, value in enumerate((column, row, lanes)):
        band.listed[entry * 4 + field] = value


@traced
def clear(screen: Record, band: Record) -> None:
    def fill(plane: Any, value: Lanes) -> Group:
        vectors = screen.band_rows * screen.pitch >> (len(LANE).bit_length() - 1)
        return fold(vectors, lambda index, _: plane.store(index.astype(np.int64) * len(LANE), value) or (), ())

    fill(band.nearness, -np.inf)
    fill(band.serials, NOTHING)
    for plane, value in zip((band.red, band.green, band.blue), screen.background, strict=True):
        fill(plane, value)
    branch(screen.frame_ids.size > 0, lambda: fill(band.ids, 0))


@traced
def resolve(screen: Record, band: Record, first_row: Lanes, column: Lanes, pixel: Lanes, count: Lanes) -> None:
    """Writes up to a vector of pixels of the frame from `pixel` on, which lies in `column`."""
    n, pitch = screen.antialias, screen.pitch
    start = (first_row - band.top) * screen.pitch + column * n
    starts = start.astype(np.int32) + np.minimum(LANE, count.astype(np.int32) - 1) * n
    planes = band.red, band.green, band.blue

    def averaged() -> Group:
        def add_row(down: Lanes, totals: Group) -> Group:
            def add(across: Lanes, totals: Group) -> Group:
                at = starts + (down * pitch + across)
                return tuple(total + gather(plane, at, 1)[0] for total, plane in zip(totals, planes, strict=True))

            return fold(n, add, totals)

        return tuple(total / (n * n).astype(np.float32) for total in fold(n, add_row, (np.float32(0),) * 3))

    def encoded(linear: Group) -> Group:
        red, green, blue = (shading.encode(screen.encoding, value).astype(np.uint32) for value in linear)
        return (red | green << 8 | blue << 16 | 0xFF000000,)

    def middle(plane: Any) -> Lanes:
        return branch(n == 1, lambda: (plane.load(start),), lambda: gather(plane, starts + (n >> 1) * (pitch + 1), 1))[
            0
        ]

    color = branch(n == 1, lambda: tuple(plane.load(start) for plane in planes), averaged)
    first = tuple(value.lane(0) for value in color)
    varied = np.any((color[0] != first[0]) | (color[1] != first[1]) | (color[2] != first[2]))
    (pixels,) = branch(varied, lambda: encoded(color), lambda: encoded(first))
    screen.frame_color.store_first(pixel, pixels, count)
    depth, ids = screen.frame_depth, screen.frame_ids
    branch(depth.size > 0, lambda: depth.store_first(pixel, shading.depth_of(screen, middle(band.nearness)), count))
    branch(ids.size > 0, lambda: ids.store_first(pixel, middle(band.ids), count))
