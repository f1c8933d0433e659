"""Expected and actual trajectories, thinned out for the page to plot."""

import contextlib
import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from simcli.base.arrays import F64
from simcli.base.errors import InputError, SimcliError
from simcli.harness.judge.tables import TableDifference
from simcli.harness.judge.tables.difference import read_pair
from simcli.harness.judge.tables.rows import match_rows
from simcli.harness.record.digests import Values, ValuesByName
from simcli.harness.record.manifest import TRAJECTORY
from simcli.harness.record.recording import open_recording
from simcli.harness.record.results import ACTUAL, read_trajectory
from simcli.harness.record.verdict import Divergence, ScriptLine, Verdict

Plot = dict[str, Any]
Fields = dict[str, bool]
"""An entity's fields, and whether each differs."""

_SAMPLES = 400
_CLOSE_UP = 24
"""Every sample this near the divergence is kept."""
_FEWEST_ENTITIES, _MOST_ENTITIES, _MOST_FIELDS, _MOST_SERIES = 8, 200, 64, 800
_MOST_POINTS, _MOST_EVENTS, _TICKS_AT_ONCE = 40_000, 200, 1024
_DIGEST = re.compile("[0-9a-f]{16}")


@dataclass
class _Series:
    """One field of one entity. Each column of `points` is a sample: its number, x, expected and actual."""

    entity: str
    name: str
    differs: bool
    points: F64 = field(default_factory=lambda: np.empty((4, 0)))
    labels: dict[str, int] = field(default_factory=dict)
    """Text is plotted as its place in here."""

    def numbers(self, rows: Sequence[Values]) -> F64:
        values = [row.get(self.name) for row in rows]
        if {bool, str} & set(map(type, values)):
            codes = {value: self._code(value) for value in dict.fromkeys(values) if value is not None}
            values = [*map(codes.get, values)]
        return np.array(values, np.float64)

    def _code(self, value: object) -> int:
        return self.labels.setdefault(str(value).lower() if isinstance(value, bool) else str(value), len(self.labels))

    def add(self, points: F64, stride: int, near: float) -> None:
        self.points = np.hstack((self.points, _thinned(points, stride, near if self.differs else None)))

    def plain(self) -> dict[str, Any]:
        """`actual` is left out where it equals `expected`."""
        x, expected, actual = ([_short(value) for value in row] for row in self.points[1:].tolist())
        plain: dict[str, Any] = {"name": self.name, "x": x, "expected": expected}
        if self.labels:
            shown = {*expected, *actual}
            plain["labels"] = {code: text for text, code in self.labels.items() if code in shown}
        return plain | ({"actual": actual} if self.differs else {})


def scene_plot(verdict: Verdict, divergence: Divergence, folder: Path) -> Plot | None:
    """Reads the logs twice, to find what differs and then to sample it, so that they need not fit in memory."""

    def ticks() -> Iterator[tuple[ValuesByName, ...]]:
        return itertools.zip_longest(*(read_trajectory(folder, side) for side in ("expected", "actual")), fillvalue={})

    entities: dict[str, Fields] = {divergence.entity: {}}
    count = 0
    for expected, actual in ticks():
        count += 1
        for name in expected | actual:
            first, second = expected.get(name, {}), actual.get(name, {})
            if not entities.get(name) or count == 1 or (first != second and expected and actual):
                fields = entities.setdefault(name, {})
                for key, value in (first | second).items():
                    if not fields.get(key) and not (isinstance(value, str) and _DIGEST.fullmatch(value)):
                        fields[key] = bool(expected and actual) and _differ(first.get(key), second.get(key))
    if divergence.field in (lead := entities[divergence.entity]):
        entities[divergence.entity] = {divergence.field: True} | lead
    series, stride, rows = _chosen(entities), _stride(count), ticks()
    for start in range(0, count, _TICKS_AT_ONCE):
        block = [*itertools.islice(rows, _TICKS_AT_ONCE)]
        x = np.arange(start, start + len(block))
        for entity, members in itertools.groupby(series, lambda each: each.entity):
            sides = [[tables[side].get(entity, {}) for tables in block] for side in (0, 1)]
            for each in members:
                each.add(np.array([x, x, *map(each.numbers, sides)]), stride, divergence.tick)
    mark = {"x": divergence.tick, "entity": divergence.entity, "field": divergence.field}
    plot = _plot("tick", entities, series, mark)
    return plot and plot | _events(verdict, folder, divergence.tick)


