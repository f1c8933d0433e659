"""Checks a scene's `[[expect]]` tables."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from simcli.base.errors import InputError, suggest
from simcli.harness.record.digests import Values
from simcli.harness.record.verdict import Cause
from simcli.harness.wording import number_pair
from simcli.maths import wrap_degrees
from simcli.model.spec.checks import ExpectSpec
from simcli.model.spec.document import TimeSpec

_ANGLES = ("heading", "pitch", "roll")


class Moment(Protocol):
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


class Watch:
    """Keeps what the expectations need from the ticks that pass by."""

    def __init__(
        self, specs: Sequence[ExpectSpec], time: TimeSpec, file: Path | None, energy_samples: int | None = None
    ) -> None:
        """Energy is measured that many times or, by default, at every frame."""
        self._file = file
        self._expected = [(time.last_tick if spec.tick is None else spec.tick, spec) for spec in specs]
        self._ticks = {tick for tick, _ in self._expected}
        self._energy_end = max((tick for tick, spec in self._expected if spec.energy_drift is not None), default=-1)
        self._stride = max(1, -(-self._energy_end // energy_samples)) if energy_samples else time.ticks_per_frame
        self._first_energy = 0.0
        self._worst_drift = (0.0, 0)
        self._seen: dict[int, tuple[Moment, tuple[float, int]]] = {}
        """With the worst drift up to then, and its tick."""

    def next_tick(self, tick: int) -> int | None:
        """The next one that it must see."""
        ahead = [each for each in self._ticks if each > tick]
        ahead += [tick + self._stride - tick % self._stride] if tick < self._energy_end else []
        return min(ahead, default=None)

    def see(self, tick: int, moment: Moment) -> None:
        if tick <= self._energy_end and (tick in self._ticks or tick % self._stride == 0):
            energy = moment.energy()
            if tick == 0:
                self._first_energy = energy
            drift = abs(energy - self._first_energy) / (abs(self._first_energy) or 1.0)
            self._worst_drift = max(self._worst_drift, (drift if drift == drift else math.inf, tick))
        if tick in self._ticks:
            self._seen[tick] = moment, self._worst_drift

    def unmet(self) -> list[Unmet]:
        unmet = []
        for number, (tick, spec) in enumerate(self._expected):
            (moment, (drift, when)), name = self._seen[tick], spec.object or ""
            if spec.states_values:
                misses = self._misses(f"expect.{number}", tick, spec, moment.values(name))
                unmet += [Unmet("simulation", tick, name, text) for text in misses]
            if spec.energy_drift is not None and drift > spec.energy_drift:
                found, bound = number_pair(drift, spec.energy_drift)
                text = f"the energy has drifted by {found} at tick {when}, expected at most {bound}"
                unmet.append(Unmet("simulation", when, None, text))
            if spec.visible is not None and bool(pixels := moment.pixels(name)) != spec.visible:
                found, wanted = (f"shows {pixels:,} px", "hidden") if pixels else ("is hidden", "visible")
                unmet.append(Unmet("rendering", tick, name, f"{name} {found} at tick {tick}, expected {wanted}"))
        return unmet

    def _misses(self, place: str, tick: int, spec: ExpectSpec, values: Values | None) -> Iterator[str]:
        name = spec.object
        if values is None:
            yield f"{name} does not exist at tick {tick}"
            return
        wanted = dict(zip(("x", "y", "z"), spec.position or (), strict=False))
        wanted |= dict(zip(("vx", "vy", "vz"), spec.velocity or (), strict=False)) | spec.fields
        for field, value in wanted.items():
            if field not in values:
                problem = f"{name} has no field {field!r} at tick {tick}"
                raise InputError(problem, file=self._file, place=place, remedy=suggest(field, values))
            error = wrap_degrees(values[field] - value) if field in _ANGLES else values[field] - value
            if not abs(error) <= spec.within:
                found, expected = number_pair(values[field], value)
                yield f"{name}.{field} is {found} at tick {tick}, expected {expected} within {spec.within:g}"
