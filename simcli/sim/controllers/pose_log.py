"""Reads another program's log of poses, and turns it into simcli's axes and time."""

import contextlib
import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from simcli import maths
from simcli.base.arrays import F64, I64
from simcli.base.errors import InputError, suggest, warn
from simcli.formats import poses
from simcli.formats.table import Table, column_key, read_table
from simcli.maths.quaternions import from_matrices
from simcli.model.options import REQUIRED, option
from simcli.model.spec.document import TimeSpec

_POSITION, _ANGLES, _QUATERNION = ("x", "y", "z"), ("heading", "pitch", "roll"), ("qx", "qy", "qz", "qw")
_ROLES = ("tick", "time", "name", *_POSITION, *_ANGLES, *_QUATERNION)
_USUAL_NAMES = {"tick": ("frame", "step"), "time": ("t",), "heading": ("yaw",)}
_IMPLIED = re.compile(r"tick|frame|step|v[xyz]|(?:vrsr|b[wa]rss)[xyz](?:\[.*])?")
"""Unused columns that need no warning: a second clock, the velocities of a dump, and EuRoC's velocities and biases."""
_DIRECTIONS = {"L": (1, 0, 0), "R": (-1, 0, 0), "U": (0, 1, 0), "D": (0, -1, 0), "F": (0, 0, 1), "B": (0, 0, -1)}
_OPTICAL = "RDF"
_NO_SECONDS = 1e11
"""A clock beyond this, which is the year 5138 in Unix seconds, counts in a finer unit."""


class _Convention(NamedTuple):
    axes: list[int]
    """Which of the file's axes become X, Y and Z."""
    signs: tuple[int, int, int]
    angle_signs: tuple[int, int, int]


# By up axis and left-handedness. Each keeps forward, up and right what they were.
_CONVENTIONS = {
    ("y", False): _Convention([0, 1, 2], (1, 1, 1), (1, 1, 1)),
    ("y", True): _Convention([0, 1, 2], (-1, 1, 1), (-1, -1, -1)),
    ("z", False): _Convention([1, 2, 0], (1, 1, 1), (1, -1, 1)),
    ("z", True): _Convention([1, 2, 0], (-1, 1, 1), (-1, 1, 1)),
    ("-y", False): _Convention([0, 1, 2], (-1, -1, 1), (-1, 1, 1)),
    ("-y", True): _Convention([0, 1, 2], (1, -1, 1), (1, 1, -1)),
}


class _Defaults(NamedTuple):
    up: str = "y"
    body_axes: str | None = None
    time_unit: float | None = None
    start_time: float | Literal["first"] = 0.0


_BY_LAYOUT = {
    poses.TUM: _Defaults("z", _OPTICAL, None, "first"),
    poses.KITTI: _Defaults("-y", _OPTICAL, 0.1),
    poses.EUROC: _Defaults("z", "URF", 1e-9, "first"),
}


@dataclass(frozen=True, kw_only=True, eq=False)
class LogOptions:
    file: Path = option(REQUIRED, "A CSV of times and poses, or a TUM, KITTI or EuRoC trajectory.")
    entity: str | None = option(None, "Which rows, if there is a name column. By default the entity's own name.")
    columns: dict[str, str] = option({}, f"The file's names for any of: {', '.join(_ROLES)}.")
    ignore_columns: tuple[str, ...] = option((), 'Columns to leave unused with no warning; `"*"` is all of them.')
    start_time: float | Literal["first"] | None = option(None, "What the file's clock reads at tick 0.")
    time_unit: Literal["s", "ms", "us", "ns"] | float | None = option(
        None, "The unit of the file's clock, by name or in seconds.", above=0
    )
    left_handed: bool = option(False, 'For Unity (with `up = "y"`) and Unreal (with `up = "z"`).')
    up: Literal["y", "z", "-y"] | None = option(None, "The file's up axis. With `z`, its forward axis is X.")
    body_axes: str | None = option(None, 'Where the posed body\'s X, Y and Z point, as in `"FLU"`, or `"optical"`.')
    angles: Literal["degrees", "radians"] = option("degrees", "The unit of the file's angles.")
    scale: float = option(1.0, "Multiplies positions.")

    def __post_init__(self) -> None:
        for role in self.columns:
            if role not in _ROLES:
                raise ValueError(f"columns: unknown key {role!r}. {suggest(role, _ROLES)}")
        if self.body_axes is not None:
            _body_matrix(self.body_axes, self.left_handed)


