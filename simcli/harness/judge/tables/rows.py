"""Pairs the rows of two tables by key."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from simcli.base.arrays import F64, I64
from simcli.formats.poses import time_unit_of
from simcli.formats.table import Table, column_key
from simcli.harness.judge.tables.rule import spread

_COUNTERS = ("tick", "step", "frame")
_NAMES = ("name", "id", "entity", "body", "object")
_OF_INTERVAL = 0.01
_SINGLE_PRECISION = 2e-7
_UNIX_SECONDS = (1e8, 1e10)


def default_key(shared: Sequence[str], table: Table) -> list[str]:
    clocks = (*_COUNTERS, "time", "t", *filter(time_unit_of, shared))
    choices = ([column for name in names if (column := table.find(name)) in shared] for names in (clocks, _NAMES))
    return [str(found[0]) for found in choices if found]


def comparable_texts(table: Table, column: str) -> list[str]:
    """macOS writes an accent apart from its letter, and other systems write the two as one character."""
    return [unicodedata.normalize("NFC", text) for text in table.texts(column)]


def match_rows(expected: Table, actual: Table, key: dict[str, float | None]) -> I64:
    """For each expected row, the actual row with its key, or -1. Rows that share a key pair up in file order.

    `key` gives each column the distance within which two numbers are the same, or None for the default.
    """
    count = len(expected)
    codes = np.zeros(count + len(actual), np.int64)
    # Times come last, so that each entity's are paired by its own sampling interval.
    for column in sorted(key, key=lambda column: bool(time_unit_of(column))):
        codes = _refine(codes, expected, actual, column, key[column])
    codes = _combine(codes, np.concatenate((_occurrences(codes[:count]), _occurrences(codes[count:]))))
    row_of_code = np.full(len(codes), -1)
    row_of_code[codes[count:]] = np.arange(len(actual))
    return row_of_code[codes[:count]]


def _combine(first: I64, second: I64) -> I64:
    """Codes that rise with `first`, and within it with `second`."""
    return np.unique(first * len(first) + second, return_inverse=True)[1]


def _refine(groups: I64, expected: Table, actual: Table, column: str, distance: float | None) -> I64:
    """Splits groups of rows, which run through both tables, by one more column."""

    def by_text() -> I64:
        seen: dict[str, int] = {}
        texts = comparable_texts(expected, column) + comparable_texts(actual, column)
        return _combine(groups, np.array([seen.setdefault(text, len(seen)) for text in texts], np.int64))

    values = np.concatenate((expected.numbers_or_nan(column), actual.numbers_or_nan(column)))
    size, is_time = np.abs(values).max(initial=0), bool(time_unit_of(column))
    if not size < (2**64 if is_time else 2**53):
        return by_text()
    codes = _combine(groups, np.unique(values, return_inverse=True)[1])
    rows = np.unique(codes, return_index=True)[1]
    distinct, owners = values[rows], groups[rows]
    sides = [np.isin(np.arange(len(rows)), own) for own in np.split(codes, [len(expected)])]
    within = distance
    if within is None and (is_time or (column_key(column) in _COUNTERS and (distinct % 1).any())):
        by_interval = filter(None, (_time_tolerance(distinct[side], owners[side]) for side in sides))
        within = min(by_interval, default=1e-12 + _SINGLE_PRECISION * min(size, 1.0) + 1e-15 * size)
    elif within is None:
        within = _SINGLE_PRECISION * min(size, spread(distinct)) + 1e-12 if (distinct % 1).any() else 0.0
    if size >= 2**53 and within < np.spacing(size):
        return by_text()  # digits that a float does not hold would count
    if len(rows) < 2:
        return codes
    apart = (np.diff(distinct) > within) | (np.diff(owners) != 0)
    # Two values of one file are never the same, as in timestamps that differ only in their last digits.
    for side in sides:
        apart |= side[1:] & side[:-1]
    runs = np.concatenate(([0], np.cumsum(apart)))
    crowded = np.bincount(runs) > 2
    return np.concatenate(([0], np.cumsum(apart | (crowded[runs[1:]] & (distance is None)))))[codes]


def _time_tolerance(times: F64, owners: I64) -> float | None:
    """A fraction of the sampling interval, if there is one. The times rise for each owner."""
    steps = np.sort(np.diff(times)[np.diff(owners) == 0])
    if not len(steps):
        return None
    interval = steps[(len(steps) - 1) // 2]
    # Late in a long run, a 32-bit clock is coarser than that fraction.
    tolerance = max(_OF_INTERVAL * interval, min(_SINGLE_PRECISION * spread(times), interval / 4))
    # Unix times match within half a second at most, however far apart the rows are.
    is_unix = _UNIX_SECONDS[0] < times.min() and times.max() < _UNIX_SECONDS[1]
    return float(min(tolerance, 0.5) if is_unix else tolerance)


def _occurrences(codes: I64) -> I64:
    """How many earlier rows have each row's code."""
    order = np.argsort(codes, kind="stable")
    earlier = np.empty(len(codes), np.int64)
    earlier[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return earlier
