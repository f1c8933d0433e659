"""A scene that simcli simulates and draws."""

import functools
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from simcli.base import limits
from simcli.base.cores import core_count
from simcli.base.errors import InputError, suggest, warn
from simcli.harness.judge.expectations import Expectations, Unmet
from simcli.harness.record.digests import Values, state_table
from simcli.harness.record.stills import FrameDigester, Still
from simcli.harness.record.verdict import ScriptLine
from simcli.harness.record.writer import Description, Tick
from simcli.harness.sources.inputs import inputs_of, line_of
from simcli.harness.sources.inspector import SceneInspector, pixels_showing_through
from simcli.model.drawlist import Frame
from simcli.model.scene import Scene
from simcli.model.state import Snapshot, State
from simcli.pipeline.rendering import Renderer
from simcli.sim.readout import entity_fields, set_fields
from simcli.sim.simulation import Simulation

T = TypeVar("T")
Progress = Callable[[Iterable[Any], int, str], Iterator[Any]]
"""Passes on a run's frames, given their number and the scene's name."""

_FEW_MASSES = 100
_ENERGY_SAMPLES = 4
"""The energy of many masses costs as much as a step, so it is measured only this often after tick 0."""


class SceneSource:
    runs_once = False

    def __init__(
        self, scene: Scene, renderer: Renderer, jobs: int | None = None, progress: Progress | None = None
    ) -> None:
        self.scene, self.renderer, self._jobs, self._progress = scene, renderer, jobs or core_count(), progress
        _check_expected_names(scene)
        self._last: _SceneTick | None = None
        self._expectations = self._new_expectations()

    @property
    def backend(self) -> str:
        return "gl" if self.renderer.driver else "software"

    def describe(self, scene: Scene | None = None) -> Description:
        """Of its own scene, or of an engine's `scene` for which it draws."""
        scene = scene or self.scene
        golden, driver = scene.spec.golden, self.renderer.driver or None
        return Description(
            inputs=inputs_of(scene),
            ticks_per_frame=scene.spec.time.ticks_per_frame,
            key_frames=key_frames_of(scene),
            store_every=(golden.store_every or 1) if golden.tolerant or driver else 0,
            objects=scene.names[1:],
            driver=driver,
            script=tuple(ScriptLine(event.tick, line_of(event)) for event in scene.events),
            members={bodies.name: bodies.names for bodies in scene.body_sets},
            inventory=scene.inventory,
            inspector=SceneInspector(scene, self.backend),
        )

    def play(self, observe: Callable[[Tick], None], digester: FrameDigester) -> Generator[Still, None, None]:
        yield from self.draw(self.counted(self._run(observe)), digester)

    def counted(self, frames: Iterable[T]) -> Iterable[T]:
        return self._progress(frames, self.scene.spec.time.frames, self.scene.name) if self._progress else frames

    def draw(self, snapshots: Iterable[Snapshot], digester: FrameDigester) -> Iterator[Still]:
        finish = _DigestFrame(digester, self.scene.names, self.scene.spec.time.ticks_per_frame)
        return self.renderer.map(snapshots, finish, ids=digester.detailed)

    def simulation(self) -> Simulation:
        return Simulation(self.scene, jobs=self._jobs, ticks=self.scene.spec.time.last_tick)

    def unmet(self) -> list[Unmet]:
        if self._last is None and self.scene.spec.expect:
            self._see(simulation := self.simulation(), simulation.start())
        while (last := self._last) and (tick := self._expectations.next_tick(last.state.tick)) is not None:
            self._see(last.simulation, last.simulation.advance(last.state, tick - last.state.tick))
        return self._expectations.unmet()

    def _run(self, observe: Callable[[Tick], None]) -> Iterator[Snapshot]:
        time, simulation, self._expectations = self.scene.spec.time, self.simulation(), self._new_expectations()
        for state in simulation.states(range(time.last_tick + 1)):
            observe(tick_of(self.scene, state))
            self._see(simulation, state)
            if state.tick % time.ticks_per_frame == 0:
                yield simulation.snapshot(state)

    def _see(self, simulation: Simulation, state: State) -> None:
        self._last = _SceneTick(self, simulation, state)
        self._expectations.count_events(state.happenings)
        self._expectations.see(state.tick, self._last)

    def _new_expectations(self) -> Expectations:
        spec, sets = self.scene.spec, self.scene.body_sets
        masses = len([item for item in spec.object if item.mass is not None]) + len([n for s in sets for n in s.names])
        return Expectations(spec.expect, spec.time, self.scene.path, None if masses <= _FEW_MASSES else _ENERGY_SAMPLES)


