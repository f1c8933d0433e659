"""Checks a scene's `[[expect]]` tables."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from simcli.base.errors import InputError, suggest
from simcli.harness.record.digests import Values, ValuesByName
from simcli.harness.record.verdict import Cause
from simcli.harness.wording import count_of, number_pair, shown_value, value_pair
from simcli.maths import wrap_degrees
from simcli.model.spec.checks import Bounds, ExpectSpec
from simcli.model.spec.document import TimeSpec
from simcli.model.state import Happening

_ANGLES = ("heading", "pitch", "roll")


class TickReader(Protocol):
    """One tick of a run. Each answer may be costly, and is asked for only where an expectation needs it."""

    def values(self, name: str) -> Values | None: ...

    def energy(self) -> float: ...

    def pixels(self, name: str) -> int: ...


@dataclass(frozen=True)
class Unmet:
    cause: Cause
    tick: int
    object: str | None
    message: str


class Expectations:
    """Keeps what the expectations need from the ticks that pass by."""

    def __init__(
        self, specs: Sequence[ExpectSpec], time: TimeSpec, file: Path | None, energy_samples: int | None = None
    ) -> None:
        """Energy is measured that many times or, by default, at every frame."""
        self._file = file
        self._expected = [
            (next(t for t in (spec.tick, spec.by_tick, time.last_tick) if t is not None), spec) for spec in specs
        ]
        self._waiting = {number for number, spec in enumerate(specs) if spec.by_tick is not None and spec.states_values}
        """Those that must hold at some tick, and have not yet."""
        self._events = {number: 0 for number, spec in enumerate(specs) if spec.event}
        self._nan: list[Unmet] = []
        self.last_tick = max((tick for tick, _ in self._expected), default=0)
        self.drawn_ticks = frozenset(tick for tick, spec in self._expected if spec.visible is not None)
        """The ticks whose pictures it needs."""
        self._ticks = {tick for tick, _ in self._expected}
        self._energy_end = max((tick for tick, spec in self._expected if spec.energy_drift is not None), default=-1)
        self._stride = max(1, -(-self._energy_end // energy_samples)) if energy_samples else time.ticks_per_frame
        self._first_energy = 0.0
        self._worst_drift = (0.0, 0)
        self._seen: dict[int, tuple[TickReader, tuple[float, int]]] = {}
        """With the worst drift up to then, and its tick."""

    def next_tick(self, tick: int) -> int | None:
        """The next tick at which `see` must be called."""
        ahead = [each for each in self._ticks if each > tick]
        ahead += [tick + self._stride - tick % self._stride] if tick < self._energy_end else []
        ahead += [tick + 1 for number in self._waiting if self._expected[number][0] > tick]
        return min(ahead, default=None)

    def see(self, tick: int, reader: TickReader) -> None:
        if tick <= self._energy_end and (tick in self._ticks or tick % self._stride == 0):
            energy = reader.energy()
            if tick == 0:
                self._first_energy = energy
            drift = abs(energy - self._first_energy) / (abs(self._first_energy) or 1.0)
            self._worst_drift = max(self._worst_drift, (drift if drift == drift else math.inf, tick))
        if tick in self._ticks:
            self._seen[tick] = reader, self._worst_drift
        for number in [*self._waiting] if self._waiting else ():
            last, spec = self._expected[number]
            values = reader.values(spec.object or "") if tick <= last else None
            if values and _wanted(spec).keys() <= values.keys() and not any(self._misses("", tick, spec, values)):
                self._waiting.remove(number)

    def count_events(self, happenings: Sequence[Happening]) -> None:
        for number in self._events if happenings else ():
            last, spec = self._expected[number]
            for each in (
                each for each in happenings if each.kind == spec.event and (spec.tick or 0) <= each.tick <= last
            ):
                pairs = ((each.name, each.other), (each.other, each.name))
                self._events[number] += any(a == spec.object and spec.other in (None, b) for a, b in pairs)

    def refuse_nan(self, tick: int, table: ValuesByName) -> None:
        """NaN is never right, so no golden may hold it."""
        for name, values in () if self._nan else table.items():
            if field := next((field for field, value in values.items() if value != value), None):
                self._nan = self._nan or [Unmet("simulation", tick, name, f"{name}.{field} is NaN at tick {tick}")]

    def unmet(self) -> list[Unmet]:
        unmet = [*self._nan]
        for number, (tick, spec) in enumerate(self._expected):
            (reader, (drift, when)), name = self._seen[tick], spec.object or ""
            if spec.states_values and (spec.by_tick is None or number in self._waiting):
                misses = self._misses(f"expect.{number}", tick, spec, reader.values(name))
                misses = misses if spec.by_tick is None else (f"never by tick {tick}: {text}" for text in misses)
                unmet += [Unmet("simulation", tick, name, text) for text in misses]
            if spec.event and (
                self._events[number] != spec.count if spec.count is not None else not self._events[number]
            ):
                what = count_of(self._events[number], f"{spec.event!r} event")
                what += f" with {spec.other}" if spec.other else ""
                text = f"{name} has {what} {'by' if spec.tick is None else 'at'} tick {tick}"
                unmet.append(
                    Unmet(
                        "simulation",
                        tick,
                        name,
                        f"{text}, expected {'one or more' if spec.count is None else spec.count}",
                    )
                )
            if spec.energy_drift is not None and drift > spec.energy_drift:
                found, bound = number_pair(drift, spec.energy_drift)
                text = f"the energy has drifted by {found} at tick {when}, expected at most {bound}"
                unmet.append(Unmet("simulation", when, None, text))
            if spec.visible is not None and bool(pixels := reader.pixels(name)) != spec.visible:
                found, wanted = (f"shows {pixels:,} px", "hidden") if pixels else ("is hidden", "visible")
                unmet.append(Unmet("rendering", tick, name, f"{name} {found} at tick {tick}, expected {wanted}"))
        return unmet

    def _misses(self, place: str, tick: int, spec: ExpectSpec, values: Values | None) -> Iterator[str]:
        name = spec.object
        if values is None:
            yield f"{name} does not exist at tick {tick}"
            return
        for field, value in _wanted(spec).items():
            if field not in values:
                problem = f"{name} has no field {field!r} at tick {tick}"
                raise InputError(problem, file=self._file, place=place, remedy=suggest(field, values))
            if miss := _miss(values[field], value, spec.within, field in _ANGLES):
                yield f"{name}.{field} is {miss[0]} at tick {tick}, expected {miss[1]}"


def _wanted(spec: ExpectSpec) -> dict[str, Any]:
    wanted = dict(zip(("x", "y", "z"), spec.position or (), strict=False))
    return wanted | dict(zip(("vx", "vy", "vz"), spec.velocity or (), strict=False)) | spec.fields


def _miss(found: Any, wanted: Any, within: float, is_angle: bool) -> tuple[str, str] | None:
    """The found and the expected value in words, or None if the expectation holds."""
    if isinstance(wanted, Bounds):
        ends = [f"at least {wanted.min:g}"] if wanted.min is not None else []
        ends += [f"at most {wanted.max:g}"] if wanted.max is not None else []
        low, high = -math.inf if wanted.min is None else wanted.min, math.inf if wanted.max is None else wanted.max
        return None if not isinstance(found, str) and low <= found <= high else (shown_value(found), " and ".join(ends))
    if isinstance(wanted, str | bool) or isinstance(found, str):
        return None if found == wanted else (shown_value(found), shown_value(wanted))
    if abs(wrap_degrees(found - wanted) if is_angle and math.isfinite(found) else found - wanted) <= within:
        return None
    shown, expected = value_pair(found, wanted)
    return shown, f"{expected} within {within:g}"
