"""Compares two sequences of frames, one pair at a time, wherever they come from."""

import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from simcli.harness.judge.images import ImageDifference, ImageRule, compare_images
from simcli.harness.record.stills import Still
from simcli.harness.record.verdict import Span
from simcli.harness.wording import add_frame


@dataclass(frozen=True)
class Mismatch:
    """Two frames that are not known to be equal."""

    frame: int
    expected: Still
    actual: Still
    rule: ImageRule

    @functools.cached_property
    def difference(self) -> ImageDifference | None:
        """None unless both have pixels."""
        if self.expected.pixels and self.actual.planes and self.expected.planes:
            return compare_images(self.expected.planes.color, self.actual.planes.color, self.rule)
        return None

    @property
    def by_digest(self) -> bool:
        """Whether that settles it, with no look at the pixels."""
        return bool(self.rule.exact and self.expected.digest and self.actual.digest)

    @property
    def passed(self) -> bool:
        return not self.by_digest and self.difference is not None and self.difference.passed


def mismatches(expected: Iterable[Still], actual: Iterable[Still], rule: ImageRule) -> Iterator[Mismatch]:
    """Over the frames that both have. It takes all of `actual`, which may be recording itself on the way."""
    wanted = iter(expected)
    for number, after in enumerate(actual):
        if (before := next(wanted, None)) and (before.digest is None or before.digest != after.digest):
            yield Mismatch(number, before, after, rule)


@dataclass
class FrameFinding:
    """Sums up mismatches, in memory that does not grow with their number."""

    failed: list[Span] = field(default_factory=list)
    first: ImageDifference | None = None
    """Of the first frame that failed, if its pixels were compared."""
    touched: dict[str, list[Span]] | None = None
    """Where pixels were compared, the frames in which each object has some that offend."""
    passing_tolerance: int | None = 0
    """The `tolerance_levels` that would pass them all, if one would."""

    def add(self, mismatch: Mismatch) -> bool:
        """Whether it fails."""
        if mismatch.passed:
            return False
        difference = None if mismatch.by_digest else mismatch.difference
        self.first = self.first if self.failed else difference
        add_frame(self.failed, mismatch.frame)
        if self.passing_tolerance is not None:
            needed = difference.passing_tolerance if difference else None
            self.passing_tolerance = None if needed is None else max(needed, self.passing_tolerance)
        if difference and difference.same_size:
            self.touched = self.touched or {}
            for name in _owners(mismatch, difference):
                add_frame(self.touched.setdefault(name, []), mismatch.frame)
        return True


def _owners(mismatch: Mismatch, difference: ImageDifference) -> dict[str, None]:
    """Those with the most offending pixels come first."""
    names: dict[str, None] = {}
    for planes in (mismatch.expected.planes, mismatch.actual.planes):
        if planes and planes.ids is not None:
            counts = np.bincount(planes.ids[difference.offending])
            names |= {planes.names[id]: None for id in np.argsort(-counts, kind="stable") if id and counts[id]}
    return names
