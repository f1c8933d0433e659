"""Expected and actual trajectories, thinned out for the page to plot."""

import itertools
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from simcli.base.errors import InputError
from simcli.formats.table import read_table
from simcli.harness.judge.tables import TableDifference
from simcli.harness.judge.tables.rows import match_rows
from simcli.harness.record.digests import Table
from simcli.harness.record.results import read_trajectory
from simcli.harness.record.verdict import Divergence, ScriptLine, Verdict

Plot = dict[str, Any]

_SAMPLES = 400
_CLOSE_UP = 24
"""Every sample this near the divergence is kept."""
_MOST_ENTITIES, _MOST_WATCHED, _MOST_FIELDS, _MOST_EVENTS = 8, 200, 24, 200


def scene_plot(verdict: Verdict, divergence: Divergence, folder: Path) -> Plot | None:
    stride = _stride((verdict.frames - 1) * verdict.ticks_per_frame + 1)
    watched = dict.fromkeys((divergence.entity, *verdict.objects[:_MOST_ENTITIES]))
    ticks, rows = [], []
    sides = read_trajectory(folder, "expected"), read_trajectory(folder, "actual")
    for tick, tables in enumerate(itertools.zip_longest(*sides, fillvalue=Table())):
        is_last = tick == (verdict.frames - 1) * verdict.ticks_per_frame
        if tick % stride == 0 or abs(tick - divergence.tick) <= _CLOSE_UP or is_last:
            if len(watched) < _MOST_WATCHED:
                watched |= dict.fromkeys(itertools.islice(tables[0] or tables[1], _MOST_WATCHED))
            ticks.append(tick)
            rows.append([{name: table[name] for name in watched if name in table} for table in tables])
            if len(ticks) > 4 * _SAMPLES:
                break  # the golden is far longer than the scene
    differing = [name for name in watched if any(first.get(name) != second.get(name) for first, second in rows)]
    entities = []
    for name in list(dict.fromkeys((*differing, *watched)))[:_MOST_ENTITIES]:
        values = [[row[side].get(name, {}) for row in rows] for side in (0, 1)]
        names = {key: None for side in values for each in side for key in each if isinstance(each[key], float)}
        fields = {key: [[each.get(key) for each in side] for side in values] for key in names}
        entities.append(_entity(name, ticks, fields, divergence.field))
    events = _events(verdict.script, divergence.tick)
    return _plot("tick", entities, divergence.tick, divergence.entity, divergence.field, events)


def _events(script: Sequence[ScriptLine], near: int) -> list[dict[str, Any]]:
    """A line that holds a key, or repeats over a range, is one event that lasts."""
    events: dict[str, dict[str, Any]] = {}
    for line in script:
        events.setdefault(line.text, {"x": line.tick, "text": line.text})["until"] = line.tick
    nearest = sorted(events.values(), key=lambda event: max(event["x"] - near, near - event["until"]))
    return sorted(nearest[:_MOST_EVENTS], key=lambda event: event["x"])


def table_plot(expected_file: Path, actual_file: Path, difference: TableDifference) -> Plot | None:
    if not difference.divergences:
        return None
    first = difference.divergences[0]
    try:
        expected, actual = (read_table(file, expect=difference.columns) for file in (expected_file, actual_file))
        partners = match_rows(expected, actual, dict.fromkeys(difference.key))
        diverging = list(expected.lines).index(first.expected_line)
    except (InputError, OSError, ValueError):  # a file has changed since, or was a pipe
        return None
    clock = next((key for key in difference.key[:1] if np.isfinite(expected.numbers_or_nan(key)).all()), None)
    x = expected.numbers_or_nan(clock) if clock else np.array(expected.lines, np.float64)
    labels = [expected.texts(key) for key in difference.key if key != clock]
    owners = [" ".join(parts) for parts in zip(*labels, strict=True)] if labels and clock else [""] * len(expected)
    failing = [each.column for each in difference.divergences]
    shared = [name for name in expected.columns if actual.find(name) and name not in difference.key]
    chosen = list(dict.fromkeys((*failing, *shared)))[:_MOST_FIELDS]
    columns = {
        name: (expected.numbers_or_nan(name), np.where(partners < 0, np.nan, actual.numbers_or_nan(name)[partners]))
        for name in shared
        if name in chosen
    }
    members: dict[str, list[int]] = {owners[diverging]: []}
    for row, owner in enumerate(owners):
        if owner in members or len(members) < _MOST_ENTITIES:
            members.setdefault(owner, []).append(row)
    entities = []
    for owner, rows in members.items():
        rows.sort(key=x.__getitem__)
        near = rows.index(diverging) if owner == owners[diverging] else 0
        kept = {*rows[:: _stride(len(rows))], *rows[max(0, near - _CLOSE_UP) : near + _CLOSE_UP + 1], rows[-1]}
        rows = [row for row in rows if row in kept]
        fields = {name: [side[rows].tolist() for side in sides] for name, sides in columns.items()}
        entities.append(_entity(owner, x[rows].tolist(), fields, first.column))
    return _plot(clock or "line", entities, float(x[diverging]), owners[diverging], first.column, [])


def _stride(count: int) -> int:
    return max(1, -(-count // _SAMPLES))


def _entity(name: str, x: Sequence[float], fields: Mapping[str, list[list[Any]]], first: str | None) -> dict[str, Any]:
    """`actual` is left out where it equals `expected`, and a constant is given once."""
    plotted = []
    for index, (field, sides) in enumerate(fields.items()):
        expected, actual = ([v if isinstance(v, float) and math.isfinite(v) else None for v in side] for side in sides)
        if (index < _MOST_FIELDS or field == first) and {*expected, *actual} != {None}:
            series = {"expected": expected} | ({} if actual == expected else {"actual": actual})
            plotted.append({"name": field} | {side: v[:1] if len(set(v)) == 1 else v for side, v in series.items()})
    return {"name": name, "x": x, "fields": plotted}


def _plot(
    axis: str, entities: list[dict[str, Any]], x: float, entity: str, field: str | None, events: list[dict[str, Any]]
) -> Plot | None:
    if not any("actual" in each for entity in entities for each in entity["fields"]):
        return None
    mark = {"x": x, "entity": entity, "field": field}
    return {"axis": axis, "entities": [each for each in entities if each["fields"]], "mark": mark, "events": events}
