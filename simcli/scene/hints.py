"""Reads the type annotations of option dataclasses."""

import dataclasses
import functools
import types
import typing
from pathlib import Path
from typing import Any, Literal, NamedTuple

from simcli.model.options import Rules, rules_of
from simcli.model.values import Color, EntityName, Key, PluginTable

_WORDS = {
    float: "a number", int: "a whole number", bool: "true or false", str: "text", Color: 'a colour such as "#c83232"',
    Path: "a path", Key: "a key", EntityName: "a name", PluginTable: "a table", Any: "any value",
}  # fmt: skip


class DeclaredKey(NamedTuple):
    attribute: str
    hint: Any
    rules: Rules
    default: Any
    """`dataclasses.MISSING` where the key is required."""


@functools.cache
def declared_keys(cls: type) -> dict[str, DeclaredKey]:
    """By the key as a file spells it: the attribute `import_` is the key `import`."""
    hints = typing.get_type_hints(cls)
    helps = getattr(cls, "helps", {})
    keys = {}
    for field in dataclasses.fields(cls):
        if field.init:
            rules = rules_of(field)
            rules = dataclasses.replace(rules, help=helps.get(field.name, rules.help))
            default = field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
            keys[field.name.removesuffix("_")] = DeclaredKey(field.name, hints[field.name], rules, default)
    return keys


def alternatives(hint: Any) -> tuple[Any, ...]:
    """The members of a union, without None, which a file says by leaving the key out."""
    if typing.get_origin(hint) in (typing.Union, types.UnionType):
        return tuple(member for member in typing.get_args(hint) if member is not type(None))
    return (hint,)


def is_table(hint: Any) -> bool:
    return dataclasses.is_dataclass(hint)


def list_shape(hint: Any) -> tuple[Any, int | None] | None:
    """For a list or tuple type, the type of its items and its length, if that is fixed."""
    origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin not in (tuple, list):
        return None
    if origin is list or not arguments or arguments[-1] is ...:
        return arguments[0] if arguments else Any, None
    return arguments[0], len(arguments)


def mapping_values(hint: Any) -> Any | None:
    if (typing.get_origin(hint) or hint) is not dict:
        return None
    return (typing.get_args(hint) or (str, Any))[1]


def choices_of(hint: Any) -> tuple[Any, ...]:
    return typing.get_args(hint) if typing.get_origin(hint) is Literal else ()


def describe(hint: Any) -> str:
    """The type in words, for messages and the reference page."""
    if len(members := alternatives(hint)) > 1 or members[0] is not hint:
        return " or ".join(describe(member) for member in members)
    if choices := choices_of(hint):
        return "one of " + ", ".join(f'"{choice}"' for choice in choices)
    if shape := list_shape(hint):
        item, length = shape
        plural = {float: "numbers", int: "whole numbers", Color: "colours", Key: "keys", EntityName: "names"}.get(item)
        plural = plural or (
            "tables" if is_table(item) or item is PluginTable else "lists" if list_shape(item) else "items"
        )
        return f"a list of {length} {plural}" if length else f"a list of {plural}"
    return _WORDS.get(hint, "a table")
