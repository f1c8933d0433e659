"""A frame as it is recorded and judged: always its digests, and its pixels only where they are needed."""

import functools
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simcli.base.arrays import F32, I32, U8
from simcli.base.errors import InputError
from simcli.formats.pixels import Pixels, region_mask
from simcli.harness.record.digests import ValuesByName, digest_pixels
from simcli.harness.record.object_stats import IdRuns, object_stats, runs_of


@dataclass(frozen=True, eq=False)
class Planes:
    color: Pixels
    """RGBA."""
    ids: I32 | None = None
    names: Sequence[str] = ()
    """By id. Id 0 is the background, whatever its name."""
    depth: F32 | None = None


@dataclass(frozen=True, eq=False)
class Still:
    digest: str | None
    """Of its colour. None for a plain picture, which is compared by its pixels."""
    pixels: Planes | Callable[[], Planes] | None = None
    object_stats: ValuesByName | None = None
    """None if they were not asked for, or if the frame equals the golden's."""
    flat: bool = False
    """Whether it is all one colour."""
    ids: str | None = None
    depth: str | None = None
    """The digests of an engine's other planes."""
    size: tuple[int, int] = (0, 0)
    sampled_out: bool = False
    """Whether a tolerant golden chose not to store it."""

    @functools.cached_property
    def planes(self) -> Planes | None:
        return self.pixels() if callable(self.pixels) else self.pixels

    @property
    def key(self) -> int:
        """One number that changes if any of its digests does."""
        return int(self.digest or "0", 16) ^ int(self.ids or "0", 16) ^ int(self.depth or "0", 16)


@dataclass(frozen=True, eq=False)
class FrameDigester:
    """Makes a still of a frame. It is pure and can be pickled, so it runs wherever the frame was drawn."""

    detailed: bool = False
    """Whether to compute `object_stats`."""
    kept: Container[int] = ()
    """The frames whose pixels are wanted."""
    known: NDArray[np.uint64] | None = None
    """The keys of the golden's frames. With them, the pixels of each frame that differs are wanted too."""
    ignored: Sequence[tuple[int, int, int, int]] = ()
    """Regions that no digest covers."""

    def __call__(
        self,
        number: int,
        color: U8,
        ids: NDArray[Any] | None = None,
        names: Sequence[str] | Mapping[int, str] = (),
        depth: F32 | None = None,
    ) -> Still:
        seen_color, seen_depth = self._masked(color), self._masked(depth)
        runs = None if ids is None else runs_of(self._masked(ids), names)
        digests = {"ids": runs and runs.digest, "depth": None if depth is None else digest_pixels(seen_depth)}
        key = Still(digest := digest_pixels(seen_color), **digests).key  # type: ignore[arg-type]
        is_known = self.known is not None and number < len(self.known)
        same = self.known is not None and is_known and int(self.known[number]) == key
        pixels = seen = None
        if number in self.kept or (is_known and not same):
            # An engine draws its next frame into the same arrays.
            own = (lambda plane: plane.copy()) if isinstance(names, Mapping) else (lambda plane: plane)
            pixels = functools.partial(_planes, own(color), runs, None if depth is None else own(depth))
        if self.detailed and not (same and digests["ids"]):
            seen = object_stats(seen_color, runs, seen_depth) if runs else {}
        return Still(digest, pixels, seen, is_flat(color), digests["ids"], digests["depth"], color.shape[1::-1])

    def _masked(self, plane: Any) -> Any:
        if plane is None or not self.ignored:
            return plane
        plane, ignored = plane.copy(), region_mask(self.ignored, *plane.shape[:2])
        plane[ignored] = 0
        if ignored.all():
            raise InputError("every pixel is ignored", place="ignore_regions", remedy="Leave some outside the regions.")
        return plane


def _planes(color: U8, runs: IdRuns | None, depth: F32 | None) -> Planes:
    return Planes(color, runs.picture() if runs else None, runs.names if runs else (), depth)


def is_flat(color: Pixels) -> bool:
    words = np.ascontiguousarray(color).reshape(-1).view(f"<u{4 * color.itemsize}")
    return all(some.min() == some.max() for some in (words[::101], words))
