"""What a golden was made from: parsed values and decoded assets. This explains failures, and never causes one."""

from collections.abc import Iterator
from dataclasses import dataclass

from simcli.harness.record.verdict import InputChange, InputKind

Keys = dict[str, str]
ORDER = "the order of the objects"
PRESENT = "present"
"""The value of an object that only one side has."""

_ASSET, _CODE = "asset:", "code:"


@dataclass(frozen=True)
class Inputs:
    """Keys at their defaults are left out, so a release that adds a key changes nothing here."""

    settings: dict[str, str]
    objects: dict[str, dict[str, str]]
    script: dict[str, str]
    """The events of each tick."""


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
    return changes


def bare_key(key: str) -> str:
    return key.removeprefix(_ASSET).removeprefix(_CODE)


def _changes(prefix: str, expected: Keys, actual: Keys) -> Iterator[InputChange]:
    for key in changed_keys(expected, actual):
        kind: InputKind = "asset" if key.startswith(_ASSET) else "code" if key.startswith(_CODE) else "scene"
        yield InputChange(kind, prefix + bare_key(key), expected.get(key), actual.get(key))
