"""One run of a scene's engine. If that gives no pictures, it poses the scene's own objects for simcli to draw."""

import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from simcli.base.errors import InputError, warn
from simcli.engines.drawing import Drawing
from simcli.engines.job import EngineStep, Job
from simcli.engines.program import run_program
from simcli.engines.python import run_class
from simcli.model.scene import Scene
from simcli.model.spec.entities import CAMERA
from simcli.model.spec.looks import RenderSpec
from simcli.model.state import Snapshot, State
from simcli.sim.input import Input, first_controls
from simcli.sim.simulation import Poses, Simulation

T = TypeVar("T")


def unchanged(_tick: int, drawing: Drawing) -> Drawing:
    return drawing


class EngineRun(contextlib.ExitStack):
    """Use it in a `with` block, whose end stops the engine."""

    def __init__(
        self,
        scene: Scene,
        last_tick: int,
        drawn: Container[int] = (),
        finish: Callable[[int, Drawing], Any] = unchanged,
        environment: Mapping[str, str] | None = None,
        make_job: Callable[..., Job] = Job,
    ) -> None:
        """`drawn` are the ticks to draw, and must hold 0 if any. `finish` runs where the picture was made."""
        super().__init__()
        assert scene.engine
        spec, self._scene = scene.spec, scene
        bindings = {name: (keys,) if isinstance(keys, str) else keys for name, keys in spec.input.bindings.items()}
        first_input = Input(first_controls(spec.render.size).cursor, bindings=bindings)
        size = None if spec.render.size == RenderSpec().size else spec.render.size
        job = make_job(scene.engine, spec.time.step, last_tick, scene.events, first_input, size, drawn, finish)
        steps = (run_program if scene.engine.spec.command else run_class)(job, environment or {})
        self.enter_context(contextlib.closing(steps))
        first = next(steps)
        self.steps: Iterator[EngineStep] = itertools.chain([first], steps)
        self.draws_itself = first.picture is not None
        self.has_scenery = bool(scene.shapes or scene.body_sets or scene.passes)
        if self.draws_itself and self.has_scenery:
            warn(f"{scene.name}: the engine draws its own pictures, so the scene's objects and passes are not drawn")

    def require_pictures(self) -> None:
        if not (self.draws_itself or self.has_scenery):
            remedy = "Give the engine a picture to return, or the scene an [[object]] named after each entity."
            raise InputError("there is nothing to draw", file=self._scene.path, remedy=remedy)

    def posed(self) -> Iterator[tuple[EngineStep, Callable[[], Snapshot]]]:
        followed = False
        for step, snapshot in follow_poses(self._scene, self.steps, lambda step: step.state):
            followed = followed or not step.state.keys().isdisjoint(self._scene.names)
            yield step, snapshot
        if not followed:
            warn(f"{self._scene.name}: no object is named after an entity of the engine, so no picture shows one")


def follow_poses(
    scene: Scene, ticks: Iterable[T], state_of: Callable[[T], Poses]
) -> Iterator[tuple[T, Callable[[], Snapshot]]]:
    """Each tick, with what gives the scene in its pose. An object is hidden while its entity is gone."""
    simulation = Simulation(dataclasses.replace(scene, engine=None), posed=True)
    names, state = set(scene.names), None
    followers: set[str] = set()
    for tick in ticks:
        poses = {name: fields for name, fields in state_of(tick).items() if name in names}
        followers |= poses.keys() - {CAMERA}
        state = simulation.follow(state, poses)
        hidden = {name for name in followers if name not in poses or not poses[name].get("visible", True)}
        yield tick, functools.partial(_snapshot, simulation, state, hidden)


def _snapshot(simulation: Simulation, state: State, hidden: set[str]) -> Snapshot:
    entities = {name: entity for name, entity in state.entities.items() if name not in hidden}
    return dataclasses.replace(simulation.snapshot(state), state=dataclasses.replace(state, entities=entities))