def tick_of(scene: Scene, state: State) -> Tick:
    sets = set_fields(scene, state) if scene.body_sets else {}
    fields = entity_fields(scene, state)
    for values in fields.values() if scene.inventory else ():
        values.pop("clip", None)  # an inventory knows clips by name, and a re-export may number them otherwise
    return Tick(state.tick, state_table(fields, sets), sets)


def key_frames_of(scene: Scene) -> tuple[int, ...]:
    frames, chosen = scene.spec.time.frames, scene.spec.golden.key_frames
    if chosen and max(chosen) >= frames:
        warn(f"{scene.name}: golden.key_frames: frame {max(chosen)} is left out, since the last frame is {frames - 1}")
    wanted = (0, frames // 2, frames - 1) if chosen is None else chosen
    return tuple(sorted({frame for frame in wanted if frame < frames}))


@dataclass(frozen=True)
class _DigestFrame:
    digester: FrameDigester
    names: tuple[str, ...]
    ticks_per_frame: int

    def __call__(self, snapshot: Snapshot, frame: Frame) -> Still:
        return self.digester(snapshot.state.tick // self.ticks_per_frame, frame.color, frame.ids, self.names)


@dataclass(frozen=True)
class _SceneTick:
    source: SceneSource
    simulation: Simulation
    state: State

    def values(self, name: str) -> Values | None:
        scene = self.source.scene
        for bodies in scene.body_sets:
            if name in bodies.names:
                columns = set_fields(scene, self.state)[bodies.name]
                rows = np.flatnonzero(columns["index"] == bodies.names.index(name))
                return {field: float(column[rows[0]]) for field, column in columns.items()} if len(rows) else None
        return entity_fields(scene, self.state).get(name)

    def energy(self) -> float:
        return self.simulation.energy(self.state)

    def pixels(self, name: str) -> int:
        source, own = self.source, (self._still.object_stats or {}).get(name, {}).get("pixels", 0)
        return own or pixels_showing_through(source.scene, name, self.simulation.snapshot(self.state), source.backend)

    @functools.cached_property
    def _still(self) -> Still:
        (still,) = self.source.draw([self.simulation.snapshot(self.state)], FrameDigester(detailed=True))
        return still


def _check_expected_names(scene: Scene) -> None:
    for number, spec in enumerate(scene.spec.expect):
        limits.TICKS.check(spec.tick or spec.by_tick or 0, file=scene.path, place=f"expect.{number}.tick")
        if (name := spec.object) is None:
            continue
        known = list(scene.names[1:])
        if spec.visible is None:
            known = [*scene.names[: len(scene.entity_specs)], *scene.forces]
            known += [member for bodies in scene.body_sets for member in bodies.names]
            known += [name for item in scene.spec.object if item.spawn and name.startswith(f"{item.name}.")]
        if spec.other and spec.other not in known and spec.other.rpartition(".")[0] not in known:
            problem, remedy = f"there is no entity {spec.other!r}", known[:10_000]
            raise InputError(
                problem, file=scene.path, place=f"expect.{number}.other", remedy=suggest(spec.other, remedy)
            )
        if name not in known:
            problem, remedy = f"there is no {'entity' if spec.visible is None else 'object'} {name!r}", known[:10_000]
            raise InputError(problem, file=scene.path, place=f"expect.{number}.object", remedy=suggest(name, remedy))
