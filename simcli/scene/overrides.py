"""`--set KEY=VALUE`, applied to a scene's plain tables."""

import re
import tomllib
from pathlib import Path, PurePosixPath
from typing import Any

from simcli.base import limits
from simcli.base.errors import InputError, suggest
from simcli.model.spec.document import SceneSpec
from simcli.model.spec.entities import ObjectSpec
from simcli.model.values import Color, EntityName, PluginTable
from simcli.scene import hints
from simcli.scene.consistency import EXCLUSIVE_KEYS
from simcli.scene.names import UniqueNames
from simcli.scene.places import KeyPath, SceneText


def apply_override(document: dict[str, Any], assignment: str, source: SceneText) -> None:
    """Applies `camera.fov=40`. An item of a list is chosen by its name or its number: `object.box.scale=2`."""
    key, equals, text = assignment.partition("=")
    parts = re.sub(r"\[(\d+)\]", r".\1", key.strip()).split(".")
    if not equals or not all(parts):
        raise InputError("expected KEY=VALUE", place=f"--set {assignment}", remedy="For example: --set camera.fov=40")
    limits.NESTING.check(len(parts), place="--set")
    node: Any = document
    hint: Any = SceneSpec
    path: KeyPath = ()
    while parts:
        try:
            step, parts = _next_step(node, hint, parts, path)
        except InputError as error:
            error.file, error.place = source.file, f"--set {assignment}"
            raise
        path = (*path, step)
        for group in EXCLUSIVE_KEYS.get(_table_in(hint), ()) if isinstance(node, dict) else ():
            for other in set(group) - {step} if step in group else ():
                node.pop(other, None)
        hint, default = _part_of(hint, step)
        if not parts:
            node[step] = _parse_value(text.strip(), hint)
        elif isinstance(node, dict) and step not in node:
            node[step] = [str(v) if isinstance(v, Color) else v for v in default] if type(default) is tuple else {}
            source.overridden.append(path)
        else:
            node[step] = _written_out(node[step], hint)
        node = node[step]
    source.overridden.append(path)


def _next_step(node: Any, hint: Any, parts: list[str], path: KeyPath) -> tuple[str | int, list[str]]:
    if isinstance(node, dict):
        return parts[0], parts[1:]
    if not isinstance(node, list):
        raise InputError(f"{node!r} has no part {parts[0]!r}", remedy="Set it as a whole.")
    names = _names_of(node, _part_of(hint, 0)[0] is ObjectSpec)
    for length in range(len(parts), 0, -1):  # a name may hold dots
        if (name := ".".join(parts[:length])) in names:
            return names.index(name), parts[length:]
    if parts[0].isdecimal() and len(parts[0]) < 9:
        if int(parts[0]) == len(node) and parts[1:]:
            node.append({})
        if int(parts[0]) < len(node):
            return int(parts[0]), parts[1:]
    by_number = f"Choose an item by its number, such as {path[-1]}.0; the list has {len(node)}."
    known = list(filter(None, names))
    raise InputError(f"there is no item {parts[0]!r}", remedy=suggest(parts[0], known) if known else by_number)


def _names_of(items: list[Any], are_objects: bool) -> list[str]:
    """An object with no name goes by the one that it will be given."""
    tables = [item if isinstance(item, dict) else {} for item in items]
    names = [name if isinstance(name := table.get("name"), str) else "" for table in tables]
    unique = UniqueNames(set(names))
    wishes = (PurePosixPath(str(t.get("model") or t.get("shape", "")).replace("\\", "/")).stem for t in tables)
    return [name or unique.claim(wish) for name, wish in zip(names, wishes, strict=True)] if are_objects else names


def _table_in(hint: Any) -> Any:
    return next(filter(hints.is_table, hints.alternatives(hint)), None)


def _part_of(hint: Any, step: str | int) -> tuple[Any, Any]:
    """The type and the default of a table's key or a list's item. What is not declared is left to the reader."""
    if (table := _table_in(hint)) and (declared := hints.declared_keys(table).get(str(step))):
        return declared.hint, declared.default
    for member in hints.alternatives(hint):
        if shape := hints.list_shape(member):
            return shape[0], None
        if values := hints.mapping_values(member):
            return values, None
    return Any, None


def _written_out(value: Any, hint: Any) -> Any:
    """The table that a shorthand such as `controller = "fly"` or `flare = true` stands for."""
    key = "type" if PluginTable in hints.alternatives(hint) else getattr(_table_in(hint), "shorthand", None)
    if key and isinstance(value, str):
        return {key: value}
    return {} if value is True and _table_in(hint) else value


def _parse_value(text: str, hint: Any) -> Any:
    """A TOML value. So that the shell need not be given them, quotes and a list's brackets may be left out."""
    members = hints.alternatives(hint)
    if all(member in (str, Path, EntityName) for member in members) and not text.startswith(('"', "'")):
        return text
    spellings = [text, f"[{text.replace('x', ',')}]"] if any(map(hints.list_shape, members)) else [text]
    for spelling in spellings:
        try:
            return tomllib.loads(f"value = {spelling}")["value"]
        except (ValueError, RecursionError):
            continue
    return text