def table_plot(expected_file: Path, actual_file: Path, difference: TableDifference) -> Plot | None:
    if not difference.divergences:
        return None
    first = difference.divergences[0]
    try:
        expected, actual = read_pair(expected_file, actual_file, difference.columns)
        partners = match_rows(expected, actual, dict.fromkeys(difference.key))
        diverging = list(expected.lines).index(first.expected_line)
    except (InputError, OSError, ValueError):  # a file has changed since, or was a pipe
        return None
    clock = next((key for key in difference.key[:1] if np.isfinite(expected.numbers_or_nan(key)).all()), None)
    x = expected.numbers_or_nan(clock) if clock else np.array(expected.lines, np.float64)
    labels = [expected.texts(key) for key in difference.key if key != clock]
    owners = [" ".join(parts) for parts in zip(*labels, strict=True)] if labels and clock else [""] * len(expected)
    members: dict[str, list[int]] = {owners[diverging]: []}
    for row in np.argsort(x, kind="stable").tolist():
        members.setdefault(owners[row], []).append(row)

    failing = [each.column for each in difference.divergences]
    shared = [name for name in expected.columns if actual.find(name) and name not in difference.key]
    columns, distances = {}, np.zeros(len(expected))
    for name in dict.fromkeys((*failing, *shared)):
        wanted, given = expected.numbers_or_nan(name), actual.numbers_or_nan(name)[partners]
        if np.isfinite(wanted).any():
            unlike = (partners >= 0) & _differ(wanted, given)
            columns[name] = wanted, np.where(partners < 0, np.nan, given), unlike
            with np.errstate(all="ignore"):
                distances += np.where(unlike & (name in failing), np.nan_to_num(abs(given - wanted), nan=np.inf), 0)
    # Rounding may touch every entity, so those that are furthest off come first.
    order = sorted(members, key=lambda owner: (owner != owners[diverging], -distances[members[owner]].max()))
    entities = {owner: {name: bool(each[2][members[owner]].any()) for name, each in columns.items()} for owner in order}
    series = _chosen(entities)
    for each in series:
        rows, (wanted, given, _) = members[each.entity], columns[each.name]
        each.add(np.array([range(len(rows)), x[rows], wanted[rows], given[rows]]), _stride(len(rows)), x[diverging])
    mark = {"x": float(x[diverging]), "entity": owners[diverging], "field": first.column}
    return _plot(clock or "line", entities, series, mark)


def _differ(first: Any, second: Any) -> Any:
    """Of values or arrays. NaN is the same as NaN."""
    return (first != second) & ((first == first) | (second == second))


