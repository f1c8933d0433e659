"""Dataclasses to JSON and back. A file may be damaged or from another program, so every type is checked."""

import dataclasses
import functools
import json
import types
import typing
from typing import Any, Literal, TypeVar

T = TypeVar("T")


def to_json(record: Any) -> str:
    plain = dataclasses.asdict(record) if dataclasses.is_dataclass(record) and not isinstance(record, type) else record
    return json.dumps(plain, indent=2, allow_nan=False) + "\n"


def parse_json(text: str | bytes) -> Any:
    """Raises only ValueError."""
    try:
        return json.loads(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def from_plain(kind: type[T], value: Any, place: str = "the top level") -> T:
    """Builds `kind` from parsed JSON, or raises ValueError. Keys that a later release may have added are skipped."""
    return _convert(kind, value, place)


def _convert(kind: Any, value: Any, place: str) -> Any:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return None if value is None else _convert(arguments[0], value, place)
    if origin is Literal and value in arguments:
        return value
    if origin is tuple and isinstance(value, list):
        kinds = arguments[:1] * len(value) if arguments[-1] is Ellipsis else arguments
        if len(kinds) == len(value):
            return tuple(_convert(each, item, place) for each, item in zip(kinds, value, strict=True))
    if origin is dict and isinstance(value, dict):
        return {key: _convert(arguments[1], item, f"{place}.{key}") for key, item in value.items()}
    if isinstance(kind, type) and dataclasses.is_dataclass(kind) and isinstance(value, dict):
        known = {name: _convert(hint, value[name], name) for name, hint in _hints(kind).items() if name in value}
        try:
            return kind(**known)
        except TypeError:
            raise ValueError(f"{place} lacks a key") from None
    if type(value) is kind:
        return value
    raise ValueError(f"{place} has a value of the wrong kind")


@functools.cache
def _hints(kind: type) -> dict[str, Any]:
    return typing.get_type_hints(kind)
