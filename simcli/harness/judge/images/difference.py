"""Compares two images, and says and shows how they differ."""

import dataclasses
import functools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from simcli.base.arrays import I64, U8, Bools
from simcli.base.errors import InputError
from simcli.formats.pixels import Pixels, as_rgba, region_mask, to_8_bits, to_16_bits
from simcli.harness.judge.images.labels import are_labels
from simcli.harness.judge.images.noise import find_offending
from simcli.harness.judge.images.pair import ImagePair, as_words
from simcli.harness.judge.images.rule import Box, ImageRule
from simcli.harness.wording import count_of

DEFAULT_RULE = ImageRule()
OFFENDING, FORGIVEN, IGNORED, OUTLINE = (255, 40, 90), (190, 150, 30), (10, 40, 120), (255, 255, 255)
_MARGIN = 4


class ImageDifference:
    """The verdict on two images. All but `passed` is worked out when it is first asked for.

    `expected` and `actual` are RGBA of one depth. The masks have the size of `expected`; if the sizes differ, every
    pixel counts as different.
    """

    def __init__(self, expected: Pixels, actual: Pixels, rule: ImageRule) -> None:
        self.expected, self.actual, self.rule = expected, actual, rule
        self.same_size = expected.shape == actual.shape
        self.labels = bool(rule.labels)
        self.ignored = ignored_pixels(rule, *expected.shape[:2])
        if rule.ignore_invisible:
            if not (expected[..., 3].any() or actual[..., 3].any()):
                raise InputError("every pixel is invisible", remedy="Compare these images with their invisible colour.")
            expected, actual = _premultiplied(expected), _premultiplied(actual)
        self._pair = ImagePair(expected, actual)
        if self.same_size and self.ignored is not None:
            self._pair = ImagePair(expected, np.where(self.ignored[..., None], expected, actual))
        self._kinds: list[str] = []
        self.offending: Bools
        """The pixels that fail the rule."""
        if rule.exact or self.labels or not self.same_size:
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
        return as_words(self._pair.expected) != as_words(self._pair.actual)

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
        return box_around(self.offending) if self.offending_pixels else None

    @functools.cached_property
    def only_invisible(self) -> bool:
        """Whether the images fail, but would pass with `ignore_invisible`."""
        if self.passed or not self.same_size or self.rule.ignore_invisible or self.labels:
            return False
        alpha = self.expected[..., 3]
        if not alpha.any() or alpha[self.offending].min() == np.iinfo(alpha.dtype).max:
            return False
        return ImageDifference(self.expected, self.actual, dataclasses.replace(self.rule, ignore_invisible=True)).passed

    @functools.cached_property
    def passing_tolerance(self) -> int | None:
        """The `tolerance_levels` that passes where one less fails. None if the images pass, or if none would."""
        if self.passed or self.labels or not self.same_size:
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
    def useless_tolerance(self) -> int:
        """From this `tolerance_levels` on, next to any image would pass for the expected one: a third of its range."""
        span = max(int(np.ptp(self.expected[..., channel])) for channel in range(4))
        return -(-(span or self.top_level) // 3)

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
        pixels, place = count_of(self.offending_pixels, "pixel"), f"in {width}x{height} at ({left}, {top})"
        if self.labels:
            first = np.unravel_index(self.offending.argmax(), self.offending.shape)
            before, after = (_label(image[first]) for image in (self.expected, self.actual))
            return f"{pixels} changed label (the first is {after}, expected {before}), {place}"
        kinds = ["alpha only"] if not self._pair.distance[..., :3].any() else self._kinds
        kinds = ["only invisible colour differs"] if self.only_invisible else kinds
        told = f" ({', '.join(kinds)})" if kinds else ""
        return f"{pixels} changed{told}, {extent}, {place}"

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
    if rule.labels is None:
        whole = all(np.asarray(image).dtype.kind == "u" for image in (expected, actual))
        told = whole and not rule.exact and first.dtype == second.dtype and are_labels(first, second)
        rule = dataclasses.replace(rule, labels=True) if told else rule
    if first.dtype == second.dtype == np.uint8:
        return ImageDifference(first, second, rule)
    wide = to_16_bits(first), to_16_bits(second)
    merely_widened = not any((image % 257).any() for image in wide)
    if rule.labels and not (merely_widened and first.dtype != second.dtype):  # label 7 is 7 at any depth
        return ImageDifference(_widened_labels(first), _widened_labels(second), rule)
    # An 8-bit image is only good to 8 bits, and so is one that was merely widened.
    if (first.dtype != second.dtype and not rule.exact) or merely_widened:
        return ImageDifference(to_8_bits(first), to_8_bits(second), rule)
    return ImageDifference(*wide, rule)


def box_around(mask: Bools) -> Box:
    rows, columns = (np.flatnonzero(mask.any(axis=axis)).tolist() for axis in (1, 0))
    return columns[0], rows[0], columns[-1] - columns[0] + 1, rows[-1] - rows[0] + 1


def _premultiplied(rgba: Pixels) -> Pixels:
    top, result = np.iinfo(rgba.dtype).max, rgba.copy()
    result[..., :3] = (rgba[..., :3] * rgba[..., 3:].astype(np.uint32) + top // 2) // top
    return result


def _widened_labels(rgba: Pixels) -> Pixels:
    return rgba if rgba.dtype == np.uint16 else rgba * np.array((1, 1, 1, 257), np.uint16)


def _label(pixel: Pixels) -> str:
    red, green, blue, _ = pixel.tolist()
    return str(red if red == green == blue else (red, green, blue))


def ignored_pixels(rule: ImageRule, height: int, width: int) -> Bools | None:
    if rule.ignore_mask is None and not rule.ignore_regions:
        return None
    ignored = np.zeros((height, width), bool) if rule.ignore_mask is None else np.array(rule.ignore_mask, bool)
    if ignored.shape != (height, width):
        problem = f"the mask is {'x'.join(map(str, ignored.shape[::-1]))}, but the image is {width}x{height}"
        raise InputError(problem, remedy="Use a mask of the image's size.")
    ignored |= region_mask(rule.ignore_regions, height, width)
    if ignored.all():
        raise InputError(
            "every pixel is ignored", remedy="Leave some pixels outside the regions, and black in the mask."
        )
    return ignored


def diff_image(difference: ImageDifference) -> U8:
    """RGBA: the expected image in dim grey, with offending pixels red, forgiven ones amber and ignored ones blue."""
    expected, actual = (to_8_bits(image) for image in viewable(difference))
    height, width = np.maximum(expected.shape[:2], actual.shape[:2])
    shared = np.s_[: min(len(expected), len(actual)), : min(expected.shape[1], actual.shape[1])]
    grey = expected[shared][..., 0] // 10 + expected[shared][..., 1] // 5 + expected[shared][..., 2] // 20
    picture = np.empty((height, width, 4), np.uint8)
    words = picture.view("<u4")[..., 0]
    words[:] = _word(OFFENDING)
    words[shared] = grey * np.uint32(0x010101) + np.uint32(0xFF181818)
    if not difference.same_size:
        words[shared][as_words(expected)[shared] != as_words(actual)[shared]] = _word(FORGIVEN)
        return picture
    if difference.ignored is not None:
        words[difference.ignored] += _word(IGNORED) - np.uint32(0xFF000000)
    words[_beyond_rounding(difference)] = _word(FORGIVEN)
    if difference.box is not None:
        # A few pixels are easy to overlook in a large image.
        left, top, across, down = difference.box
        frame = words[max(top - _MARGIN, 0) : top + down + _MARGIN, max(left - _MARGIN, 0) : left + across + _MARGIN]
        if 4 * frame.size < words.size:
            frame[[0, -1], :] = frame[:, [0, -1]] = _word(OUTLINE)
    words[difference.offending] = _word(OFFENDING)
    return picture


def viewable(difference: ImageDifference) -> tuple[Pixels, Pixels]:
    """The expected and the actual image, with a colour of its own for each label."""
    if not difference.labels:
        return difference.expected, difference.actual
    first, second = (image[..., :3] @ np.array((1, 257, 65_793)) for image in (difference.expected, difference.actual))
    return label_colors(first), label_colors(second)


def label_colors(labels: I64) -> U8:
    """RGBA. 0 is black, and labels that are close in number are far apart in colour."""
    mixed = (labels.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(40)
    words = np.where(labels == 0, 0, mixed | np.uint64(0x404040)).astype("<u4") | np.uint32(0xFF000000)
    return np.ascontiguousarray(words)[..., None].view(np.uint8)


def _beyond_rounding(difference: ImageDifference) -> Bools:
    distance = np.maximum(difference.expected, difference.actual) - np.minimum(difference.expected, difference.actual)
    return difference.differing & (as_words(distance > 1) != 0)


def _word(color: tuple[int, int, int]) -> np.uint32:
    return np.uint32(int.from_bytes(bytes((*color, 255)), "little"))
