"""Reads what a test hands over as frames, or as a CSV file."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from simcli.base.errors import InputError
from simcli.formats.delimited import csv_line
from simcli.formats.images import IMAGE_SUFFIXES, decode_frames
from simcli.formats.pixels import as_rgba, to_rgba
from simcli.formats.table import read_table
from simcli.formats.text import read_bytes
from simcli.harness.commands.compare.files import TABLE_SUFFIXES
from simcli.harness.commands.compare.paths import natural_order
from simcli.harness.record.stills import Planes
from simcli.model.drawlist import Frame

_IMAGE_FORMS = "Pass an array, a Pillow image, an image file's path or bytes, or a sequence of those."
_TABLE_FORMS = "Pass a CSV's path, simcli.trajectory(scene), columns by name, a list of rows, or a 2-D array."


def is_table_file(subject: object) -> bool:
    return isinstance(subject, str | os.PathLike) and Path(subject).suffix.lower() in TABLE_SUFFIXES


def frames_of(subject: Any) -> tuple[bool, Iterator[Planes]]:
    """Whether it is a sequence, and its frames. An animation is a sequence, and so is a folder of images."""
    if isinstance(subject, str | os.PathLike) and Path(subject).is_dir():
        files = (f for f in Path(subject).iterdir() if f.suffix.lower() in IMAGE_SUFFIXES and f.name[0] != ".")
        subject = sorted(files, key=lambda file: natural_order(file.name))
    if isinstance(subject, Iterable) and not (_is_encoded(subject) or _is_array(subject)):
        return True, (frame for item in subject for frame in _frames_of_one(item))
    frames = _frames_of_one(subject)
    return len(frames) != 1 or getattr(subject, "ndim", 0) == 4, iter(frames)


def _is_encoded(subject: object) -> bool:
    return isinstance(subject, str | os.PathLike | bytes | bytearray)


def _is_array(subject: object) -> bool:
    return hasattr(type(subject), "__array_interface__") or hasattr(subject, "__array__")


def _frames_of_one(subject: Any) -> list[Planes]:
    if isinstance(subject, bytes | bytearray):
        return [Planes(to_rgba(frame)) for frame in decode_frames(bytes(subject), "the image's bytes")]
    if _is_encoded(subject):
        return [Planes(to_rgba(frame)) for frame in decode_frames(read_bytes(subject), subject)]
    if isinstance(subject, Frame):
        color = as_rgba(subject.color)
        for name, plane in (("depth", subject.depth), ("ids", subject.ids)):
            if plane is not None and np.shape(plane) != color.shape[:2]:
                problem = f"the frame's {name} is shaped {np.shape(plane)}, and its colour {color.shape[:2]}"
                raise InputError(problem, remedy="Give it one number for each pixel.")
        ids = None if subject.ids is None else np.asarray(subject.ids, np.int32)
        return [Planes(color, ids, depth=None if subject.depth is None else np.asarray(subject.depth, np.float32))]
    if not _is_array(subject):
        raise InputError(f"a {type(subject).__name__} is not an image", remedy=_IMAGE_FORMS)
    return [Planes(as_rgba(image)) for image in (subject if getattr(subject, "ndim", 0) == 4 else [subject])]


def csv_of(subject: Any) -> bytes:
    if isinstance(subject, str | os.PathLike):
        read_table(subject)
        return read_bytes(subject)
    rows = _rows_of(subject)
    columns = list(dict.fromkeys(column for row in rows for column in row))
    if not columns:
        raise InputError("the trajectory is empty", remedy="A golden needs at least one row.")
    lines = [list(map(str, columns)), *([_cell(row.get(column)) for column in columns] for row in rows)]
    return "".join(map(csv_line, lines)).encode()


def _rows_of(subject: Any) -> list[Mapping[Any, Any]]:
    if hasattr(subject, "items"):  # a mapping or a data frame
        parts = dict(subject.items())
        if not all(isinstance(part, Mapping) for part in parts.values()):
            return _transposed(parts)
        rows = [_with_name(row, name) for name, columns in parts.items() for row in _transposed(columns)]
        return sorted(rows, key=lambda row: row.get("tick", row.get("time", 0)))
    items = list(subject) if isinstance(subject, Iterable) else []
    if all(isinstance(item, Mapping) for item in items) and isinstance(subject, Iterable):
        return items
    array = _array(items, "the trajectory")
    if not array.size or array.dtype.kind not in "biuf":
        raise InputError(f"this {type(subject).__name__} is not a trajectory", remedy=_TABLE_FORMS)
    return _transposed({"step": np.arange(len(array)), "value": array})


def _with_name(row: Mapping[Any, Any], name: object) -> Mapping[Any, Any]:
    return {**{key: row[key] for key in ("tick", "time") if key in row}, "name": name, **row}


def _transposed(columns: Mapping[Any, Any]) -> list[Mapping[Any, Any]]:
    """A column of vectors, such as `position`, becomes `position.0`, `position.1` and so on."""
    flat: dict[str, list[Any]] = {}
    for name, values in columns.items():
        array = _array(values, f"the column {name!r}")
        if array.ndim == 0:
            raise InputError(f"the column {name!r} is a single value", remedy=_TABLE_FORMS)
        for index in np.ndindex(array.shape[1:]):
            flat[".".join(map(str, (name, *index)))] = array[:, *index].tolist()
    lengths = {name: len(values) for name, values in flat.items()}
    if len(set(lengths.values())) > 1:
        raise InputError(f"the columns differ in length: {lengths}", remedy="Give each a value for every row.")
    return [dict(zip(flat, row, strict=True)) for row in zip(*flat.values(), strict=True)]


def _array(values: Any, what: str) -> Any:
    try:
        return np.asarray(values)
    except ValueError:
        raise InputError(f"the rows of {what} differ in length", remedy=_TABLE_FORMS) from None


def _cell(value: Any) -> str:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if isinstance(value, tuple | list | Mapping):
        raise InputError(f"the cell {value!r} holds several values", remedy="Give each a column of its own.")
    return "" if value is None else str(int(value) if isinstance(value, bool) else value).replace("\n", " ")