@dataclass(frozen=True)
class Track:
    """One entity's rows in simcli's axes. A column that the file lacks is NaN, and leaves the pose as it is."""

    by_tick: bool
    times: F64
    """In the scene's ticks or seconds."""
    positions: F64
    angles: F64
    quaternions: F64 | None
    mounting: F64 | None
    """The entity's rotation within the body that the file poses, if their axes differ."""


class Log:
    """One file, for all the controllers that follow it."""

    def __init__(self, file: Path, readers: Sequence[LogOptions]) -> None:
        mapped = {name for each in readers for name in each.columns.values()}
        self._table = table = read_table(file, expect=(*_ROLES, *mapped), for_scene=True)
        self._numbers = functools.cache(table.numbers)
        self._rows_by_name = functools.cache(functools.partial(_rows_by_name, table))
        self._unused = self._unused_by(readers)

    def track(self, options: LogOptions, entity: str, clock: TimeSpec) -> Track:
        table = self._table
        found, layout, defaults = self._roles(options)
        if layout is not poses.KITTI:
            _check_roles(table, found)
        rows = self._rows(found.get("name"), entity)

        def read(roles: Sequence[str]) -> F64:
            blank = np.full(len(rows), np.nan)
            return np.stack([self._numbers(found[role])[rows] if role in found else blank for role in roles], axis=-1)

        by_tick, times = self._times(options, found, defaults, rows, entity, clock)
        kept = self._advancing(times, rows, repeats_allowed=layout is not None)
        rows, times = rows[kept], times[kept]
        convention = _CONVENTIONS[options.up or defaults.up, options.left_handed]
        positions = read(_POSITION)[:, convention.axes] * convention.signs * options.scale
        angles = read(_ANGLES) * convention.angle_signs
        quaternions = read(_QUATERNION) if "qw" in found else None
        if layout is poses.KITTI:
            quaternions = from_matrices(self._matrices(read(layout.columns)))
        if quaternions is not None:
            # An axis of rotation changes sign once more under a mirror.
            axis = quaternions[:, convention.axes] * convention.signs * (-1 if options.left_handed else 1)
            quaternions = maths.normalize(np.concatenate([axis, quaternions[:, 3:]], axis=-1))
        mounting = None
        if body_axes := options.body_axes or (None if options.left_handed else defaults.body_axes):
            world = np.eye(3)[convention.axes] * np.array(convention.signs)[:, None]
            mounting = maths.matmul(world, _body_matrix(body_axes, options.left_handed).T)
        self._warn_of_unused_columns()
        degrees = maths.degrees(angles) if options.angles == "radians" else angles
        return Track(by_tick, times, positions, degrees, quaternions, mounting)

    def _roles(self, options: LogOptions) -> tuple[dict[str, str], poses.PoseFormat | None, _Defaults]:
        """The column for each role. Simcli's own names and the mapped ones come before any format's."""
        table = self._table
        found = {role: column for role in _ROLES if (column := _find(table, role, options.columns))}
        has_clock = bool(found.keys() & {"tick", "time"})
        if has_clock and found.keys() & {*_POSITION, *_ANGLES, *_QUATERNION}:
            return found, None, _Defaults()
        if "tick" not in found and (layout := self._layout):
            named = poses.pose_columns(table, layout)
            named |= {role: named[f"t{role}"] for role in _POSITION}
            if "timestamp" in named:
                named["time"] = named["timestamp"]
            unit = poses.SECONDS[poses.time_unit_of(named.get("time", "")) or "s"]
            defaults = _BY_LAYOUT[layout] if unit == 1 else _BY_LAYOUT[layout]._replace(time_unit=unit)
            return named | {role: found[role] for role in options.columns}, layout, defaults
        for column in () if has_clock else table.columns:
            if name := poses.time_unit_of(column):
                unit = poses.SECONDS[name]
                start: float | Literal["first"] = "first" if "stamp" in column_key(column) else 0.0
                return (
                    found | {"time": column},
                    None,
                    _Defaults(time_unit=None if unit == 1 else unit, start_time=start),
                )
        return found, None, _Defaults()

    @functools.cached_property
    def _layout(self) -> poses.PoseFormat | None:
        return poses.pose_format_of(self._table)

    def _rows(self, column: str | None, entity: str) -> I64:
        table = self._table
        if not len(table):
            raise InputError("there is a header, but no row", file=table.file, remedy="Write a row for each pose.")
        if column is None:
            return np.arange(len(table))
        by_name = self._rows_by_name(column)
        spellings = by_name.get(_loosely(entity), {})
        if len(spellings) == 1:
            (entity,) = spellings
        elif entity in spellings:
            names = ", ".join(map(repr, spellings))
            warn(f"{table.file}: of the names {names}, only the rows of {entity!r} are followed")
        else:
            choices = (name for alike in by_name.values() for name in alike if name)
            remedy = f"{suggest(entity, choices)} The option `entity` chooses the rows."
            raise InputError(f"no row is named {entity!r}", file=table.file, remedy=remedy)
        return np.array(spellings[entity])

    def _times(
        self, options: LogOptions, found: dict[str, str], defaults: _Defaults, rows: I64, entity: str, clock: TimeSpec
    ) -> tuple[bool, F64]:
        """Whether they are ticks, and the rows' times in the scene."""
        given = options.time_unit
        unit = poses.SECONDS[given] if isinstance(given, str) else given or defaults.time_unit
        wants_time = "time" in found and ("time" in options.columns or unit) and "tick" not in options.columns
        column = found.get("tick" if "tick" in found and not wants_time else "time")
        by_tick = column == found.get("tick") and unit is None
        stamps = self._numbers(column) if column else np.arange(len(self._table)).astype(np.float64)
        start = defaults.start_time if options.start_time is None else options.start_time
        origin = stamps.min() if start == "first" else start
        times = (stamps[rows] - origin) * (unit or 1.0)
        if unit is None and not by_tick and abs(stamps[0]) > _NO_SECONDS:
            warn(f'{self._table.file}: {column} is too large for seconds. Give a `time_unit`, such as "ns".')

        end = clock.last_tick if by_tick else clock.seconds(clock.last_tick)

        def is_outside(first: float, last: float) -> bool:
            return (first >= end and first > 0) or (last <= 0 and first < 0)

        if is_outside(times[0], times[-1]):
            whole = is_outside(*(np.array([stamps.min(), stamps.max()]) - origin) * (unit or 1.0))
            span, what = (stamps, "the log") if whole else (stamps[rows], f"the log of {entity!r}")
            run = f"{origin:.15g} to {origin + end / (unit or 1.0):.15g}"
            warn(
                f"{self._table.file}: {what}, from {column or 'row'} {span.min():.15g} to {span.max():.15g}, lies "
                f'outside the run, from {run}, so the pose never changes. Give a `start_time`, such as "first".'
            )
        return by_tick, times

    def _advancing(self, times: F64, rows: I64, *, repeats_allowed: bool) -> I64:
        """The rows to keep. Motion capture now and then stamps two poses alike, and the later one counts."""
        table, steps = self._table, np.diff(times)
        if (wrong := np.flatnonzero(steps < 0 if repeats_allowed else steps <= 0)).size:
            remedy = (
                'Sort the rows or, if they are of several entities, map the name column: columns = { name = "id" }.'
            )
            place = f"line {table.lines[rows[wrong[0] + 1]]}"
            raise InputError("time does not advance", file=table.file, place=place, remedy=remedy)
        if (repeats := np.flatnonzero(steps == 0)).size:
            line = table.lines[rows[repeats[0]]]
            warn(f"{table.file}: rows with the time of the next are skipped: {len(repeats):,}, from line {line}")
        return np.delete(np.arange(len(rows)), repeats)

    def _matrices(self, numbers: F64) -> F64:
        matrices = poses.matrices_of(numbers)
        if (wrong := np.flatnonzero(~poses.is_rotation(matrices))).size:
            place, remedy = f"line {self._table.lines[wrong[0]]}", "A KITTI row is a 3 × 4 pose, row by row."
            raise InputError("the matrix is not a rotation", file=self._table.file, place=place, remedy=remedy)
        return matrices

    def _unused_by(self, readers: Sequence[LogOptions]) -> list[str]:
        """Each reader may have its own columns in a wide file."""
        known: set[str] = set()
        for options in readers:
            with contextlib.suppress(InputError):  # raised again when that reader starts
                found = self._roles(options)[0]
                known.update(
                    column_key(column) for role, column in found.items() if not (role in _ANGLES and "qw" in found)
                )
            known.update(map(column_key, options.ignore_columns))
        return [
            column
            for column in (() if "*" in known else self._table.columns)
            if column_key(column) not in known
            and not _IMPLIED.fullmatch(column_key(column))
            and not poses.time_unit_of(column)
        ]

    def _warn_of_unused_columns(self) -> None:
        unused, self._unused = self._unused, []
        if unused:
            names = ", ".join(unused[:20]) + f" and {len(unused) - 20:,} more" * (len(unused) > 20)
            remedy = f'Map them, as in columns = {{ x = "{unused[0]}" }}, or list them in `ignore_columns`.'
            warn(f"{self._table.file}: unused columns: {names}. {remedy}")


