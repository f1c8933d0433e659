"""What a golden was made from: parsed values and decoded assets. This explains failures, and never causes one."""

import dataclasses
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from simcli.harness.record.digests import digest_text
from simcli.harness.record.typed_json import to_json
from simcli.harness.record.verdict import InputChange, InputKind
from simcli.model.values import Color

Keys = dict[str, str]
ORDER = "the order of the objects"
PRESENT = "present"
"""The value of an object that only one side has."""

_ASSET, _CODE = "asset:", "code:"
_LONGEST_VALUE = 72


@dataclass(frozen=True)
class Inputs:
    """Keys at their defaults are left out, so a release that adds a key changes nothing here."""

    settings: dict[str, str]
    objects: dict[str, dict[str, str]]
    script: dict[str, str]
    """The events of each tick."""
    shader_files: dict[str, dict[str, str]] = dataclasses.field(default_factory=dict)
    """For each shader of several files, the digest of each. The shader's own key has one digest for them all."""

    def to_json(self) -> str:
        return to_json(
            {key: value for key, value in dataclasses.asdict(self).items() if value or key != "shader_files"}
        )

    def events_at(self, tick: int) -> list[str]:
        return [event for event in self.script.get(str(tick), "").split("; ") if event]

    def line_of(self, tick: int, event: str) -> str:
        """The script line behind an event. A tap is stored as a press, and a release at the next tick."""
        verb, _, key = event.partition(" ")
        start = tick - 1 if verb == "release" else tick
        is_tap = f"press {key}" in self.events_at(start) and f"release {key}" in self.events_at(start + 1)
        return f"{start} tap {key}" if is_tap and verb in ("press", "release") else f"{tick} {event}"


def changed_keys(expected: Keys, actual: Keys) -> list[str]:
    return [key for key in expected | actual if expected.get(key) != actual.get(key)]


def input_changes(expected: Inputs, actual: Inputs) -> list[InputChange]:
    changes = list(_changes("", expected.settings, actual.settings))
    for name in expected.objects | actual.objects:
        before, after = expected.objects.get(name), actual.objects.get(name)
        if before is None or after is None:
            changes.append(InputChange("scene", name, *((None, PRESENT) if before is None else (PRESENT, None))))
        else:
            changes.extend(_changes(f"{name}.", before, after))
    if [name for name in expected.objects if name in actual.objects] != [
        name for name in actual.objects if name in expected.objects
    ]:
        changes.append(InputChange("scene", ORDER, None, None))
    for tick in sorted(changed_keys(expected.script, actual.script), key=lambda tick: (len(tick), tick)):
        changes.append(InputChange("script", tick, expected.script.get(tick), actual.script.get(tick)))
    return [_naming_changed_files(change, expected, actual) for change in changes]


def _naming_changed_files(change: InputChange, expected: Inputs, actual: Inputs) -> InputChange:
    before, after = (side.shader_files.get(change.key) for side in (expected, actual))
    if not (change.kind == "code" and before and after and (files := ", ".join(changed_keys(before, after)))):
        return change
    old, new = (f"{(value or '').partition(' ')[0]} {files}" for value in (change.expected, change.actual))
    return dataclasses.replace(change, expected=old, actual=new)


def bare_key(key: str) -> str:
    return key.removeprefix(_ASSET).removeprefix(_CODE)


def _changes(prefix: str, expected: Keys, actual: Keys) -> Iterator[InputChange]:
    for key in changed_keys(expected, actual):
        kind: InputKind = "asset" if key.startswith(_ASSET) else "code" if key.startswith(_CODE) else "scene"
        yield InputChange(kind, prefix + bare_key(key), expected.get(key), actual.get(key))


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
