"""Compares two tables: columns by name, rows by key, numbers within tolerances."""

import dataclasses
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from simcli.base.arrays import F64, I64, Bools
from simcli.formats.numerals import is_number
from simcli.formats.poses import is_unit, pose_columns, pose_format_of, quaternions_among
from simcli.formats.table import Table, column_key, is_unnamed, read_table
from simcli.formats.text import FilePath
from simcli.harness.judge.tables.rows import comparable_texts, default_key, match_rows
from simcli.harness.judge.tables.rule import ABSOLUTE, EVERY_COLUMN, TableRule, by_column, rounding_noise, spread
from simcli.harness.wording import count_of, rounded_up, some_of

DEFAULT_RULE = TableRule()
_INTEGER = re.compile(r"[+-]?\d{1,308}", re.ASCII)
_ANGLE = re.compile(r"(?:.*[\W_])?(?:heading|pitch|roll|yaw)(?:[\W_]*(deg|degrees|°|rad|radians)\W*)?", re.IGNORECASE)


@dataclass(frozen=True)
class ColumnDivergence:
    """Where one column first differs."""

    column: str
    row: str
    """Its key, as in `tick 31, name camera`."""
    expected_line: int
    actual_line: int
    expected: str
    actual: str
    rows: int
    """How many rows of the column differ."""
    numeric: bool
    """Whether only finite numbers differ, so that a tolerance could pass the column."""


@dataclass(frozen=True)
class TableDifference:
    columns: tuple[str, ...]
    """Those of either table."""
    key: tuple[str, ...]
    compared_rows: int
    compared_columns: int
    missing_columns: tuple[str, ...]
    extra_columns: tuple[str, ...]
    missing_rows: int
    extra_rows: int
    first_missing_row: str | None
    first_extra_row: str | None
    divergences: tuple[ColumnDivergence, ...]
    """One for each column that differs, the earliest first."""
    passing_abs_tolerance: dict[str, float]
    """For each column whose numbers differ at all, the least tolerance that passes them, rounded up to two digits."""
    spreads: dict[str, float] = dataclasses.field(default_factory=dict)
    """For the same columns, how much the expected numbers vary. A tolerance near that would pass anything."""

    @property
    def passed(self) -> bool:
        return not self._problems()

    @property
    def summary(self) -> str:
        agreement = f"{count_of(self.compared_rows, 'row')} of {count_of(self.compared_columns, 'column')} agree"
        return "; ".join(self._problems()) or agreement

    def to_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def _problems(self) -> list[str]:
        problems = []
        if self.divergences:
            first, *others = self.divergences
            values = f"{first.actual or 'empty'}, expected {first.expected or 'empty'}"
            problems.append(f"{first.column} differs from {first.row} ({values}) in {count_of(first.rows, 'row')}")
            if others:
                problems.append(f"also {some_of([each.column for each in others])}")
        for word, names in (("missing", self.missing_columns), ("extra", self.extra_columns)):
            if names:
                problems.append(f"{count_of(len(names), f'{word} column')}: {some_of(names)}")
        if self.missing_rows:
            problems.append(f"{count_of(self.missing_rows, 'missing row')}, from {self.first_missing_row}")
        if self.extra_rows:
            problems.append(f"{count_of(self.extra_rows, 'extra row')}, from {self.first_extra_row}")
        return problems or ([] if self.compared_rows * self.compared_columns else ["there is nothing to compare"])


def compare_tables(
    expected: Table | FilePath, actual: Table | FilePath, rule: TableRule = DEFAULT_RULE
) -> TableDifference:
    expected, actual = read_pair(expected, actual, rule.named_columns)
    ignored = set(map(column_key, rule.ignore_columns))
    wanted, given = (
        [name for name in _data_columns(table) if column_key(name) not in ignored] for table in (expected, actual)
    )
    shared = [column for column in wanted if actual.find(column)]
    key = [str(column) for name in rule.key if (column := expected.find(name)) in shared]
    key = key or default_key(shared, expected)
    distances = {column: 0 if rule.exact else _given(rule.abs_tolerance, column, alone=True) for column in key}
    partners = match_rows(expected, actual, distances)
    rows = np.flatnonzero(partners >= 0)
    signs = {} if rule.exact else _quaternion_signs(expected, actual, rows, partners[rows])
    matched = _Matched(expected, actual, rows, partners[rows], key, signs)
    judged = {column: matched.judge(column, rule) for column in shared if column not in key}
    found = [divergence for divergence, _ in judged.values() if divergence]
    missing, extra = np.flatnonzero(partners < 0), np.setdiff1d(np.arange(len(actual)), partners)
    extra_columns = tuple(column for column in given if not expected.find(column))
    passing = {column: least for column, (_, least) in judged.items() if 0 < least < math.inf}
    numbers = {column: expected.numbers_or_nan(column) for column in passing}
    return TableDifference(
        columns=(*expected.columns, *(column for column in actual.columns if not expected.find(column))),
        key=tuple(key),
        compared_rows=len(rows),
        compared_columns=len(shared),
        missing_columns=tuple(column for column in wanted if column not in shared),
        extra_columns=extra_columns,
        missing_rows=len(missing),
        extra_rows=len(extra),
        first_missing_row=_label(expected, missing[0], key) if len(missing) else None,
        first_extra_row=_label(actual, extra[0], key) if len(extra) else None,
        divergences=tuple(sorted(found, key=lambda each: each.expected_line)),
        passing_abs_tolerance=passing,
        spreads={column: spread(values[np.isfinite(values)]) for column, values in numbers.items()},
    )


