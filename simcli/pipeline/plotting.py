"""Draws paths and time series with matplotlib."""

import fnmatch
from collections.abc import Callable, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from simcli.base import limits
from simcli.base.arrays import F64
from simcli.base.errors import InputError, SetupError, suggest
from simcli.formats.atomic import write_atomically
from simcli.formats.delimited import KEY_COLUMNS
from simcli.formats.table import read_table
from simcli.model.scene import Scene
from simcli.pipeline.trajectory import CONSERVED_COLUMNS, columns_of, trajectory_arrays
from simcli.sim.simulation import Simulation

Tracks = dict[str, dict[str, F64]]

_FORMATS = ("png", "svg", "pdf")
_MOST_LABELS = 10
_FIRST_FIELDS = 4
_CANDIDATE_FIELDS = 32
"""Among how many of an engine's fields the first numbers are looked for."""


def check_can_plot(output: Path) -> None:
    if output.suffix.lower()[1:] not in _FORMATS:
        raise InputError("plots are PNG, SVG or PDF", file=output, remedy="End the name in .png, .svg or .pdf.")
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise SetupError("plotting needs matplotlib", remedy="Install it: pip install matplotlib") from None


def read_tracks(path: Path, entities: Sequence[str], series: Sequence[str]) -> Tracks:
    table = read_table(path, expect=("tick", "time", "name", "x", "y", "z", *series))
    columns = {key: table.numbers(key) for key in ("tick", "time", "x", "y", "z") if table.find(key)}
    columns |= {key: table.numbers(key, finite=False) for key in (_column(each, table.find) for each in series)}
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(table.texts("name") if table.find("name") else [path.stem] * len(table)):
        rows.setdefault(name, []).append(row)
    chosen = [name for pattern in entities for name in _matching(pattern, list(rows), path)] or list(rows)
    return {name: {key: values[rows[name]] for key, values in columns.items()} for name in chosen}


def run_tracks(scene: Scene, ticks: int | None, every: int, entities: Sequence[str], series: Sequence[str]) -> Tracks:
    if not scene.engine:
        _, known = columns_of(Simulation(scene, ticks=0, trails=False))
        columns = ("x", "y", "z", *(_column(each, known.__contains__) for each in series))
        return trajectory_arrays(scene, ticks=ticks, every=every, entities=entities, columns=columns)

    from simcli.pipeline.engine_table import engine_arrays

    def narrow(fields: list[str]) -> list[str]:
        known = {*fields, *KEY_COLUMNS}
        columns = [_column(each, known.__contains__) for each in series]
        for column in (column for column in columns if column not in known):
            raise InputError(f"there is no column {column!r}", file=scene.path, remedy=suggest(column, fields))
        return [*"xyz", *(columns or fields[:_CANDIDATE_FIELDS])]

    last = scene.spec.time.last_tick if ticks is None else ticks
    limits.TICKS.check(last, place="ticks")
    return engine_arrays(scene, last, every, entities, (), narrow)


def plot(tracks: Tracks, title: str, plane: str | None, series: Sequence[str], output: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    is_free, plane = plane is None, plane or _widest_plane(tracks)
    has_paths = any(set(plane) <= track.keys() for track in tracks.values())
    if is_free and not has_paths and not series:
        numeric = (key for track in tracks.values() for key, values in track.items() if values.dtype.kind in "fiub")
        series = [key for key in dict.fromkeys(numeric) if key not in KEY_COLUMNS][:_FIRST_FIELDS]
    for column in series:
        if all(_values(name, track, column) is None for name, track in tracks.items()):
            known = (f"{name}.{key}" for name, track in tracks.items() for key in track if key not in KEY_COLUMNS)
            raise InputError(f"no entity has {column!r}", file=title, remedy=suggest(column, known))
    if not has_paths and not series:
        raise InputError(
            f"there are no columns {plane[0]} and {plane[1]}", file=title, remedy="Name others with --series."
        )
    with rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure(figsize=(6.5 * (has_paths + bool(series)), 5.5), dpi=120, layout="constrained")
        layout = [["paths"] * has_paths + [index] for index in range(len(series))] or [["paths"]]
        panels: dict[Any, Any] = figure.subplot_mosaic(layout)  # type: ignore[arg-type]
        figure.suptitle(title)
        if has_paths:
            _draw_paths(panels["paths"], tracks, plane)
        for index, column in enumerate(series):
            _draw_series(panels[index], tracks, column)
        if len(tracks) <= _MOST_LABELS:
            lines: dict[str, Any] = {}
            for line in (line for panel in panels.values() for line in panel.lines):
                lines.setdefault(line.get_gid(), line)
            figure.legend(
                list(lines.values()),
                list(lines),
                loc="outside lower center",
                ncols=5,
                frameon=False,
            )
        image = BytesIO()
        figure.savefig(image, format=output.suffix.lower()[1:])
    write_atomically(output, image.getvalue())


def _column(series: str, is_known: Callable[[str], object]) -> str:
    """A series is a column, or an entity's name and a column with a dot between."""
    parts = series.split(".")
    return next(filter(is_known, (".".join(parts[start:]) for start in range(len(parts)))), series)


def _values(name: str, track: dict[str, F64], series: str) -> F64 | None:
    return track.get(series, track.get(series.removeprefix(f"{name}.")))


def _matching(pattern: str, names: list[str], path: Path) -> list[str]:
    if not (found := [name for name in names if name == pattern or fnmatch.fnmatchcase(name, pattern)]):
        raise InputError(f"no entity is named {pattern!r}", file=path, remedy=suggest(pattern, names[:5000]))
    return found


def _widest_plane(tracks: Tracks) -> str:
    def travel(axis: str) -> float:
        return max((float(np.ptp(track[axis])) for track in tracks.values() if axis in track), default=-1.0)

    return {"y": "xz", "z": "xy", "x": "zy"}[min("yzx", key=travel)]


def _style(index: int, name: str, tracks: Tracks) -> dict[str, Any]:
    return {"color": f"C{index % 10}", "linewidth": 1.4 if len(tracks) <= _MOST_LABELS else 0.3, "gid": name}


def _draw_paths(axes: Any, tracks: Tracks, plane: str) -> None:
    for index, (name, track) in enumerate(tracks.items()):
        if set(plane) <= track.keys():
            style = _style(index, name, tracks)
            axes.plot(
                track[plane[0]], track[plane[1]], marker="o", markevery=[-1], markersize=4 * style["linewidth"], **style
            )
    axes.set(xlabel=plane[0], ylabel=plane[1])
    axes.set_aspect("equal", adjustable="datalim")
    if plane == "xz":
        axes.invert_yaxis()  # as seen from above, not mirrored


def _draw_series(axes: Any, tracks: Tracks, column: str) -> None:
    for index, (name, track) in enumerate(tracks.items()):
        if (values := _values(name, track, column)) is not None:
            clock = next((key for key in ("time", "tick") if key in track), "row")
            style = _style(index, name, tracks) | ({"color": "black"} if column in CONSERVED_COLUMNS else {})
            axes.plot(track.get(clock, np.arange(len(values))), values, **style)
            axes.set(xlabel=clock, ylabel=column)
            if column in CONSERVED_COLUMNS:  # the whole system's, so the same on every row
                break
