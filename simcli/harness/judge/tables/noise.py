"""How far rounding alone may take a number, where no tolerance is given."""

import numpy as np

from simcli.base.arrays import F64

ABSOLUTE = 1e-9
_OF_SPREAD = 1e-7
_OF_SIZE = 1e-13
"""A few hundred steps of a 64-bit float."""
_LEAST_SPREAD = 0.5
"""Leaves a constant some room, and still tells apart latitudes that have seven decimals."""
_JUMP = 100
_SINGLE_RANGE = 1024
"""Beyond this, what a 32-bit float loses is too much to call noise: at a UTM northing it is half a metre."""


def rounding_noise(wanted: F64, given: F64) -> F64:
    """For each number of a column. It follows how much the column varies, as an origin far away adds no error."""
    size = np.abs(wanted)
    noise = _OF_SPREAD * np.minimum(size, max(spread(wanted), _LEAST_SPREAD)) + _OF_SIZE * size
    if size.max(initial=0) < _SINGLE_RANGE and (_is_single_of(wanted, given) or _is_single_of(given, wanted)):
        return np.maximum(noise, _OF_SPREAD * size)
    return noise


def spread(values: F64) -> float:
    """The range of finite values, less any jump that dwarfs the rest, as from a 0 that stands for "no fix yet"."""
    with np.errstate(over="ignore"):
        gaps = np.sort(np.diff(np.unique(values)))
        totals = np.concatenate(([0.0], np.cumsum(gaps)))
        jumps = (gaps > _JUMP * totals[:-1]) & (np.arange(len(gaps)) >= max(len(gaps) // 2, 1))
    return float(min(totals[jumps.argmax() if jumps.any() else -1], np.finfo(np.float64).max))


def _is_single_of(single: F64, double: F64) -> bool:
    with np.errstate(over="ignore"):
        return bool((single == double.astype(np.float32)).all())