def read_pair(expected: Table | FilePath, actual: Table | FilePath, named: Sequence[str] = ()) -> tuple[Table, Table]:
    """A trajectory file without a header gets the usual names for its columns, unless `named` calls one by number."""
    if not isinstance(expected, Table):
        expected = read_table(expected, expect=("tick", "time", "name", "x", "y", "z", *named))
    if not isinstance(actual, Table):
        actual = read_table(actual, expect=expected.columns)
    if len(expected.columns) != len(actual.columns) or (expected.has_header and actual.has_header):
        return expected, actual
    if (layout := pose_format_of(expected) or pose_format_of(actual)) is None:
        return expected, actual
    names = layout.columns
    if headed := [table for table in (expected, actual) if table.has_header]:
        known = pose_columns(headed[0], layout).values()
        names = (*known, *(column for column in headed[0].columns if column not in known))
    if not set(map(column_key, named)).isdisjoint(map(column_key, filter(is_unnamed, expected.columns[: len(names)]))):
        return expected, actual
    first, second = (table if table.has_header else table.renamed(names) for table in (expected, actual))
    return first, second


def _quaternion_signs(expected: Table, actual: Table, expected_rows: I64, actual_rows: I64) -> dict[str, F64]:
    """For each column of a quaternion, −1 in the rows where the actual table has −q, which is the same rotation."""
    signs: dict[str, F64] = {}
    for columns in quaternions_among(column for column in expected.columns if actual.find(column)):
        wanted = np.stack([expected.numbers_or_nan(column)[expected_rows] for column in columns], axis=-1)
        given = np.stack([actual.numbers_or_nan(column)[actual_rows] for column in columns], axis=-1)
        with np.errstate(over="ignore", invalid="ignore"):
            opposed = (wanted * given).sum(axis=-1) < 0
        # Where a component is unchanged, the others did change, and are the ones to name.
        opposed &= ~((wanted == given) & (np.abs(wanted) > 0.01)).any(axis=-1)
        if re.search(r"\d\W*$", columns[0]):
            opposed &= is_unit(wanted)  # `q0` to `q3` may as well be the joints of an arm
        signs |= dict.fromkeys(columns, np.where(opposed, -1.0, 1.0))
    return signs


def _data_columns(table: Table) -> tuple[str, ...]:
    """pandas and R number the rows in a first column with no name, from 0 and from 1."""
    if table.columns[:1] == ("column 1",) and table.columns[1:2] not in ((), ("column 2",)):
        offsets = set((table.numbers_or_nan("column 1") - np.arange(len(table))).tolist())
        if offsets in ({0}, {1}):
            return table.columns[1:]
    return table.columns


