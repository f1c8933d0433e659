"""Finds the first tick, entity and field at which two runs differ, and the input that led there."""

import itertools
import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from simcli.harness.record.digests import StateDigester, Table, Values
from simcli.harness.record.inputs import Inputs, changed_keys
from simcli.harness.record.manifest import MANIFEST, TRAJECTORY
from simcli.harness.record.recording import Recording, UnusableGolden
from simcli.harness.record.verdict import Divergence, ScriptLine

# Within a step an entity turns, then moves, then settles on the ground, so causes come before their effects.
_TELLING_ORDER = ("heading", "x", "y", "z", "pitch", "roll", "vx", "vy", "vz")


@dataclass(frozen=True)
class Split:
    """Two states of one tick that differ."""

    tick: int
    expected: Table
    actual: Table
    fields: dict[str, list[str]]
    """Those that differ, by entity; none if only one run has the entity."""

    def lead(self, rank: Callable[[str], Any], order: Sequence[str] = _TELLING_ORDER) -> Divergence:
        """The entity that ranks lowest, with its most telling field."""
        name = min(self.fields, key=rank)
        field = next((each for each in (*order, *self.fields[name]) if each in self.fields[name]), None)
        before, after = (v if isinstance(v, float) and math.isfinite(v) else None for v in self.values(name, field))
        return Divergence(self.tick, name, field, before, after)

    def values(self, name: str, field: str | None) -> list[Any]:
        return [table.get(name, {}).get(field or "") for table in (self.expected, self.actual)]


def split_at(
    tick: int, expected: Table, actual: Table, listed: Mapping[str, frozenset[str]], left_out: Collection[str] = ()
) -> Split | None:
    fields: dict[str, list[str]] = {}
    for name in expected | actual:
        before, after = expected.get(name), actual.get(name)
        if before is None or after is None:
            fields |= {} if name in left_out else {name: []}
        elif before != after:
            compared = (field for field in before | after if field in before or field in listed.get(name, ()))
            if differing := [field for field in compared if not _same(before.get(field), after.get(field))]:
                fields[name] = differing
    return Split(tick, expected, actual, fields) if fields else None


def _same(first: object, second: object) -> bool:
    return first == second or (first != first and second != second)


class StateJudge:
    """Is shown a run's states in order. It reads the golden's values only where the digests differ."""

    def __init__(self, golden: Recording, left_out: Collection[str] = (), start: int = 0) -> None:
        self._golden, self._left_out, self._listed = golden, left_out, golden.manifest.listed
        self._digest = StateDigester(self._listed)
        self._digests = itertools.islice(golden.digests(TRAJECTORY), start, None)
        self._states = enumerate(golden.states())
        self.split: Split | None = None
        """The first."""

    def see(self, tick: int, table: Table) -> None:
        if self.split or (digest := next(self._digests, None)) is None or digest == self._digest(table):
            return
        expected = next((state for number, (_, state) in self._states if number == tick), {})
        self.split = split_at(tick, expected, table, self._listed, self._left_out)
        if not self.split and StateDigester(self._listed)(expected) != digest:
            manifest = (self._golden.folder / MANIFEST).as_posix()
            raise UnusableGolden(f"{manifest} is damaged: its fields do not fit the digests")


def first_split(expected: Recording, actual: Recording, left_out: Collection[str] = ()) -> Split | None:
    """Over the ticks that both have."""
    judge = StateJudge(expected, left_out)
    for tick, (_, table) in enumerate(actual.states()):
        judge.see(tick, table)
        if judge.split:
            break
    return judge.split


def input_before(
    tick: int, expected: Inputs, actual: Inputs, script: Sequence[ScriptLine]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The lines to blame, and the golden's that are gone: the last edit before the tick, or the input just before."""
    edited = [int(when) for when in changed_keys(expected.script, actual.script) if re.fullmatch("[0-9]{1,20}", when)]
    when = max((when for when in edited if when < tick), default=tick - 1)
    before, now = (list(filter(None, side.script.get(str(when), "").split("; "))) for side in (expected, actual))
    lines = [line.text for line in script if line.tick == when] or [f"{when} {event}" for event in now]
    added = [line for line, event in zip(lines, now, strict=False) if event not in before]
    if not added and (dropped := [f"{when} {event}" for event in before if event not in now]):
        return (), tuple(dropped)
    return tuple(dict.fromkeys(added or lines)), ()


@dataclass(frozen=True)
class SetChange:
    """How a set of bodies differs at a key frame."""

    name: str
    tick: int
    count: int
    expected_count: int
    differing: int = 0
    worst: Divergence | None = None
    """None if it has other members."""


def set_changes(expected: Recording, actual: Recording, members: Mapping[str, Sequence[str]]) -> Iterator[SetChange]:
    """A set keeps values at key frames only, so the first of those that differs names a body."""
    pending, later = dict(members), actual.sets()
    other_tick, after = -1, Table()
    for tick, before in expected.sets() if pending else ():
        while other_tick < tick and (following := next(later, None)):
            other_tick, after = following
        for name in [name for name in pending if other_tick == tick and name in before and name in after]:
            if change := _set_change(name, tick, before[name], after[name], pending[name]):
                del pending[name]
                yield change


def _set_change(name: str, tick: int, before: Values, after: Values, names: Sequence[str]) -> SetChange | None:
    count = len(after["index"])
    if before.get("index") != after["index"]:
        return SetChange(name, tick, count, len(before.get("index", ())))
    fields = [field for field in before if field in after]
    wanted, found, index = (
        np.array(rows) for rows in (*([s[f] for f in fields] for s in (before, after)), after["index"])
    )
    if not (errors := np.abs(found - wanted)).any():
        return None
    worst = np.unravel_index(errors.argmax(), errors.shape)
    body = names[int(index[worst[1]])] if names else f"{name}[{index[worst[1]]:.0f}]"
    divergence = Divergence(tick, body, fields[worst[0]], float(wanted[worst]), float(found[worst]))
    return SetChange(name, tick, count, count, int(np.count_nonzero(errors.any(axis=0))), divergence)
