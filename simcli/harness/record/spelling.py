"""A canonical text for parsed values, however the file spelled them."""

import dataclasses
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from simcli.harness.record.digests import digest_text
from simcli.model.values import Color

_LONGEST_VALUE = 72


def flatten(path: str, value: Any, skip: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    return ((key, recorded(leaf)) for key, leaf in leaves(path, value, skip))


def recorded(leaf: Any) -> str:
    """As text, or the digest of a long one."""
    text = "{}" if isinstance(leaf, Mapping) else spell(leaf)
    return text if len(text) <= _LONGEST_VALUE else digest_text(text)


def leaves(path: str, value: Any, skip: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    """Dotted keys with their values. Fields at their defaults are left out."""
    if dataclasses.is_dataclass(value):
        given = {
            field.name.rstrip("_"): getattr(value, field.name)
            for field in dataclasses.fields(value)
            if field.name not in skip and getattr(value, field.name) not in (field.default, {})
        }
        yield from leaves(path, given)
    elif isinstance(value, Mapping):
        if path and not value:
            yield path, value
        for key in sorted(value):
            yield from leaves(f"{path}.{key}" if path else key, value[key])
    elif isinstance(value, tuple | list) and any(dataclasses.is_dataclass(v) or isinstance(v, Mapping) for v in value):
        for number, item in enumerate(value):
            yield from leaves(f"{path}.{number}", item)
    else:
        yield path, value


def spell(value: Any) -> str:
    if isinstance(value, Color):
        return str(value)
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(spell, value))}]"
    if isinstance(value, float):
        return repr(float(value) + 0.0).removesuffix(".0")
    if isinstance(value, Path):
        return value.name  # the folder differs from one checkout to the next
    if isinstance(value, type):
        return value.__qualname__
    return json.dumps(value) if isinstance(value, bool) else str(value)
