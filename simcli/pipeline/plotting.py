"""Draws paths and time series with matplotlib."""

import fnmatch
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from simcli.base.arrays import F64
from simcli.base.errors import InputError, SetupError, suggest
from simcli.formats.atomic import write_atomically
from simcli.formats.table import read_table
from simcli.pipeline.trajectory import CONSERVED_COLUMNS

Tracks = dict[str, dict[str, F64]]

_FORMATS = ("png", "svg", "pdf")
_MOST_LABELS = 10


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
    columns |= {key: table.numbers(key, finite=False) for key in series}
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(table.texts("name") if table.find("name") else [path.stem] * len(table)):
        rows.setdefault(name, []).append(row)
    chosen = [name for pattern in entities for name in _matching(pattern, list(rows), path)] or list(rows)
    return {name: {key: values[rows[name]] for key, values in columns.items()} for name in chosen}


def plot(tracks: Tracks, title: str, plane: str | None, series: Sequence[str], output: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    plane = plane or _widest_plane(tracks)
    has_paths = any(set(plane) <= track.keys() for track in tracks.values())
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
            first = next(iter(panels.values()))
            figure.legend(
                first.lines,
                [line.get_gid() for line in first.lines],
                loc="outside lower center",
                ncols=5,
                frameon=False,
            )
        image = BytesIO()
        figure.savefig(image, format=output.suffix.lower()[1:])
    write_atomically(output, image.getvalue())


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
        if column in track:
            clock = next((key for key in ("time", "tick") if key in track), "row")
            style = _style(index, name, tracks) | ({"color": "black"} if column in CONSERVED_COLUMNS else {})
            axes.plot(track.get(clock, np.arange(len(track[column]))), track[column], **style)
            axes.set(xlabel=clock, ylabel=column)
            if column in CONSERVED_COLUMNS:  # the whole system's, so the same on every row
                break