@dataclass(frozen=True)
class _Matched:
    expected: Table
    actual: Table
    expected_rows: I64
    actual_rows: I64
    key: list[str]
    signs: dict[str, F64]

    def judge(self, column: str, rule: TableRule) -> tuple[ColumnDivergence | None, float]:
        """Where the column first differs, and the least absolute tolerance that passes its numbers."""
        wanted = self.expected.numbers_or_nan(column)[self.expected_rows]
        given = self.actual.numbers_or_nan(column)[self.actual_rows] * self.signs.get(column, 1.0)
        finite = np.isfinite(wanted) & np.isfinite(given)
        off = np.zeros(len(wanted), bool)
        off[finite], least = _measure(
            wanted[finite], given[finite], *self._gaps(column, wanted, given, finite), column, rule
        )
        unlike = self._unlike(column, wanted, given, finite)
        failing = np.flatnonzero(unlike | off)
        if not len(failing):
            return None, rounded_up(least)
        expected_row, actual_row = self.expected_rows[failing[0]], self.actual_rows[failing[0]]
        divergence = ColumnDivergence(
            column=column,
            row=_label(self.expected, expected_row, self.key),
            expected_line=self.expected.lines[expected_row],
            actual_line=self.actual.lines[actual_row],
            expected=self.expected.text(column, expected_row),
            actual=self.actual.text(column, actual_row),
            rows=len(failing),
            numeric=not unlike.any() and rounded_up(least) < math.inf,
        )
        return divergence, rounded_up(least)

    def _gaps(self, column: str, wanted: F64, given: F64, finite: Bools) -> tuple[F64, Bools]:
        """How far each finite number is off, and whether it is a count or an identifier, which is never rounded."""
        with np.errstate(over="ignore", invalid="ignore"):
            gaps = np.abs(given - wanted)
        long = finite & (np.maximum(np.abs(wanted), np.abs(given)) >= 2**53)
        whole = ~long & (not ((wanted[finite] % 1).any() or (given[finite] % 1).any()))
        if long.any() and column not in self.signs:
            first, second = self.expected.texts(column), self.actual.texts(column)
            expected_rows, actual_rows = self.expected_rows.tolist(), self.actual_rows.tolist()
            for row in np.flatnonzero(long).tolist():
                texts = first[expected_rows[row]], second[actual_rows[row]]
                if texts[0] != texts[1] and all(map(_INTEGER.fullmatch, texts)):
                    gaps[row], whole[row] = abs(int(texts[0]) - int(texts[1])), True
        return gaps[finite], whole[finite]

    def _unlike(self, column: str, wanted: F64, given: F64, finite: Bools) -> Bools:
        """The cells that differ in a way that no tolerance covers: text, NaN and infinities."""
        unlike = np.zeros(len(wanted), bool)
        rows = np.flatnonzero(~finite).tolist()
        if rows:
            first, second = comparable_texts(self.expected, column), comparable_texts(self.actual, column)
            expected_rows, actual_rows = self.expected_rows.tolist(), self.actual_rows.tolist()
            for row in rows:
                texts = first[expected_rows[row]], second[actual_rows[row]]
                unlike[row] = texts[0] != texts[1] and not _spelled_otherwise(texts, wanted[row], given[row])
        return unlike


def _spelled_otherwise(texts: tuple[str, str], wanted: float, given: float) -> bool:
    if math.isnan(wanted) and math.isnan(given):
        return all(not text or is_number(text) for text in texts)  # pandas writes NaN as an empty cell
    # Identifiers and hashes can look like numbers that a float cannot hold.
    return wanted == given and not all(re.fullmatch(r"-?\d+(?:[de]\d+)?", text, re.IGNORECASE) for text in texts)


def _measure(wanted: F64, given: F64, gaps: F64, whole: Bools, column: str, rule: TableRule) -> tuple[Bools, float]:
    """Which of the finite numbers fail, and the least absolute tolerance for this column that would pass them all."""
    absolute, relative = _given(rule.abs_tolerance, column), _given(rule.rel_tolerance, column)
    with np.errstate(over="ignore", invalid="ignore"):
        distance, size = gaps, np.abs(wanted)
        if turn := _full_turn(column, rule):
            distance = np.nan_to_num(np.minimum(distance % turn, turn - distance % turn), nan=turn)
        excess = np.nan_to_num(distance - (relative or 0) * size, nan=0.0, posinf=math.inf)
    if rule.exact:
        failing = gaps > 0
    elif absolute is None and relative is None and excess.any():
        failing = excess > ABSOLUTE + np.where(whole, 0.0, rounding_noise(wanted, given))
    else:
        failing = excess > (ABSOLUTE if absolute is None else absolute)
    return failing, float(excess.max(initial=0))


def _given(tolerance: float | Mapping[str, float], column: str, *, alone: bool = False) -> float | None:
    """The column's tolerance; with `alone`, only one that was given for it by name."""
    amounts = {column_key(name): amount for name, amount in by_column(tolerance).items()}
    return amounts.get(column_key(column), None if alone else amounts.get(EVERY_COLUMN))


def _full_turn(column: str, rule: TableRule) -> float | None:
    for names, turn in ((rule.radians, math.tau), (rule.degrees, 360.0)):
        if column_key(column) in map(column_key, names):
            return turn
    if match := _ANGLE.fullmatch(column):
        return math.tau if (match[1] or "").lower().startswith("rad") else 360.0
    return None


def _label(table: Table, row: int, key: list[str]) -> str:
    return ", ".join(f"{column} {table.text(column, row)}" for column in key) or f"line {table.lines[row]}"
