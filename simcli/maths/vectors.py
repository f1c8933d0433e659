"""Vectors along the last axis of an array. Sums are spelled out, since numpy's own add up in no fixed order."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from simcli.base.arrays import F64
from simcli.maths.elementary import sin_cos


def dot(a: ArrayLike, b: ArrayLike) -> Any:
    products = np.asarray(a, np.float64) * np.asarray(b, np.float64)
    result = products[..., 0]
    for axis in range(1, products.shape[-1]):
        result = result + products[..., axis]
    return result


def cross(a: ArrayLike, b: ArrayLike) -> F64:
    u, v = np.asarray(a, np.float64), np.asarray(b, np.float64)
    return np.stack([u[..., i] * v[..., j] - u[..., j] * v[..., i] for i, j in ((1, 2), (2, 0), (0, 1))], axis=-1)


def length(vector: ArrayLike) -> Any:
    return np.sqrt(dot(vector, vector))


def normalize(vector: ArrayLike) -> F64:
    """The unit vector, of any finite length. A zero vector stays zero."""
    values = np.asarray(vector, np.float64)
    largest = np.abs(values[..., 0])
    for axis in range(1, values.shape[-1]):
        largest = np.maximum(largest, np.abs(values[..., axis]))
    # Scaling by a power of two is exact, and keeps the squares from overflowing or vanishing.
    scaled = np.ldexp(values, -np.frexp(largest)[1][..., None])
    size = length(scaled)
    return scaled / np.where(size > 0, size, 1.0)[..., None]


def total(values: ArrayLike) -> Any:
    """The sum over the first axis, from first to last."""
    array = np.asarray(values, np.float64)
    return np.cumsum(array, axis=0)[-1] if len(array) else np.zeros(array.shape[1:])[()]


def rotate_y(vector: ArrayLike, angle: float) -> F64:
    """Turns about +Y by `angle` radians: x′ = x cos a + z sin a, z′ = −x sin a + z cos a."""
    sine, cosine = sin_cos(angle)
    x, y, z = np.moveaxis(np.asarray(vector, np.float64), -1, 0)
    return np.stack([x * cosine + z * sine, y, z * cosine - x * sine], axis=-1)


def assert_vectors_equal(actual: ArrayLike, expected: ArrayLike, tolerance: float = 1e-5) -> None:
    """Raises AssertionError, showing both, unless every component is within `tolerance`."""
    __tracebackhide__ = True
    got, wanted = np.asarray(actual, np.float64), np.asarray(expected, np.float64)
    if got.shape != wanted.shape or not (np.abs(got - wanted) <= tolerance).all():
        raise AssertionError(
            f"vectors differ by more than {tolerance:g}\n  actual:   {got.tolist()}\n  expected: {wanted.tolist()}"
        )
