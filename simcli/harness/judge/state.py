"""Finds the first tick, entity and field at which two runs differ, and the input that led there."""

import math
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from simcli.harness.record.digests import Table
from simcli.harness.record.inputs import Inputs, changed_keys, spell_event
from simcli.harness.record.recording import Golden
from simcli.harness.record.verdict import Divergence
from simcli.harness.wording import number_pair, some_of
from simcli.model.scene import Scene
from simcli.model.spec.entities import CAMERA

# Within a step an entity turns, then moves, then settles on the ground, so causes come before their effects.
_TELLING_ORDER = ("heading", "x", "y", "z", "pitch", "roll", "vx", "vy", "vz")
_SIMULATED = ("mass", "velocity", "controller", "animate", "spawn")


@dataclass(frozen=True)
class StateFinding:
    divergence: Divergence
    entities: tuple[str, ...]
    sentence: str
    details: tuple[str, ...]


def changed_scenery(expected: Golden, actual: Golden) -> set[str]:
    """The objects that only one run has, and that take no part in its simulation."""
    found = set()
    for golden, other in ((expected, actual), (actual, expected)):
        for name, keys in golden.inputs().objects.items():
            is_posed = "heading" in golden.manifest.listed.get(name, ())
            if is_posed and name not in other.manifest.listed and not any(key.startswith(_SIMULATED) for key in keys):
                found.add(name)
    return found


def compare_states(scene: Scene, expected: Golden, actual: Golden, left_out: Collection[str]) -> StateFinding | None:
    """Over the ticks that both have."""
    listed = expected.manifest.listed
    for tick, (before, after) in enumerate(zip(expected.states(), actual.states(), strict=False)):
        if before[0] != after[0] and (differing := _differences(before[1], after[1], listed, left_out)):
            old_inputs, new_inputs = expected.inputs(), actual.inputs()
            name = min(differing, key=lambda name: (not _was_edited(name, old_inputs, new_inputs), name == CAMERA))
            field = differing[name]
            values = [table.get(name, {}).get(field or "") for _, table in (before, after)]
            lines, lead = _lead(scene, tick, old_inputs, new_inputs)
            finite = [value if isinstance(value, float) and math.isfinite(value) else None for value in values]
            others = [other for other in differing if other != name]
            details = [f"also differing at tick {tick}: {some_of(others, 8)}"] if others else []
            return StateFinding(
                Divergence(tick, name, field, finite[0], finite[1], lines),
                tuple(differing),
                _sentence(tick, name, field, before[1], after[1]) + lead,
                (*details, *_set_details(scene, expected, actual, differing)),
            )
    return None


def _differences(
    expected: Table, actual: Table, listed: Mapping[str, frozenset[str]], left_out: Collection[str]
) -> dict[str, str | None]:
    """The most telling field of each entity that differs; None if only one run has the entity."""
    differing: dict[str, str | None] = {}
    for name in expected | actual:
        before, after = expected.get(name), actual.get(name)
        if before is None or after is None:
            if name not in left_out:
                differing[name] = None
            continue
        compared = [field for field in before | after if field in before or field in listed.get(name, ())]
        fields = [field for field in compared if not _same(before.get(field), after.get(field))]
        if fields:
            differing[name] = next((field for field in _TELLING_ORDER if field in fields), fields[0])
    return differing


def _same(first: object, second: object) -> bool:
    return first == second or (first != first and second != second)


def _was_edited(name: str, expected: Inputs, actual: Inputs) -> bool:
    if name == CAMERA:
        return any(CAMERA in key for key in changed_keys(expected.settings, actual.settings))
    return expected.objects.get(name) != actual.objects.get(name)


def _sentence(tick: int, name: str, field: str | None, expected: Table, actual: Table) -> str:
    if field is None:
        return f"{name} is {'missing' if name in expected else 'new'} at tick {tick}"
    before, after = expected[name].get(field), actual[name].get(field)
    if before is None or after is None:
        return f"{name}.{field} is {'new' if before is None else 'missing'} at tick {tick}"
    if isinstance(before, str) and expected[name].get("index") != actual[name].get("index"):
        return f"{name} has other members from tick {tick}"
    numbers = isinstance(before, float) and isinstance(after, float)
    values = " ({}, expected {})".format(*number_pair(after, before)) if numbers else ""
    return f"{name}.{field} differs from tick {tick}{values}"


def _lead(scene: Scene, tick: int, expected: Inputs, actual: Inputs) -> tuple[tuple[str, ...], str]:
    """The script lines to blame, and a clause about them: the last edit before the tick, or the input just before."""
    edited = [int(when) for when in changed_keys(expected.script, actual.script) if re.fullmatch("[0-9]{1,20}", when)]
    when = max((when for when in edited if when < tick), default=tick - 1)
    events = [event for event in scene.events if event.tick == when]
    if when in edited:
        before = expected.script.get(str(when), "").split("; ")
        now = [spell_event(event) for event in events]
        dropped = [text for text in before if text and text not in now]
        added = [event for event, text in zip(events, now, strict=True) if text not in before]
        if dropped and not added:
            return (), f", without the golden's {some_of([f'`{when} {text}`' for text in dropped])}"
        events = added or events
    lines = tuple(dict.fromkeys(event.text or f"{when} {spell_event(event)}" for event in events))
    return lines, f", after {some_of([f'`{line}`' for line in lines])}" if lines else ""


def _set_details(scene: Scene, expected: Golden, actual: Golden, names: Collection[str]) -> Iterator[str]:
    """A set of bodies keeps values at key frames only, so the first of those that differs names a body."""
    pending = {bodies.name: bodies.names for bodies in scene.body_sets if bodies.name in names}
    later = actual.sets()
    other_tick, after = -1, dict[str, dict[str, list[float]]]()
    for tick, before in expected.sets() if pending else ():
        while other_tick < tick and (following := next(later, None)):
            other_tick, after = following
        for name in [name for name in pending if other_tick == tick and name in before and name in after]:
            if text := _set_difference(before[name], after[name], pending[name]):
                del pending[name]
                yield f"{name} at tick {tick}: {text}"


def _set_difference(before: dict[str, list[float]], after: dict[str, list[float]], names: tuple[str, ...]) -> str:
    count, expected_count = len(after["index"]), len(before.get("index", ()))
    if before.get("index") != after["index"]:
        bodies = "1 body" if count == 1 else f"{count:,} bodies"
        return f"it has {bodies}, expected {expected_count:,}" if count != expected_count else "others are left"
    fields = [field for field in before if field in after]
    errors = np.abs(np.array([after[field] for field in fields]) - np.array([before[field] for field in fields]))
    if not errors.any():
        return ""
    column, row = divmod(int(errors.argmax()), count)
    field = fields[column]
    found, wanted = number_pair(after[field][row], before[field][row])
    worst = f"{names[int(after['index'][row])]}.{field} ({found}, expected {wanted})"
    return f"{np.count_nonzero(errors.any(axis=0)):,} of {count:,} bodies differ, most of all {worst}"
