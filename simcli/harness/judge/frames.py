"""Compares two sequences of frames, one pair at a time, wherever they come from."""

import dataclasses
import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from simcli.base.arrays import Bools
from simcli.formats.pixels import region_mask
from simcli.harness.judge.depth import offending_depth
from simcli.harness.judge.images import ImageDifference, ImageRule, compare_images
from simcli.harness.record.spans import Span, add_frame
from simcli.harness.record.stills import Still
from simcli.harness.record.verdict import Plane


@dataclass(frozen=True)
class Mismatch:
    """Two frames that are not known to be equal."""

    frame: int
    expected: Still
    actual: Still
    rule: ImageRule
    depth_tolerance: float | None = None

    @property
    def has_pixels(self) -> bool:
        return bool(self.expected.pixels and self.actual.pixels)

    @functools.cached_property
    def difference(self) -> ImageDifference | None:
        """None unless both have pixels."""
        if self.has_pixels and self.actual.planes and self.expected.planes:
            return compare_images(self.expected.planes.color, self.actual.planes.color, self.rule)
        return None

    @functools.cached_property
    def depth_offending(self) -> Bools | None:
        """None unless both have depth of one size."""
        before, after = (self.has_pixels and side.planes and side.planes.depth for side in (self.expected, self.actual))
        if not (isinstance(before, np.ndarray) and isinstance(after, np.ndarray) and before.shape == after.shape):
            return None
        exact = self.rule.exact and not self.by_digest  # an exact golden stores its depth rounded
        offending = (
            before.view(np.uint32) != after.view(np.uint32)
            if exact
            else offending_depth(before, after, self.depth_tolerance)
        )
        return offending & ~region_mask(self.rule.ignore_regions, *offending.shape)

    @property
    def by_digest(self) -> bool:
        """Whether the digests alone decide."""
        return bool(self.rule.exact and self.expected.digest and self.actual.digest)

    @functools.cached_property
    def failing(self) -> list[Plane]:
        before, after = self.expected, self.actual
        unseen = before.sampled_out and not self.by_digest
        color = unseen or (before.digest is not None and before.digest == after.digest)
        color = color or (not self.by_digest and self.difference is not None and self.difference.passed)
        depth = before.depth == after.depth or (unseen and bool(before.depth and after.depth))
        if not (depth or self.by_digest or self.depth_offending is None):
            depth = int(np.count_nonzero(self.depth_offending)) <= self.rule.allow_pixels
        passes: dict[Plane, bool] = {"color": color, "depth": depth, "ids": before.ids == after.ids}
        return [plane for plane, passed in passes.items() if not passed]

    @property
    def passed(self) -> bool:
        return not self.failing


def pair_up(number: int, before: Still, after: Still, rule: ImageRule, depth: float | None = None) -> Mismatch | None:
    same = before.digest and (before.digest, before.ids, before.depth) == (after.digest, after.ids, after.depth)
    return None if same else Mismatch(number, before, after, rule, depth)


def mismatches(
    expected: Iterable[Still], actual: Iterable[Still], rule: ImageRule, depth: float | None = None
) -> Iterator[Mismatch]:
    """Over the frames that both have. It takes all of `actual`, so that its run reaches its end."""
    wanted = iter(expected)
    for number, after in enumerate(actual):
        if (before := next(wanted, None)) and (mismatch := pair_up(number, before, after, rule, depth)):
            yield mismatch


@dataclass
class FrameFinding:
    """Sums up mismatches, in memory that does not grow with their number."""

    failed: list[Span] = field(default_factory=list)
    by_plane: dict[Plane, list[Span]] = field(default_factory=dict)
    tolerated: list[Span] = field(default_factory=list)
    unstored: list[Span] = field(default_factory=list)
    """Failed under a tolerance only because the golden has no picture to compare."""
    first: ImageDifference | None = None
    """Of the first frame whose colour failed and that has pixels on both sides."""
    first_frame: int = 0
    worst_depth: tuple[int, int, float] | None = None
    """Likewise for depth: the frame, how many pixels offend, and the most metres by which one is off."""
    touched: dict[str, list[Span]] | None = None
    """Where pixels were compared under a tolerance, the frames in which each object has some that offend."""
    passing_tolerance: int | None = 0
    """The `tolerance_levels` that would pass them all, if one would."""
    noise: bool | None = None
    """For exact frames, whether all that have pixels on both sides would pass a tolerant rule."""

    def add(self, mismatch: Mismatch) -> bool:
        """Returns whether the frame fails."""
        frame, failing = mismatch.frame, mismatch.failing
        add_frame(self.failed if failing else self.tolerated, frame)
        for plane in failing:
            add_frame(self.by_plane.setdefault(plane, []), frame)
        if failing and mismatch.has_pixels:
            self._look_at(mismatch)
        elif failing and not mismatch.by_digest and "ids" not in failing:
            add_frame(self.unstored, frame)
        if failing and self.passing_tolerance is not None:
            difference = mismatch.difference if failing == ["color"] and not mismatch.by_digest else None
            needed = difference.passing_tolerance if difference else None
            needed = needed if difference and needed is not None and needed < difference.useless_tolerance else None
            self.passing_tolerance = None if needed is None else max(needed, self.passing_tolerance)
        return bool(failing)

    def _look_at(self, mismatch: Mismatch) -> None:
        difference, depth = mismatch.difference, mismatch.depth_offending if "depth" in mismatch.failing else None
        if "color" in mismatch.failing and not self.first:
            self.first, self.first_frame = difference, mismatch.frame
        if depth is not None and depth.any() and not self.worst_depth:
            before, after = (
                np.asarray(side.planes and side.planes.depth) for side in (mismatch.expected, mismatch.actual)
            )
            errors = np.nan_to_num(np.abs(after[depth].astype(float) - before[depth]), nan=np.inf, posinf=np.inf)
            self.worst_depth = mismatch.frame, len(errors), float(errors.max(initial=0, where=np.isfinite(errors)))
        if mismatch.by_digest:
            tolerant = dataclasses.replace(mismatch, rule=dataclasses.replace(mismatch.rule, exact=False))
            self.noise = self.noise is not False and tolerant.passed
        elif difference and difference.same_size:
            self.touched = self.touched or {}
            for name in _owners(mismatch, difference.offending if depth is None else difference.offending | depth):
                add_frame(self.touched.setdefault(name, []), mismatch.frame)


def _owners(mismatch: Mismatch, offending: Bools) -> dict[str, None]:
    """Those with the most offending pixels come first."""
    names: dict[str, None] = {}
    for planes in (mismatch.expected.planes, mismatch.actual.planes):
        if planes and planes.ids is not None:
            counts = np.bincount(planes.ids[offending])
            names |= {planes.names[id]: None for id in np.argsort(-counts, kind="stable") if id and counts[id]}
    return names
