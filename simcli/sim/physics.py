"""Drives the gravity core and users' forces for a scene, now and ahead of time."""

import hashlib
import math
import pickle
from collections import deque
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from simcli.base import limits
from simcli.base.arrays import F64
from simcli.base.errors import InputError, SimulationError, warn
from simcli.model.gravity import Bodies
from simcli.model.scene import Scene
from simcli.model.spec.entities import DEFAULT_MODE
from simcli.model.state import Entity, State
from simcli.sim import gravity, masses
from simcli.sim.collision.balls import Balls
from simcli.sim.collision.solids import Solids
from simcli.sim.draft import Draft
from simcli.sim.hosting import Host, Saved
from simcli.sim.input import Input
from simcli.sim.plugins import Masses
from simcli.sim.world import World

_WATCHED_TICKS = 5000
"""Where `gravity.solids` is left out, so many ticks near a solid are checked for a mass that passes through it."""


class _Predicted(NamedTuple):
    fingerprint: bytes
    positions: dict[int, F64]


class Physics:
    def __init__(self, scene: Scene, jobs: int, ticks: int, solids: Solids) -> None:
        self._scene, self._jobs, self._solids = scene, jobs, solids
        self._forces = {name: Host(plugin, name, str(scene.path or "")) for name, plugin in scene.forces.items()}
        self._horizon = max((spec.trail.future for spec in scene.spec.object if spec.trail), default=0)
        runs = 2 if self._horizon else 1
        self._engine = gravity.choose_engine(
            scene.spec.gravity, masses.first_bodies(scene), runs * ticks + self._horizon
        )
        self._core = gravity.Gravity(scene.spec.gravity, scene.spec.time.step, engine=self._engine, jobs=jobs)
        self._balls = Balls(scene.spec.gravity, scene.spec.time.step, solids)
        self._watched_ticks = _WATCHED_TICKS if scene.spec.gravity.solids is None and solids.specs else 0
        self._predicted: deque[_Predicted] = deque()
        self._last_predicted: tuple[Bodies, Any] | None = None

    def first_states(self) -> dict[tuple[str, str], Saved]:
        return {(name, DEFAULT_MODE): host.first_state for name, host in self._forces.items()}

    def advance(self, draft: Draft, command: Input, ticks: int) -> None:
        tick = draft.before.tick
        for name, host in self._forces.items():
            world, slot = World(self._scene, draft.before.entities, tick, solids=self._solids), (name, DEFAULT_MODE)
            draft.plugin_states[slot] = host.call("step", draft.plugin_states[slot], tick, host.bind(command), world)
        if draft.controls.paused or not len(draft.bodies.ids):
            return
        try:
            progress = self._run(draft, draft.bodies, draft.memory, tick, ticks)
        except gravity.Diverged as error:
            names = draft.names_of(error.ids[:8])
            who = ", ".join(map(repr, names)) + (", ..." if len(error.ids) > len(names) else "")
            problem = f"the motion of {who} is no longer finite"
            remedy = 'Set gravity.softening or contact = "merge", start them apart, or shorten the step.'
            raise SimulationError(
                problem, file=self._scene.path, place=f"tick {tick + error.tick}", remedy=remedy
            ) from None
        draft.log_contacts(progress.contacts)
        draft.set_bodies(progress.bodies, progress.memory)

    def collide(self, draft: Draft, start: Bodies, ticks: int) -> None:
        """Ends the step that `advance` began from `start`, once the solids have moved too."""
        if start is draft.bodies:
            return
        if self._scene.spec.gravity.solids or self._watched_ticks > 0:
            if self._solids.carriers:
                draft.follow_bodies(self._solids.carriers)
            after = draft.place(draft.before.tick + ticks)
            if self._scene.spec.gravity.solids:
                self._meet_solids(draft, start, after)
            else:
                self._warn_of_passing_through(draft, start, after, ticks)
        draft.follow_bodies()

    def _meet_solids(self, draft: Draft, start: Bodies, after: Mapping[str, Entity]) -> None:
        bodies, hits = self._balls.meet(start, draft.bodies, draft.before.entities, after)
        for (solid, _), name in zip(hits, draft.names_of([id for _, id in hits]), strict=True):
            draft.log("merge" if self._scene.spec.gravity.contact == "merge" else "hit", solid, name)
        if bodies is not draft.bodies:
            draft.set_bodies(bodies, None)

    def _warn_of_passing_through(self, draft: Draft, start: Bodies, after: Mapping[str, Entity], ticks: int) -> None:
        """A span of ticks that comes near a solid is taken again, one tick at a time."""
        if not self._balls.may_meet(start, draft.bodies, after, ticks * self._scene.spec.time.step):
            return
        for tick in range(min(ticks, self._watched_ticks)):
            self._watched_ticks -= 1
            try:
                end = draft.bodies if ticks == 1 else self._run(draft, start, None, draft.before.tick + tick, 1).bodies
                hits = self._balls.meet(start, end, after, after).hits
            except (gravity.Diverged, InputError):
                return
            if hits:
                self._watched_ticks, (name,) = 0, draft.names_of([hits[0][1]])
                remedy = "Set gravity.solids = true to make them meet, or false if that is meant."
                warn(f"{self._scene.name}: {name} passes through {hits[0][0]}. {remedy}")
                return
            start = end

    def energy(self, state: State) -> float:
        energy = gravity.energy(self._scene.spec.gravity, state.bodies, engine=self._engine, jobs=self._jobs)
        if not math.isfinite(energy):
            remedy = "Set gravity.softening, or keep the masses apart."
            raise SimulationError(
                "the energy is not finite", file=self._scene.path, place=f"tick {state.tick}", remedy=remedy
            )
        return energy

    def predict(self, state: State) -> dict[str, F64]:
        """Runs the same integrator ahead. The last forecast is extended if the state is one that it foresaw."""
        objects = self._scene.spec.object
        reach = {
            entity: trail.future
            for entity in state.entities.values()
            if entity.object_id and (trail := objects[entity.object_id - 1].trail) and trail.future
        }
        if not reach:
            return {}
        limits.PREDICTED_POINTS.check(len(reach) * self._horizon, file=self._scene.path, place=f"tick {state.tick}")
        ids = [entity.id for entity in reach]
        now = _prediction(state.bodies, state.memory, ids)
        is_unsure = self._forces or (self._scene.spec.gravity.solids and self._solids.moving(state.entities))
        while self._predicted and (is_unsure or self._predicted[0].fingerprint != now.fingerprint):
            self._predicted.popleft()
        if not self._predicted:
            self._predicted.append(now)
            self._last_predicted = state.bodies, state.memory
        draft = Draft(self._scene, state)
        while len(self._predicted) <= self._horizon and self._last_predicted:
            try:
                progress = self._run(draft, *self._last_predicted, state.tick + len(self._predicted) - 1, 1)
            except gravity.Diverged:
                self._last_predicted = None
            else:
                bodies = progress.bodies
                if self._scene.spec.gravity.solids:  # as they stand now
                    bodies = self._balls.meet(self._last_predicted[0], bodies, state.entities, state.entities).bodies
                self._last_predicted = bodies, progress.memory if bodies is progress.bodies else None
                self._predicted.append(_prediction(*self._last_predicted, ids))
        return {
            entity.name: np.array(
                [tick.positions[entity.id] for tick in self._predicted if entity.id in tick.positions]
            )[: ticks + 1]
            for entity, ticks in reach.items()
        }

    def _run(self, draft: Draft, bodies: Bodies, memory: Any, tick: int, ticks: int) -> gravity.Progress:
        if not self._forces:
            return self._core.advance(bodies, ticks, memory=memory)
        names, world = (
            draft.names_of(bodies.ids.tolist()),
            World(self._scene, draft.before.entities, tick, solids=self._solids),
        )

        def extra(position: F64, velocity: F64, seconds: float) -> F64:
            view = Masses(names, *map(_read_only, (bodies.mass, position, velocity)))
            result = np.zeros_like(position)
            for name, host in self._forces.items():
                with host.guard(tick):
                    host.restore(draft.plugin_states[name, DEFAULT_MODE])
                    result += _checked(host.instance.acceleration(view, world.time + seconds, world), view)
            return result

        return self._core.advance(bodies, ticks, memory=memory, extra=extra)


def _prediction(bodies: Bodies, memory: Any, ids: list[int]) -> _Predicted:
    arrays = b"".join(column.tobytes() for column in vars(bodies).values())
    rows = {id: masses.row_of(bodies, id) for id in ids}
    positions = {id: bodies.position[row].copy() for id, row in rows.items() if row is not None}
    return _Predicted(hashlib.sha256(arrays + pickle.dumps(memory)).digest(), positions)


def _read_only(array: F64) -> F64:
    view = array.view()
    view.flags.writeable = False
    return view


def _checked(acceleration: Any, view: Masses) -> F64:
    values = np.asarray(acceleration, np.float64)
    if values.shape not in ((3,), view.position.shape):
        raise SimulationError(
            f"the acceleration has shape {values.shape}", remedy=f"Return {view.position.shape} or (3,)."
        )
    if not np.isfinite(values).all() and np.isfinite(view.position).all():
        raise SimulationError("the acceleration is not finite", remedy="Look for a division by zero.")
    return values