def _chosen(entities: Mapping[str, Fields]) -> list[_Series]:
    """All that differs, as far as there is room, and a few entities that do not."""
    differing = [name for name, fields in entities.items() if any(fields.values())][:_MOST_ENTITIES]
    names = [*dict.fromkeys((*differing, *filter(entities.get, entities)))][: max(len(differing), _FEWEST_ENTITIES)]
    series = []
    for name in names:
        ranked = sorted(entities[name].items(), key=lambda item: not item[1])
        series += [_Series(name, *item) for item in ranked[: min(_MOST_FIELDS, _MOST_SERIES // len(names))]]
    return series


def _stride(count: int) -> int:
    return max(1, -(-count // _SAMPLES))


def _thinned(points: F64, stride: int, near: float | None) -> F64:
    """The first sample of each stride, and what a line between those would hide: peaks, gaps and the first change."""
    number, x, expected, actual = points
    bucket = number // stride
    starts = np.flatnonzero(np.diff(bucket, prepend=-1))
    ends = np.append(starts[1:], len(x) - 1)
    keep = np.zeros(len(x), bool)
    keep[starts] = keep[-1] = True
    gaps, changed = np.isfinite(points[2:]).sum(axis=0), _differ(expected, actual) * 1
    with np.errstate(all="ignore"):
        curves = (expected, actual, actual - expected, gaps, changed) if len(starts) < len(x) else ()
    for values in (sign * curve for curve in curves for sign in (1, -1)):
        least = np.fmin.reduceat(values, starts)
        hidden = np.where(least < np.fmin(values[starts], values[ends]), least, np.nan)
        found = np.flatnonzero(values == np.repeat(hidden, np.diff(starts, append=len(x))))
        keep[found[np.diff(bucket[found], prepend=-1) > 0]] = True
    if near is not None:
        at = int(np.searchsorted(x, near))
        keep[max(0, at - _CLOSE_UP) : at + _CLOSE_UP + 1] = True
        keep[changed.argmax()] = True
    # A constant needs only its two ends.
    points = points[:, keep]
    level = ~_differ(points[2:, 1:], points[2:, :-1]).any(axis=0)
    return points[:, [0, -1]] if level.all() and level.size else points


def _short(value: float) -> float | None:
    return None if not math.isfinite(value) else int(value) if value.is_integer() and abs(value) < 1e15 else value


def _loop_inputs(folder: Path) -> Iterator[ScriptLine]:
    with contextlib.suppress(SimcliError):
        for tick, head in enumerate(open_recording(folder / ACTUAL).heads(TRAJECTORY)):
            if head.get("input") is not None:
                yield ScriptLine(tick - 1, str(head["input"]))


def _events(verdict: Verdict, folder: Path, near: int) -> dict[str, Any]:
    """A line that holds a key is one event that lasts, and so is the same input tick after tick."""
    events: list[dict[str, Any]] = []
    latest: dict[str, dict[str, Any]] = {}
    for line in verdict.script if verdict.ticks_per_frame else _loop_inputs(folder):
        action = line.text.removeprefix(f"{line.tick} ")
        if verdict.ticks_per_frame and line.text in latest:
            event = latest[line.text]
        elif action in latest and latest[action]["until"] == line.tick - 1:
            event = latest[action]
            event["text"] = f"{event['x']}..{line.tick + 1} {action}" if action != line.text else action
        else:
            events.append(event := {"x": line.tick, "text": line.text})
        event["until"] = line.tick
        latest[action] = latest[line.text] = event
    events.sort(key=lambda event: max(event["x"] - near, near - event["until"]))
    end = min((event["x"] for event in events[_MOST_EVENTS:] if event["x"] > near), default=None)
    return {"events": sorted(events[:_MOST_EVENTS], key=lambda event: event["x"]), "eventsEnd": end}


def _plot(axis: str, entities: Mapping[str, Fields], series: list[_Series], mark: dict[str, Any]) -> Plot | None:
    series = [each for each in series if np.isfinite(each.points[2:]).any()]
    if not any(each.differs for each in series):
        return None
    samples = _SAMPLES
    while sum(each.points.shape[1] for each in series) > _MOST_POINTS and (samples := samples // 2):
        for each in series:
            near = mark["x"] if each.differs and each.entity == mark["entity"] else None
            each.points = _thinned(each.points, int(each.points[0, -1]) // samples + 1, near)
    plotted = []
    for name, members in itertools.groupby(series, lambda each: each.entity):
        fields = [each.plain() for each in members]
        plotted.append({"name": name, "fields": fields, "more": len(entities[name]) - len(fields)})
    return {"axis": axis, "entities": plotted, "more": len(entities) - len(plotted), "mark": mark, "events": []}
