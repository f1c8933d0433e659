"""Compares two images, and says how they differ."""

import functools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from simcli.base.arrays import Bools
from simcli.base.errors import InputError
from simcli.formats.pixels import Pixels, as_rgba, to_8_bits, to_16_bits
from simcli.harness.judge.images.noise import find_offending
from simcli.harness.judge.images.pair import Pair, as_words
from simcli.harness.judge.images.rule import Box, ImageRule
from simcli.harness.wording import count_of

DEFAULT_RULE = ImageRule()


class ImageDifference:
    """The verdict on two images. All but `passed` is worked out when it is first asked for.

    `expected` and `actual` are RGBA of one depth. The masks have the size of `expected`; if the sizes differ, every
    pixel counts as different.
    """

    def __init__(self, expected: Pixels, actual: Pixels, rule: ImageRule) -> None:
        self.expected, self.actual, self.rule = expected, actual, rule
        self.same_size = expected.shape == actual.shape
        self.ignored = _ignored(rule, *expected.shape[:2])
        self._pair = Pair(expected, actual)
        if self.same_size and self.ignored is not None:
            self._pair = Pair(expected, np.where(self.ignored[..., None], expected, actual))
        self._kinds: list[str] = []
        self.offending: Bools
        """The pixels that fail the rule."""
        if rule.exact or not self.same_size:
            self.offending = self.differing
        else:
            self.offending, self._kinds = find_offending(self._pair, int(rule.tolerance_levels))
        self.offending_pixels = int(np.count_nonzero(self.offending))
        self.passed = self.same_size and self.offending_pixels <= (0 if rule.exact else rule.allow_pixels)

    @functools.cached_property
    def differing(self) -> Bools:
        """The pixels that differ at all, outside the ignored ones."""
        if not self.same_size:
            return np.ones(self.expected.shape[:2], bool)
        return as_words(self.expected) != as_words(self._pair.actual)

    @functools.cached_property
    def differing_pixels(self) -> int:
        return int(np.count_nonzero(self.differing))

    @property
    def top_level(self) -> int:
        """255, or 65535 where the images use 16 bits."""
        return self._pair.top_level

    @functools.cached_property
    def largest_levels(self) -> int:
        """The largest difference in any channel."""
        return int(self._pair.distance.max()) if self.same_size else self.top_level

    @functools.cached_property
    def box(self) -> Box | None:
        """Left, top, width and height around the offending pixels."""
        if not self.offending_pixels:
            return None
        rows, columns = (np.flatnonzero(self.offending.any(axis=axis)).tolist() for axis in (1, 0))
        return columns[0], rows[0], columns[-1] - columns[0] + 1, rows[-1] - rows[0] + 1

    @functools.cached_property
    def passing_tolerance(self) -> int | None:
        """The `tolerance_levels` that passes where one less fails. None if the images pass, or differ in size."""
        if self.passed or not self.same_size:
            return None
        fails, passes = -1 if self.rule.exact else int(self.rule.tolerance_levels), self.largest_levels
        # Most changes fail right up to their largest difference, and high tolerances are the quickest to try.
        trial = passes - 1
        while passes - fails > 1:
            if np.count_nonzero(find_offending(self._pair, trial)[0]) <= self.rule.allow_pixels:
                passes = trial
            else:
                fails = trial
            trial = (fails + passes) // 2
        return passes

    @functools.cached_property
    def summary(self) -> str:
        if not self.same_size:
            sizes = ["{1}x{0}".format(*image.shape) for image in (self.actual, self.expected)]
            return f"the size is {sizes[0]}, expected {sizes[1]}"
        if not self.differing_pixels:
            return "equal"
        extent = f"by up to {self.largest_levels} of {self.top_level} levels"
        if self.passed or self.box is None:
            return f"within tolerance: {count_of(self.differing_pixels, 'pixel')} off, {extent}"
        left, top, width, height = self.box
        kinds = ["alpha only"] if not self._pair.distance[..., :3].any() else self._kinds
        told = f" ({', '.join(kinds)})" if kinds else ""
        pixels = count_of(self.offending_pixels, "pixel")
        return f"{pixels} changed{told}, {extent}, in {width}x{height} at ({left}, {top})"

    def to_json(self) -> dict[str, Any]:
        sizes = {"expected_size": [*self.expected.shape[1::-1]], "actual_size": [*self.actual.shape[1::-1]]}
        if not self.same_size:
            return sizes
        return sizes | {
            "differing_pixels": self.differing_pixels,
            "offending_pixels": self.offending_pixels,
            "box": self.box and [*self.box],
            "largest_levels": self.largest_levels,
            "top_level": self.top_level,
            "passing_tolerance": self.passing_tolerance,
        }


def compare_images(expected: ArrayLike, actual: ArrayLike, rule: ImageRule = DEFAULT_RULE) -> ImageDifference:
    """Takes grey, grey and alpha, RGB or RGBA, as uint8, uint16, bool, or floats from 0 to 1."""
    first, second = as_rgba(expected, "expected"), as_rgba(actual, "actual")
    if first.dtype == second.dtype == np.uint8:
        return ImageDifference(first, second, rule)
    wide = to_16_bits(first), to_16_bits(second)
    # An 8-bit image is only good to 8 bits, and so is one that was merely widened.
    if (first.dtype != second.dtype and not rule.exact) or not any((image % 257).any() for image in wide):
        return ImageDifference(to_8_bits(first), to_8_bits(second), rule)
    return ImageDifference(*wide, rule)


def _ignored(rule: ImageRule, height: int, width: int) -> Bools | None:
    if rule.ignore_mask is None and not rule.ignore_regions:
        return None
    ignored = np.zeros((height, width), bool) if rule.ignore_mask is None else np.array(rule.ignore_mask, bool)
    if ignored.shape != (height, width):
        problem = f"the mask is {'x'.join(map(str, ignored.shape[::-1]))}, but the image is {width}x{height}"
        raise InputError(problem, remedy="Use a mask of the image's size.")
    for left, top, across, down in rule.ignore_regions:
        ignored[top : top + down, left : left + across] = True
    if ignored.all():
        raise InputError(
            "every pixel is ignored", remedy="Leave some pixels outside the regions, and black in the mask."
        )
    return ignored
