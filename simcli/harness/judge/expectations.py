"""Checks a scene's `[[expect]]` tables."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from simcli.base import limits
from simcli.base.errors import InputError, suggest
from simcli.harness.record.verdict import Cause
from simcli.harness.wording import number_pair
from simcli.maths import wrap_degrees
from simcli.model.drawlist import Frame
from simcli.model.scene import Scene
from simcli.model.spec.checks import ExpectSpec
from simcli.model.state import Snapshot, State
from simcli.pipeline.rendering import Renderer
from simcli.sim.readout import entity_fields, set_fields
from simcli.sim.simulation import Simulation

_ANGLES = ("heading", "pitch", "roll")
_FEW_MASSES = 100
_ENERGY_SAMPLES = 4
"""The energy of many masses costs as much as a step, so it is measured only this often after tick 0."""


@dataclass(frozen=True)
class Unmet:
    cause: Cause
    tick: int
    object: str | None
    message: str


class Watch:
    """Keeps what the expectations need from the states that pass by."""

    def __init__(self, scene: Scene, simulation: Simulation) -> None:
        self._scene, self._simulation = scene, simulation
        last_tick = scene.spec.time.last_tick
        self._expected = [(last_tick if spec.tick is None else spec.tick, spec) for spec in scene.spec.expect]
        for number, (tick, spec) in enumerate(self._expected):
            self._validate(f"expect.{number}", tick, spec)
        self._ticks = {tick for tick, _ in self._expected}
        self._last_energy_tick = max((t for t, spec in self._expected if spec.energy_drift is not None), default=-1)
        self._energy_stride = _energy_stride(scene, self._last_energy_tick)
        self._last: State | None = None
        self._states: dict[int, State] = {}
        self._first_energy = 0.0
        self._worst_drift = (0.0, 0)
        self._drifts: dict[int, tuple[float, int]] = {}
        """The worst drift and its tick, up to each tick in `_ticks`."""

    def see(self, state: State) -> None:
        self._last, tick = state, state.tick
        if tick <= self._last_energy_tick and (tick in self._ticks or tick % self._energy_stride == 0):
            energy = self._simulation.energy(state)
            if tick == 0:
                self._first_energy = energy
            drift = abs(energy - self._first_energy) / (abs(self._first_energy) or 1.0)
            self._worst_drift = max(self._worst_drift, (drift if drift == drift else math.inf, tick))
        if tick in self._ticks:
            self._states[tick], self._drifts[tick] = state, self._worst_drift

    def unmet(self, renderer: Renderer) -> list[Unmet]:
        """Runs on from the last state seen, as far as any expectation reaches."""
        if not self._expected:
            return []
        self._catch_up()
        looks = sorted({tick for tick, spec in self._expected if spec.visible is not None})
        snapshots = [self._simulation.snapshot(self._states[tick]) for tick in looks]
        counts = dict(zip(looks, renderer.map(snapshots, _count_ids, ids=True), strict=True)) if looks else {}
        unmet = []
        for number, (tick, spec) in enumerate(self._expected):
            if spec.states_values:
                unmet += [Unmet("simulation", tick, spec.object, text) for text in self._misses(number, tick, spec)]
            if spec.energy_drift is not None and (worst := self._drifts[tick])[0] > spec.energy_drift:
                drift, bound = number_pair(worst[0], spec.energy_drift)
                text = f"the energy has drifted by {drift} at tick {worst[1]}, expected at most {bound}"
                unmet.append(Unmet("simulation", worst[1], None, text))
            if spec.visible is not None:
                pixels = counts[tick].get(self._scene.names.index(spec.object), 0)
                if bool(pixels) != spec.visible:
                    found, wanted = (f"shows {pixels:,} px", "hidden") if pixels else ("is hidden", "visible")
                    text = f"{spec.object} {found} at tick {tick}, expected {wanted}"
                    unmet.append(Unmet("rendering", tick, spec.object, text))
        return unmet

    def _validate(self, place: str, tick: int, spec: ExpectSpec) -> None:
        scene, name = self._scene, spec.object
        limits.TICKS.check(tick, file=scene.path, place=f"{place}.tick")
        if name is None:
            return
        if spec.visible is not None:
            known = list(scene.names[1:])
        else:
            known = [*scene.names[: len(scene.entity_specs)], *scene.forces]
            known += [member for bodies in scene.body_sets for member in bodies.names]
            known += [name for item in scene.spec.object if item.spawn and name.startswith(f"{item.name}.")]
        if name not in known:
            problem = f"there is no {'object' if spec.visible is not None else 'entity'} {name!r}"
            raise InputError(problem, file=scene.path, place=f"{place}.object", remedy=suggest(name, known[:10_000]))

    def _catch_up(self) -> None:
        state = self._last or self._simulation.start()
        if self._last is None:
            self.see(state)
        while ahead := [tick - state.tick for tick in self._ticks if tick > state.tick]:
            if state.tick < self._last_energy_tick:
                ahead.append(self._energy_stride - state.tick % self._energy_stride)
            state = self._simulation.advance(state, min(ahead))
            self.see(state)

    def _misses(self, number: int, tick: int, spec: ExpectSpec) -> Iterator[str]:
        name = str(spec.object)
        values = _values_of(self._scene, self._states[tick], name)
        if values is None:
            yield f"{name} does not exist at tick {tick}"
            return
        wanted = dict(zip(("x", "y", "z"), spec.position or (), strict=False))
        wanted |= dict(zip(("vx", "vy", "vz"), spec.velocity or (), strict=False)) | spec.fields
        for field, value in wanted.items():
            if field not in values:
                problem, place = f"{name} has no field {field!r} at tick {tick}", f"expect.{number}"
                raise InputError(problem, file=self._scene.path, place=place, remedy=suggest(field, values))
            error = wrap_degrees(values[field] - value) if field in _ANGLES else values[field] - value
            if not abs(error) <= spec.within:
                found, expected = number_pair(values[field], value)
                yield f"{name}.{field} is {found} at tick {tick}, expected {expected} within {spec.within:g}"


def _energy_stride(scene: Scene, last_tick: int) -> int:
    masses = sum(item.mass is not None for item in scene.spec.object) + sum(len(s.names) for s in scene.body_sets)
    return scene.spec.time.ticks_per_frame if masses <= _FEW_MASSES else max(1, -(-last_tick // _ENERGY_SAMPLES))


def _values_of(scene: Scene, state: State, name: str) -> dict[str, float] | None:
    for bodies in scene.body_sets:
        if name in bodies.names:
            columns = set_fields(scene, state)[bodies.name]
            rows = np.flatnonzero(columns["index"] == bodies.names.index(name))
            return {field: float(column[rows[0]]) for field, column in columns.items()} if len(rows) else None
    return entity_fields(scene, state).get(name)


def _count_ids(_: Snapshot, frame: Frame) -> dict[int, int]:
    assert frame.ids is not None
    return dict(enumerate(np.bincount(frame.ids.ravel()).tolist()))
