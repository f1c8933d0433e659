"""Pairs the rows of two tables by key."""

from collections.abc import Sequence

import numpy as np

from simcli.base.arrays import I64
from simcli.formats.table import Table

_CLOCKS = ("tick", "step", "frame", "time", "t")
_NAMES = ("name", "id", "entity", "body", "object")
_CLOCK_PRECISION = 2e-7
"""Times match if they agree as closely as a 32-bit float can."""


def default_key(shared: Sequence[str], table: Table) -> list[str]:
    choices = ([column for name in names if (column := table.find(name)) in shared] for names in (_CLOCKS, _NAMES))
    return [str(found[0]) for found in choices if found]


def match_rows(expected: Table, actual: Table, key: dict[str, float | None]) -> I64:
    """For each expected row, the actual row with its key, or -1. Rows that share a key pair up in file order.

    `key` gives each column the distance within which two numbers are the same, or None for the default.
    """
    count = len(expected)
    codes = np.zeros(count + len(actual), np.int64)
    for column, distance in key.items():
        codes = _combine(codes, _codes(expected, actual, column, distance))
    codes = _combine(codes, np.concatenate((_occurrences(codes[:count]), _occurrences(codes[count:]))))
    row_of_code = np.full(len(codes), -1)
    row_of_code[codes[count:]] = np.arange(len(actual))
    return row_of_code[codes[:count]]


def _combine(first: I64, second: I64) -> I64:
    return np.unique(first * len(first) + second, return_inverse=True)[1]


def _codes(expected: Table, actual: Table, column: str, distance: float | None) -> I64:
    """A number for each row of both tables, which is the same where the column's value is."""
    values = np.concatenate((expected.numbers_or_nan(column), actual.numbers_or_nan(column)))
    if not (np.abs(values) < 2**53).all():
        seen: dict[str, int] = {}
        return np.array([seen.setdefault(text, len(seen)) for text in expected.texts(column) + actual.texts(column)])
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) < 2 or (distance is None and not (distinct % 1).any()):
        return codes
    gaps = np.diff(distinct)
    apart = gaps > (_CLOCK_PRECISION * np.abs(distinct[1:]) + 1e-12 if distance is None else distance)
    # Two values of one file are never the same, as in timestamps that differ only in their last digits.
    for own in (codes[: len(expected)], codes[len(expected) :]):
        present = np.zeros(len(distinct), bool)
        present[own] = True
        apart |= present[1:] & present[:-1]
    groups = np.concatenate(([0], np.cumsum(apart)))
    crowded = np.bincount(groups) > 2
    return np.concatenate(([0], np.cumsum(apart | (crowded[groups[1:]] & (distance is None)))))[codes]


def _occurrences(codes: I64) -> I64:
    """How many earlier rows have each row's code."""
    order = np.argsort(codes, kind="stable")
    earlier = np.empty(len(codes), np.int64)
    earlier[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return earlier
