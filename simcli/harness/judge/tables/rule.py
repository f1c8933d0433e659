"""What a comparison of tables lets pass: the tolerances given or, without any, what rounding may cost."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from simcli.base.arrays import F64
from simcli.base.errors import InputError

EVERY_COLUMN = "*"
ABSOLUTE = 1e-9
_OF_SPREAD = 1e-7
_OF_SIZE = 1e-13
"""A few hundred steps of a 64-bit float."""
_LEAST_SPREAD = 0.5
"""Leaves a constant some room, and still tells apart latitudes that have seven decimals."""
_JUMP = 100
_SINGLE_RANGE = 1024
"""Beyond this, what a 32-bit float loses is too much to call noise: at a UTM northing it is half a metre."""


@dataclass(frozen=True, kw_only=True)
class TableRule:
    """A number passes if it is within `abs_tolerance + rel_tolerance * |expected|`.

    Each tolerance is one number, or a number for each column name, with `"*"` for the columns not named.
    """

    exact: bool = False
    """Numbers must be equal, however they are spelled. Tolerances and angles are not used."""
    abs_tolerance: float | Mapping[str, float] = field(default_factory=dict)
    rel_tolerance: float | Mapping[str, float] = field(default_factory=dict)
    key: Sequence[str] = ()
    """The columns that identify a row. By default a tick or time column and a name column, where there are such."""
    ignore_columns: Sequence[str] = ()
    degrees: Sequence[str] = ()
    radians: Sequence[str] = ()
    """Columns that wrap around. Heading, pitch, roll and yaw do by default."""

    def __post_init__(self) -> None:
        for name in ("key", "ignore_columns", "degrees", "radians"):
            if isinstance(names := getattr(self, name), str):
                object.__setattr__(self, name, (names,))
        for name in ("abs_tolerance", "rel_tolerance"):
            for amount in by_column(getattr(self, name)).values():
                if not 0 <= amount < math.inf:
                    raise InputError(f"{amount!r} is not a tolerance", place=name, remedy="Use a number, 0 or more.")

    @property
    def named_columns(self) -> list[str]:
        names = (*by_column(self.abs_tolerance), *by_column(self.rel_tolerance), *self.key, *self.ignore_columns)
        return [name for name in (*names, *self.degrees, *self.radians) if name != EVERY_COLUMN]


def by_column(tolerance: float | Mapping[str, float]) -> Mapping[str, float]:
    return tolerance if isinstance(tolerance, Mapping) else {EVERY_COLUMN: tolerance}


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
