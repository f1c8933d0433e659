"""A frame as it is recorded and judged: digests and sightings always, pixels only where they are needed."""

import functools
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from simcli.base.arrays import I32
from simcli.formats.pixels import Pixels
from simcli.harness.record.digests import Table, digest_pixels
from simcli.harness.record.sightings import sightings


@dataclass(frozen=True, eq=False)
class Planes:
    color: Pixels
    """RGBA."""
    ids: I32 | None = None
    names: Sequence[str] = ()
    """By id. Id 0 is the background, whatever its name."""


@dataclass(frozen=True, eq=False)
class Still:
    digest: str | None
    """None if only the pixels can tell."""
    pixels: Planes | Callable[[], Planes] | None = None
    sightings: Table = field(default_factory=dict)
    flat: bool = False
    """Whether it is all one colour."""

    @functools.cached_property
    def planes(self) -> Planes | None:
        return self.pixels() if callable(self.pixels) else self.pixels


@dataclass(frozen=True, eq=False)
class Study:
    """Makes a still of a frame. It is pure and can be pickled, so it runs wherever the frame was drawn."""

    detailed: bool = False
    """Whether to find what each object contributes."""
    kept: Container[int] = ()
    """The frames whose pixels are wanted."""
    known: NDArray[np.uint64] | None = None
    """The golden's digests. With them, the pixels of each frame that differs are wanted too."""

    def __call__(self, number: int, planes: Planes) -> Still:
        digest = digest_pixels(planes.color)
        differs = self.known is not None and number < len(self.known) and self.known[number] != int(digest, 16)
        pixels = planes if differs or number in self.kept else None
        if not self.detailed:
            return Still(digest, pixels)
        seen = {} if planes.ids is None else sightings(planes.color, planes.ids, planes.names)
        return Still(digest, pixels, seen, is_flat(planes.color))


def is_flat(color: Pixels) -> bool:
    words = np.ascontiguousarray(color).view(f"<u{4 * color.itemsize}")
    return bool(words.min() == words.max())
