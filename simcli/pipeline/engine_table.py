"""An engine's run as a table, with a row for each entity at each tick and a column for each field of any."""

import contextlib
import fnmatch
import math
import pickle
import tempfile
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from simcli.base.errors import InputError, suggest
from simcli.engines.state import Entities, Field
from simcli.formats.delimited import KEY_COLUMNS, csv_line
from simcli.formats.numerals import is_number
from simcli.model.scene import Scene
from simcli.pipeline.engine_run import EngineRun

Row = tuple[int, str, dict[str, Field]]


@contextlib.contextmanager
def _table(
    scene: Scene,
    last_tick: int,
    every: int,
    entities: Sequence[str],
    asked: Sequence[str],
    optional: Sequence[str] = (),
) -> Iterator[tuple[list[str], Iterator[Row]]]:
    """The columns are known only when the run is over, so until then the rows wait in a file."""
    names: dict[str, None] = {}
    fields: dict[str, Field] = {}
    with tempfile.TemporaryFile() as spool:
        with EngineRun(scene, last_tick) as run:
            for step in (step for step in run.steps if step.tick % every == 0):
                names |= dict.fromkeys(step.state)
                pickle.dump(chosen := _chosen(step.state, entities), spool)
                for values in chosen.values():
                    fields |= values
        if not names:
            raise InputError("the engine gives no state", file=scene.path, remedy="Have it return some.")
        for pattern in (pattern for pattern in entities if not any(_matches(name, pattern) for name in names)):
            raise InputError(f"no entity is named {pattern!r}", file=scene.path, remedy=suggest(pattern, names))
        items = {column: [field for field in fields if field.partition("[")[0] == column] for column in asked}
        for column in (c for c in asked if not (items[c] or c in (*fields, *KEY_COLUMNS, *optional))):
            raise InputError(f"there is no column {column!r}", file=scene.path, remedy=suggest(column, fields))
        columns = [field for column in asked for field in items[column] or [column] if field in fields]
        spool.seek(0)
        ticks = range(0, last_tick + 1, every)
        rows = ((tick, name, values) for tick in ticks for name, values in pickle.load(spool).items())
        yield list(dict.fromkeys(columns if asked else fields)), rows


def _matches(name: str, pattern: str) -> bool:
    return pattern in (name, name.partition("[")[0]) or fnmatch.fnmatchcase(name, pattern)


def _chosen(state: Entities, patterns: Sequence[str]) -> Entities:
    return {
        name: {f"state.{field}" if field in KEY_COLUMNS else field: value for field, value in values.items()}
        for name, values in state.items()
        if not patterns or any(_matches(name, pattern) for pattern in patterns)
    }


def write_engine_table(
    scene: Scene, last_tick: int, every: int, entities: Sequence[str], asked: Sequence[str], write: Callable[[str], Any]
) -> None:
    with _table(scene, last_tick, every, entities, asked) as (columns, rows):
        write(csv_line(map(_cell, (*KEY_COLUMNS, *columns))))
        for tick, name, values in rows:
            cells = (tick, scene.spec.time.seconds(tick), name, *(values.get(column, "") for column in columns))
            write(csv_line(map(_cell, cells)))


def _cell(value: Field) -> str:
    """An apostrophe keeps a spreadsheet from taking text for a formula."""
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(tuple("=+-@")) and not is_number(value) else value
    return repr(value + 0)


def engine_arrays(
    scene: Scene,
    last_tick: int,
    every: int,
    entities: Sequence[str],
    asked: Sequence[str],
    narrow: Callable[[list[str]], list[str]] = list,
) -> dict[str, dict[str, Any]]:
    """A field that an entity has only at times is NaN, or empty text, at the others. `narrow` picks among columns."""
    tracks: dict[str, list[dict[str, Field]]] = {}
    with _table(scene, last_tick, every, entities, asked, optional="xyz") as (columns, rows):
        columns = narrow(columns)
        for tick, name, values in rows:
            kept = {column: values[column] for column in columns if column in values}
            tracks.setdefault(name, []).append({"tick": tick, "time": scene.spec.time.seconds(tick), **kept})
    return {name: _columns(track) for name, track in tracks.items()}


def _columns(rows: list[dict[str, Field]]) -> dict[str, Any]:
    samples = {column: value for row in rows for column, value in row.items()}
    gaps = {column: "" if isinstance(value, str) else math.nan for column, value in samples.items()}
    return {column: np.array([row.get(column, gap) for row in rows]) for column, gap in gaps.items()}
