"""Seeded random numbers and noise, from integer hashing alone."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simcli.base.arrays import F64
from simcli.maths.elementary import log, sin_cos

_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_WORD = (1 << 64) - 1


@dataclass
class Random:
    """SplitMix64 (Steele, Lea and Flood, 2014). Its whole state is the seed and how many numbers were drawn."""

    seed: int = 0
    drawn: int = 0

    def bits(self, count: int) -> NDArray[np.uint64]:
        steps = np.arange(self.drawn + 1, self.drawn + count + 1, dtype=np.uint64)
        self.drawn += count
        return _mix(steps * _GOLDEN_GAMMA + np.uint64(self.seed & _WORD))

    def uniform(self, count: int) -> F64:
        """In [0, 1)."""
        return _unit(self.bits(count))

    def normal(self, count: int) -> F64:
        """With mean 0 and deviation 1 (Box–Muller)."""
        radius = np.sqrt(-2.0 * log(1.0 - self.uniform(count)))
        return radius * sin_cos(math.tau * self.uniform(count))[1]

    def directions(self, count: int) -> F64:
        """(count, 3) unit vectors, spread evenly over the sphere."""
        height = 2.0 * self.uniform(count) - 1.0
        sine, cosine = sin_cos(math.tau * self.uniform(count))
        ring = np.sqrt(1.0 - height * height)
        return np.stack([ring * cosine, height, ring * sine], axis=-1)


def noise(points: ArrayLike, seed: int = 0, period: int | None = None) -> F64:
    """Smooth value noise in [0, 1) at points (..., d) of any dimension, with features one unit across.

    With a `period` it repeats after that many units along every axis.
    """
    where = np.asarray(points, np.float64)
    flat = where.reshape(-1, where.shape[-1]).T
    corners = np.floor(flat)
    t = flat - corners
    weights = t * t * t * (t * (t * 6.0 - 15.0) + 10.0)
    cells = np.fmod(corners, 4e18).astype(np.int64)

    def blend(axis: int, hashed: NDArray[np.uint64]) -> F64:
        if axis == len(cells):
            return _unit(hashed)
        sides = (cells[axis] + step if period is None else (cells[axis] + step) % period for step in (0, 1))
        low, high = (blend(axis + 1, _mix(hashed + side.view(np.uint64) * _GOLDEN_GAMMA)) for side in sides)
        return low + (high - low) * weights[axis]

    return blend(0, Random(seed).bits(1)).reshape(where.shape[:-1])


def fractal_noise(points: ArrayLike, seed: int = 0, octaves: int = 4, period: int | None = None) -> F64:
    """Octaves of `noise`, each twice as fine and half as strong as the last. In [0, 1)."""
    where = np.asarray(points, np.float64)
    value: Any = 0.0
    weight = 0.0
    for octave in range(octaves):
        fineness = 1 << octave
        value = value + noise(where * fineness, seed + 7919 * octave, period and period * fineness) / fineness
        weight += 1.0 / fineness
    return value / weight


def _mix(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    words = (words ^ (words >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return words ^ (words >> np.uint64(31))


def _unit(words: NDArray[np.uint64]) -> F64:
    return (words >> np.uint64(11)).astype(np.float64) / float(1 << 53)
