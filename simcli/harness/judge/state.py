"""Finds the first tick, entity and field at which two runs differ."""

import functools
import itertools
import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from simcli.harness.judge.policy import Policy
from simcli.harness.record.digests import StateDigester, Values, ValuesByName
from simcli.harness.record.manifest import MANIFEST, TRAJECTORY
from simcli.harness.record.recording import Recording, UnusableGolden
from simcli.harness.record.verdict import Divergence

# Within a step an entity turns, then moves, then settles on the ground, so causes come before their effects.
_CAUSAL_ORDER = ("heading", "x", "y", "z", "pitch", "roll", "vx", "vy", "vz")
ROUNDING = 1e-6
"""The largest change that may be rounding in 32 bits, as a share of the value or of 1."""
_REAL = 1000
"""A change that is this many times larger stands out from rounding."""


@dataclass(frozen=True)
class StateSplit:
    """Two states of one tick that differ."""

    tick: int
    expected: ValuesByName
    actual: ValuesByName
    fields: dict[str, list[str]]
    """Those that differ, by entity; none if only one run has the entity."""

    def change(self, name: str, field: str | None) -> float:
        before, after = self.values(name, field)
        if not (_is_finite_number(before) and _is_finite_number(after)):
            return 1.0
        return abs(after - before) / max(abs(before), abs(after), 1)

    @functools.cached_property
    def largest(self) -> float:
        return max(self.change(name, field) for name, fields in self.fields.items() for field in fields or [""])

    @functools.cached_property
    def real(self) -> dict[str, list[str]]:
        """`fields`, without those that differ only by rounding beside a real change."""
        least = min(ROUNDING, self.largest / _REAL)
        real = {name: [f for f in fields if self.change(name, f) >= least] for name, fields in self.fields.items()}
        return {name: fields for name, fields in real.items() if fields or not self.fields[name]}

    def lead(self, rank: Callable[[str], Any], order: Sequence[str] = _CAUSAL_ORDER) -> Divergence:
        """Of the entities that really moved, the one that ranks lowest, with its first field in `order`."""
        name = min(self.real, key=rank)
        field = next((each for each in (*order, *self.real[name]) if each in self.real[name]), None)
        before, after = (float(value) if _is_finite_number(value) else None for value in self.values(name, field))
        return Divergence(self.tick, name, field, before, after)

    def values(self, name: str, field: str | None) -> list[Any]:
        return [table.get(name, {}).get(field or "") for table in (self.expected, self.actual)]


def _is_finite_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def split_at(
    tick: int,
    expected: ValuesByName,
    actual: ValuesByName,
    policy: Policy,
    listed: Mapping[str, frozenset[str]] | None = None,
    left_out: Collection[str] = (),
) -> StateSplit | None:
    """With `listed`, a field that neither it nor `expected` has is not compared."""
    fields: dict[str, list[str]] = {}
    for name in expected | actual:
        before, after = expected.get(name), actual.get(name)
        if name in left_out:
            continue
        if before is None or after is None:
            fields[name] = []
        elif before != after:
            compared = (key for key in before | after if listed is None or key in before or key in listed.get(name, ()))
            if differing := [key for key in compared if not policy.allows(name, key, before.get(key), after.get(key))]:
                fields[name] = differing
    return StateSplit(tick, expected, actual, fields) if fields else None


class StateJudge:
    """Takes a run's states in order, and reads the golden's values only where the digests differ."""

    def __init__(self, golden: Recording, policy: Policy, left_out: Collection[str] = (), start: int = 0) -> None:
        self._golden, self._policy, self._left_out = golden, policy, left_out
        self._listed = None if golden.manifest.of_engine else golden.manifest.listed
        self._digest = StateDigester(self._listed, typed=self._listed is None)
        self._digests = itertools.islice(golden.digests(TRAJECTORY), start, None)
        self._states = enumerate(golden.states())
        self.split: StateSplit | None = None
        """The first that differs."""
        self.tolerated = False

    def see(self, tick: int, table: ValuesByName) -> StateSplit | None:
        if (digest := next(self._digests, None)) is None or digest == self._digest(table):
            return None
        expected = next((state for number, (_, state) in self._states if number == tick), {})
        split = split_at(tick, expected, table, self._policy, self._listed, self._left_out)
        if not (split or self.tolerated) and StateDigester(self._listed, self._listed is None)(expected) != digest:
            manifest = (self._golden.folder / MANIFEST).as_posix()
            raise UnusableGolden(f"{manifest} is damaged: its fields do not fit the digests")
        self.split, self.tolerated = self.split or split, self.tolerated or not split
        return split


@dataclass(frozen=True)
class StateFinding:
    first: StateSplit | None = None
    significant: StateSplit | None = None
    """The first, unless that is rounding and a real change follows it."""
    rounding: float | None = None
    """If nothing but rounding differs in the whole run, the largest difference."""
    tolerated: bool = False


def compare_states(expected: Recording, actual: Recording, policy: Policy, left_out: Collection[str]) -> StateFinding:
    """Over the ticks that both have."""
    old, new = (side.manifest.files.get(side.manifest.stored_name(TRAJECTORY) or "") for side in (expected, actual))
    judge, largest, farthest = StateJudge(expected, policy, left_out), 0.0, 0.0
    for tick, (_, table) in enumerate(
        actual.states() if (old, expected.manifest.compared) != (new, actual.manifest.compared) else ()
    ):
        if split := judge.see(tick, table):
            if split.largest > ROUNDING:  # an error that merely grew this large began at the first split
                return StateFinding(
                    judge.split, split if split.largest > _REAL * largest else judge.split, None, judge.tolerated
                )
            pairs = (split.values(name, field) for name, fields in split.fields.items() for field in fields)
            largest, farthest = max(largest, split.largest), max(farthest, *(abs(a - b) for a, b in pairs))
    return StateFinding(judge.split, judge.split, farthest if judge.split else None, judge.tolerated)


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
    other_tick, after = -1, ValuesByName()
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
