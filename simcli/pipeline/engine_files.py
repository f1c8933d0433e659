"""Writes the pictures that an engine drew, under the names that a scene's frames have."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from simcli.base.errors import InputError
from simcli.formats.atomic import atomic_write, write_atomically
from simcli.formats.png import write_png

if TYPE_CHECKING:
    from simcli.engines.drawing import Drawing


def write_drawings(
    folder: Path, drawings: "Iterable[tuple[int, Drawing]]", depth: bool, ids: bool, scene: Path | None
) -> None:
    """Depth is in metres, and an engine has no near and far to fit it into a PNG. Nor do all ids fit into one."""
    names: dict[int, str] = {}
    for frame, drawing in drawings:
        for flag, asked, plane in (("depth", depth, drawing.depth), ("ids", ids, drawing.ids)):
            if asked and plane is None:
                problem, remedy = f"the engine gives no {flag}", f"Leave out --{flag}."
                raise InputError(problem, file=scene, place=f"frame {frame}", remedy=remedy)
        write_png(folder / f"frame_{frame:05d}.png", drawing.color, follow_links=False)
        if depth:
            _write_array(folder / f"depth_{frame:05d}.npy", drawing.depth)
        if ids and drawing.ids is not None:
            names |= drawing.names
            labels = drawing.ids.astype(np.int64)
            if labels.min() < 0 and not any(id <= 0 for id in drawing.names):
                labels = labels.clip(0)  # all of these are the background
            if labels.min() >= 0 and labels.max() < 1 << 16:
                write_png(folder / f"ids_{frame:05d}.png", labels.astype(np.uint16), follow_links=False)
            else:
                _write_array(folder / f"ids_{frame:05d}.npy", drawing.ids)
    if ids:
        write_legend(folder, names)


def write_legend(folder: Path, names: Mapping[int, str]) -> None:
    write_atomically(folder / "ids.json", json.dumps(names, indent=2, ensure_ascii=False) + "\n", follow_links=False)


def _write_array(path: Path, array: Any) -> None:
    with atomic_write(path, follow_links=False) as file:
        np.save(file, array)
