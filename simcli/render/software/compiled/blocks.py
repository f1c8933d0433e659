"""A band's planes, a block of samples at a time: clearing them, and resolving them into pixels."""

from collections.abc import Iterator

import numpy as np

from simcli.compiler import LANE, WIDTH, Array, Else, If, Lanes, Memory, Range, Var, While, routine, scalar, unchecked
from simcli.render.software.compiled.layout import BAND, BLOCK_COLUMNS, BLOCK_ROWS, SCREEN
from simcli.render.software.rules import shading
from simcli.render.software.rules.coverage import NOTHING
from simcli.render.software.rules.lanes import Group, Record, branch, fold
from simcli.render.software.shaded.pictures import Format, first_word, packed

ROW, COLUMN = np.divmod(LANE, BLOCK_COLUMNS)
"""Where each lane lies in its block."""


class SampleBlock:
    """In a plane, the samples of a block lie together and fill one cache line."""

    def __init__(self, screen: Record, band: Record, column: Lanes, row: Lanes) -> None:
        self.start = ((row - band.top) * screen.pitch + column * BLOCK_ROWS).astype(np.int64)

    def __getitem__(self, plane: Memory) -> Lanes:
        return plane.load(self.start)

    def __setitem__(self, plane: Memory, value: Lanes) -> None:
        plane.store(self.start, value)


def _place(screen: Record, band: Record, column: Lanes, row: Lanes) -> Lanes:
    """Of any sample in a plane."""
    across, down = column & (BLOCK_COLUMNS - 1), row & (BLOCK_ROWS - 1)
    return (row - down - band.top) * screen.pitch + (column - across) * BLOCK_ROWS + down * BLOCK_COLUMNS + across


def each_lane(bits: Lanes) -> Iterator[Lanes]:
    """A loop over the lanes whose bits are set."""
    left = scalar(bits)
    with While(lambda: left != 0):
        lane = left.lowest_bit()
        left &= left - 1
        yield lane


def list_block(band: Record, entry: Lanes, column: Lanes, row: Lanes, lanes: Lanes) -> None:
    for field, value in enumerate((column, row, lanes)):
        band.listed[entry * 4 + field] = value


def clear(screen: Record, band: Record) -> None:
    def fill(plane: Memory, value: Lanes) -> None:
        for start in Range(0, (screen.band_rows * screen.pitch).astype(np.int64), WIDTH):
            plane.store(start, value)

    fill(band.reversed_z, -np.inf)
    fill(band.primitive_ids, NOTHING)
    with If(screen.frame_color.size > 0):
        for plane, value in zip((band.red, band.green, band.blue), screen.background, strict=True):
            fill(plane, value)
    branch(screen.keeps_alpha, lambda: fill(band.alpha, 1))
    branch(screen.frame_ids.size > 0, lambda: fill(band.ids, 0))


def resolve(screen: Record, band: Record, first_row: Lanes, column: Lanes, pixel: Lanes, count: Lanes) -> None:
    """Writes up to a vector of pixels of the frame from `pixel` on, which lies in `column`."""
    n = screen.antialias

    def encoded(linear: Group) -> Group:
        red, green, blue = (shading.encode(screen.encoding, value).astype(np.uint32) for value in linear)
        return (red | green << 8 | blue << 16 | 0xFF000000,)

    def middle(plane: Memory) -> Lanes:
        def gathered() -> Group:
            return (plane[_samples(screen, band, first_row + (n >> 1), column, count, n >> 1)],)

        return branch(n == 1, lambda: (_row_of(screen, band, first_row, column, plane),), gathered)[0]

    with If((screen.resolve_for_passes == 0) & (screen.frame_color.size > 0)):
        color = _pixel_colors(screen, band, first_row, column, count)
        first = tuple(value.lane(0) for value in color)
        varied = np.any((color[0] != first[0]) | (color[1] != first[1]) | (color[2] != first[2]))
        (pixels,) = branch(varied, lambda: encoded(color), lambda: encoded(first))
        _store_first(screen.frame_color, pixel, pixels, count)
    depth, ids = screen.frame_depth, screen.frame_ids
    branch(depth.size > 0, lambda: _store_first(depth, pixel, shading.depth_of(screen, middle(band.reversed_z)), count))
    branch(ids.size > 0, lambda: _store_first(ids, pixel, middle(band.ids), count))


@routine(Array(SCREEN), Array(BAND))
@unchecked()
def resolve_for_passes(screens: Memory, bands: Memory, *, key: Format) -> None:
    """Writes a band's pixels into the picture that the first pass reads."""
    screen, band = screens[0], bands[0]
    width = screen.width // screen.antialias
    for row in Range(band.top, band.bottom + 1, screen.antialias):
        for column in Range(0, width, WIDTH):
            color, alpha = _pixel_colors(screen, band, row, column, width - column), Var(np.float32(1))
            with If(screen.keeps_alpha):
                alpha.set(_row_of(screen, band, row, column, band.alpha))
            first = first_word(key, width, column + LANE, row // screen.antialias)
            with If(width > column + LANE):
                for index, word in enumerate(packed(key, (*color, alpha.get()))):
                    screen.picture[first + index] = word


def _pixel_colors(screen: Record, band: Record, first_row: Lanes, column: Lanes, count: Lanes) -> Group:
    n, planes = screen.antialias, (band.red, band.green, band.blue)

    def averaged() -> Group:
        def add_row(down: Lanes, totals: Group) -> Group:
            def add(across: Lanes, totals: Group) -> Group:
                at = _samples(screen, band, first_row + down, column, count, across)
                return tuple(total + plane[at] for total, plane in zip(totals, planes, strict=True))

            return fold(n, add, totals)

        return tuple(total / (n * n).astype(np.float32) for total in fold(n, add_row, (np.float32(0),) * 3))

    return branch(n == 1, lambda: tuple(_row_of(screen, band, first_row, column, plane) for plane in planes), averaged)


def _row_of(screen: Record, band: Record, row: Lanes, column: Lanes, plane: Memory) -> Lanes:
    start = _place(screen, band, column, row).astype(np.int64)
    return plane.load(*(start + block * WIDTH for block in range(BLOCK_ROWS)))


def _samples(screen: Record, band: Record, row: Lanes, column: Lanes, count: Lanes, across: Lanes) -> Lanes:
    """Where one sample of each of `count` pixels lies."""
    return _place(screen, band, (column + np.minimum(LANE, count - 1)) * screen.antialias + across, row)


def _store_first(array: Memory, start: Lanes, value: Lanes, count: Lanes) -> None:
    """Stores no more than `count` lanes."""
    with If(count >= WIDTH):
        array.store(start, value)
    with Else():
        for lane in Range(count):
            array[start + lane] = value.lane(lane)
