"""Two images of one size and depth, laid out so that the surroundings of scattered pixels are quick to look up."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from simcli.base.arrays import F64, I32, I64, Bools
from simcli.formats.pixels import Pixels

MARGIN = 2
TILE = 8
SAMPLES = 20_000
"""How many pixels stand for a whole image in an estimate."""


@dataclass(frozen=True)
class Surroundings:
    """Some pixels of one image, and the least and greatest value of each channel in the 3 x 3 around each."""

    value: I32
    low: I32
    high: I32

    @property
    def contrast(self) -> I32:
        return largest_channel(self.high - self.low)

    def distance_to(self, values: I32) -> I32:
        """How far the values lie outside the range."""
        return largest_channel(np.maximum(self.low - values, values - self.high))


class PaddedImage:
    """An RGBA image whose edge is repeated in a margin all round. A pixel's place is its flat index in that."""

    def __init__(self, pixels: Pixels) -> None:
        self._type = pixels.dtype
        self._words = np.pad(as_words(pixels), MARGIN, "edge").reshape(-1)
        self._pitch = pixels.shape[1] + 2 * MARGIN

    def at(self, places: I64) -> I32:
        return self._stored(places).astype(np.int32)

    def around(self, places: I64) -> Surroundings:
        value = self._stored(places)
        low, high = value.copy(), value.copy()
        for step in (1, self._pitch - 1, self._pitch, self._pitch + 1):
            for neighbour in (self._stored(places - step), self._stored(places + step)):
                np.minimum(low, neighbour, out=low)
                np.maximum(high, neighbour, out=high)
        return Surroundings(value.astype(np.int32), low.astype(np.int32), high.astype(np.int32))

    def _stored(self, places: I64) -> Pixels:
        return self._words.take(places)[..., None].view(self._type)


class ImagePair:
    def __init__(self, expected: Pixels, actual: Pixels) -> None:
        self.expected, self.actual = expected, actual
        self.height, self.width = expected.shape[:2]
        self.pitch = self.width + 2 * MARGIN
        self.top_level = int(np.iinfo(expected.dtype).max)
        self.camera_error = min(self.height, self.width) / 20_000
        """How many pixels a camera that is off by about 0.002 degrees moves the picture."""

    @functools.cached_property
    def distance(self) -> Pixels:
        """Each channel's absolute difference."""
        distance = np.maximum(self.expected, self.actual)
        distance -= np.minimum(self.expected, self.actual)
        return distance

    @functools.cached_property
    def padded(self) -> tuple[PaddedImage, PaddedImage]:
        return PaddedImage(self.expected), PaddedImage(self.actual)

    def further_than(self, levels: int) -> Bools:
        return as_words(self.distance > min(levels, self.top_level)) != 0

    def places(self, rows: I64, columns: I64) -> I64:
        return (rows + MARGIN) * self.pitch + columns + MARGIN

    def places_of(self, mask: Bools) -> I64:
        return self.places(*np.divmod(np.flatnonzero(mask), self.width))

    def holds(self, places: I64) -> Bools:
        """Which of the places lie in the image, and not in its margin."""
        rows, columns = self.rows_and_columns(places)
        return (rows >= 0) & (rows < self.height) & (columns < self.width)

    def rows_and_columns(self, places: I64) -> tuple[I64, I64]:
        return np.divmod(places - MARGIN * (self.pitch + 1), self.pitch)

    def change(self, places: I64) -> I32:
        return self.padded[1].at(places) - self.padded[0].at(places)

    def sample(self, most: int) -> I64:
        """The places of at most that many pixels, spread evenly and in step with no grid."""
        count = self.height * self.width
        flat = np.arange(count) if count <= most else (np.arange(most) * 0.6180339887498949 % 1 * count).astype(int)
        return self.places(*np.divmod(np.sort(flat), self.width))

    def tiles(self, places: I64) -> I64:
        """The number of the tile that each pixel lies in, counted row by row."""
        rows, columns = self.rows_and_columns(places)
        return rows // TILE * -(-self.width // TILE) + columns // TILE

    def sum_near(self, places: I64, weights: F64 | Bools | None, reach: int = 2) -> F64:
        """For each tile, the weight of the pixels that lie within `reach` tiles of it."""
        down, across = -(-self.height // TILE), -(-self.width // TILE)
        sums = np.pad(np.bincount(self.tiles(places), weights, down * across).reshape(down, across), reach)
        columns = np.sum([sums[start : start + down] for start in range(2 * reach + 1)], axis=0, dtype=float)
        return np.sum([columns[:, start : start + across] for start in range(2 * reach + 1)], axis=0).reshape(-1)


def neighbours(places: I64, steps: Iterable[int]) -> I64:
    """The positions, in two rows, of the pairs of these ascending places that are one of the steps apart."""
    found = []
    for step in steps:
        others = np.searchsorted(places, places + step).clip(max=len(places) - 1)
        first = np.flatnonzero(places[others] == places + step)
        found.append(np.stack((first, others[first])))
    return np.concatenate(found, axis=1)


def components(count: int, links: I64) -> I64:
    """For each of so many things, the first one that the links connect it to."""
    labels = np.arange(count)
    while links.size:
        labels[links.max(axis=0)] = links.min(axis=0)
        while not np.array_equal(labels, shorter := labels[labels]):
            labels = shorter
        links = labels[links]
        links = links[:, links[0] != links[1]]
    return labels


def as_words(rgba: Pixels) -> Pixels:
    """One integer for each pixel."""
    return rgba.view(f"u{4 * rgba.itemsize}")[..., 0]


def dot(first: I32 | F64, second: I32 | F64) -> F64:
    products = np.multiply(first, second, dtype=float)
    return products[:, 0] + products[:, 1] + products[:, 2] + products[:, 3]


def largest_channel(rgba: Pixels) -> Pixels:
    # numpy reduces along a short last axis many times slower than this.
    return np.maximum(np.maximum(rgba[..., 0], rgba[..., 1]), np.maximum(rgba[..., 2], rgba[..., 3]))


def grey_offset(change: I32, most: int) -> I32:
    """The part of each change that red, green and blue share, between 0 and `most`, which may be negative."""
    offset = np.zeros_like(change)
    if most:
        shared = np.minimum if most > 0 else np.maximum
        grey = shared(shared(change[..., :1], change[..., 1:2]), change[..., 2:3])
        offset[..., :3] = grey.clip(min(most, 0), max(most, 0))
    return offset
