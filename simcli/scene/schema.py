"""The JSON Schema of scene files, made from the declarations that validation reads."""

import dataclasses
from typing import Any

from simcli.model.options import Rules
from simcli.model.spec.document import SceneSpec
from simcli.model.values import Color, Key, PluginTable
from simcli.scene import hints
from simcli.scene.plugins import PluginKind, options_class

Schema = dict[str, Any]

_TYPES = {float: "number", int: "integer", bool: "boolean", Key: ["string", "integer"]}
_BOUNDS = {"minimum": "minimum", "maximum": "maximum", "above": "exclusiveMinimum", "below": "exclusiveMaximum"}
_COLOR = "^(#([0-9a-fA-F]{3,4}|[0-9a-fA-F]{6}|[0-9a-fA-F]{8})|[a-zA-Z]+)$"


def scene_schema(controllers: PluginKind) -> Schema:
    definitions: dict[str, Schema] = {}
    definitions["Plugin"] = _plugin(controllers, definitions)
    scene = _table(SceneSpec, definitions)
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "simcli scene",
        **scene,
        "definitions": definitions,
    }


def written_default(declared: hints.DeclaredKey) -> Any:
    """A key's default as a file would hold it; None if there is none worth showing."""
    default = declared.default
    if default is dataclasses.MISSING or dataclasses.is_dataclass(default) or default in ((), {}, ""):
        return None
    return _plain(default)


def _plain(value: Any) -> Any:
    return str(value) if isinstance(value, Color) else [_plain(v) for v in value] if isinstance(value, tuple) else value


def _table(cls: type, definitions: dict[str, Schema]) -> Schema:
    declared = hints.declared_keys(cls)
    properties = {}
    for key, item in declared.items():
        notes = {"description": item.rules.help or None, "default": written_default(item)}
        properties[key] = _value(item.hint, item.rules, definitions) | {k: v for k, v in notes.items() if v is not None}
    table: Schema = {"type": "object", "properties": properties, "additionalProperties": False}
    required = [key for key, item in declared.items() if item.default is dataclasses.MISSING]
    return table | ({"required": required} if required else {})


def _value(hint: Any, rules: Rules, definitions: dict[str, Schema]) -> Schema:
    if len(members := hints.alternatives(hint)) > 1:
        return {"anyOf": [_value(member, rules, definitions) for member in members]}
    hint = members[0]
    if hint is PluginTable:
        return {"anyOf": [{"$ref": "#/definitions/Plugin"}, {"type": "string"}]}
    if hints.is_table(hint):
        if hint.__name__ not in definitions:
            definitions[hint.__name__] = {"description": hint.__doc__, **_table(hint, definitions)}
        short = [{"type": "string"}] if hasattr(hint, "shorthand") else []
        return {"anyOf": [{"$ref": f"#/definitions/{hint.__name__}"}, {"const": True}, *short]}
    if choices := hints.choices_of(hint):
        return {"enum": list(choices)}
    if shape := hints.list_shape(hint):
        length = {"minItems": shape[1], "maxItems": shape[1]} if shape[1] else {}
        return {"type": "array", "items": _value(shape[0], rules, definitions), **length}
    if (values := hints.mapping_values(hint)) is not None:
        return {"type": "object", "additionalProperties": _value(values, rules, definitions)}
    if hint is Color:
        return {"type": "string", "pattern": _COLOR}
    bounds = {word: getattr(rules, rule) for rule, word in _BOUNDS.items() if getattr(rules, rule) is not None}
    return {"type": _TYPES.get(hint, "string"), **bounds}


def _plugin(kind: PluginKind, definitions: dict[str, Schema]) -> Schema:
    """A built-in type has known options; any other type may have any."""
    cases = []
    for name, cls in kind.built_in.items():
        options = _table(options_class(cls), definitions)
        keys = {action: _value(Key | tuple[Key, ...], Rules(), definitions) for action in cls.actions}  # type: ignore[attr-defined]
        bindings = {"type": "object", "properties": keys, "additionalProperties": False}
        options["properties"] |= {"type": {"description": cls.__doc__}, "bindings": bindings}
        cases.append({"if": {"properties": {"type": {"const": name}}}, "then": options})
    names = {"anyOf": [{"enum": list(kind.built_in)}, {"type": "string"}]}
    return {"type": "object", "required": ["type"], "properties": {"type": names}, "allOf": cases}
