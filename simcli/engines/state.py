"""Turns a state of any shape into named fields of named entities."""

import dataclasses
import enum
import math
import numbers
from collections.abc import Iterable, Mapping, Set
from typing import Any

from simcli.base import limits
from simcli.base.errors import InputError

Field = float | int | bool | str
Entities = dict[str, dict[str, Field]]

LOOSE = "state"
"""The entity that has the fields at the top of a state."""

_EXACT = 1 << 53
_REMEDY = "Use numbers, flags, text, arrays, and dicts, lists or dataclasses of those."


def entities_of(state: Any) -> Entities:
    """A dict at the top is an entity, and so is each dict in a list there: `hero`, `enemies[0]`."""
    entities: Entities = {}
    loose: dict[str, Field] = {}
    if (parts := _parts(state)) is None and state is not None:
        _flatten("value", state, loose, 0)
    for key, value in parts.items() if parts else ():
        name = key if type(key) is str else _text(key)
        if (fields := _parts(value)) is not None:
            _add_entity(entities, name, fields)
        elif type(value) in (list, tuple) and value and all(_parts(item) is not None for item in value):
            for index, item in enumerate(value):
                _add_entity(entities, f"{name}[{index}]", _parts(item) or {})
        else:
            _flatten(name, value, loose, 0)
    if loose:
        _add_entity(entities, LOOSE, loose)
    return entities


def _parts(value: Any) -> Mapping[Any, Any] | None:
    if type(value) is dict or isinstance(value, Mapping):
        return value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value._asdict() if isinstance(value, tuple) and hasattr(value, "_asdict") else None


def _add_entity(entities: Entities, name: str, parts: Mapping[Any, Any]) -> None:
    fields = entities.setdefault(name, {})
    try:
        for key, value in parts.items():
            if type(value) is float and type(key) is str and key not in fields:  # nearly all are
                fields[key] = value
            else:
                _flatten(_text(key), value, fields, 0)
    except InputError as error:
        raise InputError(f"{name}.{error.problem}", remedy=error.remedy) from None


def _flatten(path: str, value: Any, fields: dict[str, Field], depth: int) -> None:
    if (plain := _plain(value)) is not None:
        if path in fields:
            raise InputError(f"{path} stands twice in the state", remedy="Rename one of the two.")
        fields[path] = plain
    elif depth > 32:
        raise InputError(f"{path[:80]} is nested too deeply, or holds itself", remedy=_REMEDY)
    elif (parts := _parts(value)) is not None:
        for key, item in parts.items():
            _flatten(f"{path}.{_text(key)}", item, fields, depth + 1)
    elif hasattr(value, "tolist"):
        limits.FIELDS.check(len(fields) + math.prod(getattr(value, "shape", ())), place=path)
        _flatten(path, value.tolist(), fields, depth + 1)
    elif hasattr(value, "__len__") and (isinstance(value, Iterable) or hasattr(value, "__getitem__")):
        limits.FIELDS.check(len(fields) + len(value), place=path)
        for index, item in enumerate(sorted(value, key=_text) if isinstance(value, Set) else value):
            _flatten(f"{path}[{index}]", item, fields, depth + 1)
    else:
        raise InputError(f"{path} is a {type(value).__name__}, which a state cannot hold", remedy=_REMEDY)


def _plain(value: Any) -> Field | None:
    """What no float holds exactly, such as a 64-bit hash, becomes text, and so is compared exactly."""
    if type(value) in (float, bool, str):
        return value
    if value is None or isinstance(value, enum.Enum | str):
        return "null" if value is None else _text(value)
    if isinstance(value, numbers.Integral):
        return int(value) if abs(int(value)) <= _EXACT else str(value)
    if isinstance(value, numbers.Real):
        return float(value)
    return value.hex() if isinstance(value, bytes | bytearray) else None


def _text(key: Any) -> str:
    return str(key.name if isinstance(key, enum.Enum) else key)