def _find(table: Table, role: str, mapping: dict[str, str]) -> str | None:
    if role not in mapping:
        taken = [table.find(name) for name in mapping.values()]
        usual = (table.find(name) for name in (role, *_USUAL_NAMES.get(role, ())))
        return next((column for column in usual if column and column not in taken), None)
    if (column := table.find(mapping[role])) is None:
        raise InputError(
            f"there is no column {mapping[role]!r}", file=table.file, remedy=suggest(mapping[role], table.columns)
        )
    return column


def _check_roles(table: Table, found: dict[str, str]) -> None:
    def lacks(what: str, example: str) -> InputError:
        remedy = f"Its columns are {', '.join(table.columns[:20])}. Map them, as in columns = {example}."
        if not table.has_header:
            remedy += " A TUM row has 8 numbers and ends in a unit quaternion; a KITTI row has 12 and holds a rotation."
        return InputError(f"there is no {what} column", file=table.file, place="header", remedy=remedy)

    if not found.keys() & {"tick", "time"}:
        raise lacks("tick or time", '{ time = "seconds" }')
    if not found.keys() & {*_POSITION, *_ANGLES, *_QUATERNION}:
        raise lacks("position or rotation", '{ x = "pos_x", y = "pos_y", z = "pos_z" }')
    if 0 < len(missing := set(_QUATERNION) - found.keys()) < len(_QUATERNION):
        raise lacks(min(missing), '{ qw = "rot_w" }')


def _loosely(name: str) -> str:
    return column_key(name).strip(".")


def _rows_by_name(table: Table, column: str) -> dict[str, dict[str, list[int]]]:
    """The rows of each name, with the names that are spelled alike together."""
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(table.texts(column)):
        rows.setdefault(name, []).append(row)
    alike: dict[str, dict[str, list[int]]] = {}
    for name, own in rows.items():
        alike.setdefault(_loosely(name), {})[name] = own
    return alike


def _body_matrix(axes: str, left_handed: bool) -> F64:
    """Its columns are the body's X, Y and Z among an entity's left, up and forward."""
    letters = _OPTICAL if axes.lower() == "optical" else axes.upper()
    if not re.fullmatch("[LRUDFB]{3}", letters):
        raise ValueError(f'body_axes: {axes!r} is neither "optical" nor three of the letters F, B, L, R, U and D')
    matrix = np.array([_DIRECTIONS[letter] for letter in letters], np.float64).T
    if maths.determinant(matrix) != (-1 if left_handed else 1):
        raise ValueError(f"body_axes: {axes!r} are not the axes of a {'left' if left_handed else 'right'}-handed frame")
    return matrix
