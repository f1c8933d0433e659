"""Compares arrays and floating-point pictures, value by value and in their own units."""

import functools
from typing import Any

import numpy as np

from simcli.base.arrays import F64, U8, Bools
from simcli.formats.arrays import Array
from simcli.formats.pixels import to_rgba
from simcli.harness.judge.images import ImageDifference, ImageRule
from simcli.harness.judge.images.difference import box_around, diff_image, ignored_pixels, label_colors
from simcli.harness.wording import count_of, number_pair, rounded_up

_ROUNDING = {2: 0.0, 4: 1e-5}
"""By a float's bytes: the share of a value that another order of arithmetic may cost. 1e-12 for wider ones."""
_SMALLEST_PICTURE = 5
"""A narrower array is more likely a list of vectors."""


class ArrayDifference:
    """`absolute` and `relative` replace the default allowance for rounding. Whole numbers must always be equal."""

    def __init__(
        self, expected: Array, actual: Array, rule: ImageRule, absolute: float | None, relative: float | None
    ) -> None:
        self.expected, self.actual = (_without_lone_channel(array) for array in (expected, actual))
        self.rule, self._absolute, self._relative = rule, absolute, relative
        self.same_shape = self.expected.shape == self.actual.shape
        self.is_picture = self.same_shape and _is_picture(self.expected) and _is_picture(self.actual)
        kinds = {self.expected.dtype.kind, self.actual.dtype.kind}
        self.measured = kinds <= set("biufc") and bool(kinds & set("fc")) and not rule.labels
        self.offending: Bools = np.ones((), bool)
        if self.same_shape:
            with np.errstate(all="ignore"):
                self.offending = self._offending()
        if self.is_picture and (ignored := ignored_pixels(rule, *self.expected.shape[:2])) is not None:
            self.offending[ignored] = False
        in_colour = self.is_picture and self.offending.ndim == 3
        self._pixels: Bools = np.asarray(self.offending.any(axis=2)) if in_colour else self.offending
        allowed = rule.allow_pixels if self.is_picture and not rule.exact else 0
        self.passed = self.same_shape and int(np.count_nonzero(self._pixels)) <= allowed

    def _offending(self) -> Bools:
        unequal = (self.expected != self.actual) & ((self.expected == self.expected) | (self.actual == self.actual))
        if self.rule.exact or not self.measured or not unequal.any():
            return unequal
        # NaN equals NaN, but neither it nor an infinity is near anything else.
        return unequal & ~(np.isfinite(self._distance) & (self._distance <= self._allowance()))

    def _allowance(self) -> F64:
        size = np.abs(self._wide)
        if self._absolute is not None or self._relative is not None:
            return (self._absolute or 0) + (self._relative or 0) * size
        floats = [np.finfo(array.dtype) for array in (self.expected, self.actual) if array.dtype.kind in "fc"]
        coarser, finite = min(floats, key=lambda each: each.bits), size[np.isfinite(size)]
        # Sums that come to nearly 0 are only as good as their terms. And a large offset earns no tolerance.
        scale = np.minimum(np.maximum(size, np.median(finite) if finite.size else 0), self.spread)
        return float(coarser.eps) * size + _ROUNDING.get(coarser.bits // 8, 1e-12) * scale

    @functools.cached_property
    def _wide(self) -> Array:
        return self.expected.astype(np.result_type(self.expected, np.float64))

    @functools.cached_property
    def _distance(self) -> F64:
        with np.errstate(all="ignore"):
            return np.abs(self.actual - self._wide)

    @functools.cached_property
    def spread(self) -> float:
        """Between the least and the greatest finite expected value."""
        finite = self._wide[np.isfinite(self._wide)]
        return max(float(part.max()) - float(part.min()) for part in (finite.real, finite.imag)) if finite.size else 0

    @property
    def largest(self) -> float:
        return float(np.max(np.abs(self._wide), where=np.isfinite(self._wide), initial=0))

    @functools.cached_property
    def passing_abs_tolerance(self) -> float | None:
        """Rounded up to two digits. None if no tolerance would pass."""
        if not (self.same_shape and self.measured and np.isfinite(self._distance[self.offending]).all()):
            return None
        compared = np.isfinite(self._distance)
        if self.is_picture and (ignored := ignored_pixels(self.rule, *self.expected.shape[:2])) is not None:
            compared[ignored] = False
        return rounded_up(float(np.max(self._distance, where=compared, initial=0)))

    @property
    def summary(self) -> str:
        """Of arrays that fail."""
        if not self.same_shape:
            return f"the shape is {self.actual.shape}, expected {self.expected.shape}"
        distance = np.nan_to_num(self._distance, nan=np.inf) if self.measured else 1
        worst = np.unravel_index(np.argmax(np.where(self.offending, distance, -1)), self.offending.shape)
        values = self.actual[worst], self.expected[worst]
        real = self.measured and not any(np.iscomplexobj(value) for value in values)
        actual, expected = number_pair(*map(float, values)) if real else values
        which = f"the {'worst' if self.measured else 'first'}, at {[*map(int, worst)]}, is {actual}"
        told = f"{count_of(int(np.count_nonzero(self._pixels)), 'pixel' if self.is_picture else 'value')} changed"
        if self.is_picture:
            told += " in {2}x{3} at ({0}, {1})".format(*box_around(self._pixels))
        return f"{told}; {which}, expected {expected}"

    def to_json(self) -> dict[str, Any]:
        shapes = {"expected_shape": [*self.expected.shape], "actual_shape": [*self.actual.shape]}
        if not self.same_shape:
            return shapes
        return shapes | {
            "offending_values": int(np.count_nonzero(self.offending)),
            "box": [*box_around(self._pixels)] if self.is_picture else None,
            "passing_abs_tolerance": self.passing_abs_tolerance,
        }

    def previews(self) -> dict[str, U8]:
        """Of a picture: both on one scale, and where they differ."""
        if not self.is_picture:
            return {}
        arrays = [array.reshape(*array.shape[:2], -1)[..., :3] for array in (self.expected, self.actual)]
        if self.measured:
            finite = np.concatenate([array[np.isfinite(array)] for array in arrays]).astype(float)
            # A sun or a far plane would leave all else black.
            low, high = np.quantile(finite, (0, 0.99), method="higher") if finite.size else (0, 1)
            high = high if high > low else finite.max(initial=low + 1e-30)
            with np.errstate(all="ignore"):
                shades = [np.nan_to_num((array.astype(float) - low) / (high - low)).clip(0, 1) for array in arrays]
            shades = [np.sqrt(shade) if shade.shape[2] == 3 else shade[..., :1] for shade in shades]
            expected, actual = (to_rgba(np.rint(255 * shade).astype(np.uint8)) for shade in shades)
        else:
            expected, actual = (label_colors(array.sum(axis=2, dtype=np.int64)) for array in arrays)
        # A change may be too fine for a preview, so the diff is drawn from a copy that differs just where values do.
        marked = np.where(self._pixels[..., None], ~expected, expected)
        regions = ImageRule(exact=True, ignore_regions=self.rule.ignore_regions, ignore_mask=self.rule.ignore_mask)
        return {"expected": expected, "actual": actual, "diff": diff_image(ImageDifference(expected, marked, regions))}


def _is_picture(array: Array) -> bool:
    shaped = array.ndim == 2 or (array.ndim == 3 and 1 <= array.shape[2] <= 4)
    return shaped and array.dtype.kind in "biuf" and min(array.shape[:2]) >= _SMALLEST_PICTURE


def _without_lone_channel(array: Array) -> Array:
    return array[..., 0] if array.ndim == 3 and array.shape[2] == 1 else np.atleast_1d(array)
