"""Turns plain tables into option dataclasses, or says exactly what is wrong with them."""

import dataclasses
import math
import numbers
import operator
import os
import re
import reprlib
import typing
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from simcli.base.errors import InputError, suggest
from simcli.model.keys import canonical_key, key_remedy
from simcli.model.options import Rules
from simcli.model.values import Color, EntityName, Key, PluginTable
from simcli.scene import hints
from simcli.scene.files import locate_file
from simcli.scene.places import Place

T = TypeVar("T")

_BOUNDS = (
    ("minimum", operator.ge, "at least"),
    ("maximum", operator.le, "at most"),
    ("above", operator.gt, "more than"),
    ("below", operator.lt, "less than"),
)
_OTHER_WORDS = {"box": "cube", "ball": "sphere", "quad": "plane", "heightfield": "terrain"}
_TEXT_TYPES = (str, Color, Path, Key, EntityName)


def read_table(cls: type[T], table: Mapping[str, Any], place: Place, *, also: tuple[str, ...] = ()) -> T:
    """`also` names keys that the caller reads itself."""
    declared = hints.declared_keys(typing.cast(type, cls))
    values = {}
    for key, value in table.items():
        if key in also or value is None:
            continue
        if key not in declared:
            raise (place / str(key)).error(f"unknown key {key!r}", suggest(str(key), [*declared, *also]))
        values[declared[key].attribute] = read_value(value, declared[key].hint, place / key, declared[key].rules)
    for key, declaration in declared.items():
        if declaration.default is dataclasses.MISSING and declaration.attribute not in values:
            raise place.error(f"{key!r} is missing", f"Add it, as {hints.describe(declaration.hint)}.")
    try:
        options = cls(**values)
    except InputError as error:
        raise place.error(error.problem, error.remedy) from None
    except (ValueError, TypeError, AssertionError) as error:  # from a user's __post_init__
        raise place.error(str(error) or type(error).__name__) from None
    if callable(problem := getattr(options, "problem", None)) and (found := problem()):
        raise place.error(found)
    return options


def read_value(value: Any, hint: Any, place: Place, rules: Rules = Rules()) -> Any:  # noqa: B008
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    for member in hints.alternatives(hint):
        if _has_the_form(value, member):
            return _read(value, member, place, rules)
    raise _wrong_type(value, hint, place)


def _has_the_form(value: Any, hint: Any) -> bool:
    if hint is Any or (hint is Key and type(value) is int):
        return True
    if isinstance(value, bool):
        return hint is bool or (hints.is_table(hint) and value)
    if isinstance(value, numbers.Real):
        return hint is float or (hint is int and value % 1 == 0) or value in hints.choices_of(hint)
    if isinstance(value, str | os.PathLike):
        return hint in (*_TEXT_TYPES, PluginTable) or bool(hints.choices_of(hint)) or hasattr(hint, "shorthand")
    if isinstance(value, list | tuple):
        shape = hints.list_shape(hint)
        return shape is not None and shape[1] in (None, len(value))
    if isinstance(value, Mapping):
        return hint is PluginTable or hints.is_table(hint) or hints.mapping_values(hint) is not None
    return hint is PluginTable and isinstance(value, type)


def _read(value: Any, hint: Any, place: Place, rules: Rules) -> Any:
    if hint is Any or hint is bool:
        return value
    if hint is float or hint is int:
        return _number(value, hint, place, rules)
    if hint is PluginTable:
        return dict(value) if isinstance(value, Mapping) else {"type": value}
    if hints.is_table(hint):
        table = value if isinstance(value, Mapping) else {} if value is True else {hint.shorthand: value}
        return read_table(hint, table, place)
    if shape := hints.list_shape(hint):
        item_hints = typing.get_args(hint) if shape[1] else [shape[0]] * len(value)
        return tuple(read_value(item, item_hints[i], place / i, rules) for i, item in enumerate(value))
    if (item_hint := hints.mapping_values(hint)) is not None:
        return {key: read_value(item, item_hint, place / key, rules) for key, item in value.items()}
    if (choices := hints.choices_of(hint)) and value not in choices:
        raise place.error(f"unknown value {value!r}", suggest(_OTHER_WORDS.get(value, str(value)), map(str, choices)))
    return value if choices else _text(str(value), hint, place)


def _number(value: Any, hint: type, place: Place, rules: Rules) -> Any:
    if isinstance(value, int) and not -(1 << 63) <= value < 1 << 63:
        raise place.error("the number is too large", "Write a large number with an exponent, such as 2e30.")
    if not math.isfinite(value):
        raise place.error(f"{value} is not a finite number", "Give an ordinary number.")
    for name, holds, words in _BOUNDS:
        if (bound := getattr(rules, name)) is not None and not holds(value, bound):
            raise place.error(f"{value} is out of range", f"It must be {words} {bound:g}.")
    if hint is int and abs(value) >= 1 << 63:
        raise place.error(f"{value} is too large", "Give a smaller whole number.")
    return hint(value)


def _text(text: str, hint: Any, place: Place) -> Any:
    if hint is Color:
        return _color(text, place)
    if hint is Path:
        return locate_file(text, place)
    if hint is Key:
        if (key := canonical_key(text)) is None:
            raise place.error(f"unknown key name {text!r}", key_remedy(text))
        return key
    if hint is EntityName:
        place.source.references.append((place, text))
    return text


def _color(text: str, place: Place) -> Color:
    if re.fullmatch(r"#([0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})", text.strip(), re.IGNORECASE):
        digits = text.strip()[1:]
        return Color(*bytes.fromhex(digits if len(digits) > 4 else "".join(digit * 2 for digit in digits)))
    from PIL import ImageColor

    if text.lower() in ImageColor.colormap:
        return Color(*ImageColor.getrgb(text))
    raise place.error(f"{text!r} is not a colour", 'Write "#rrggbb", "#rrggbbaa" or a CSS name such as "teal".')


def _wrong_type(value: Any, hint: Any, place: Place) -> InputError:
    shown = "a table" if isinstance(value, Mapping) else str(value).lower() if isinstance(value, bool) else None
    remedy = ""
    if isinstance(value, Mapping) and hints.list_shape(hint):
        remedy = f"Write it with double brackets: [[{'.'.join(p for p in place.path if isinstance(p, str))}]]."
    elif isinstance(value, str) and re.fullmatch(r"[-+\d.e]+|true|false", value):
        remedy = "Leave out the quotes."
    return place.error(f"expected {hints.describe(hint)}, found {shown or reprlib.repr(value)}", remedy)
