"""The fixed tick."""

import dataclasses
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from simcli import maths
from simcli.base.arrays import F64, quietly, vec3
from simcli.base.errors import InputError, SimulationError
from simcli.model.scene import Scene
from simcli.model.spec.entities import CAMERA
from simcli.model.state import Happening, Motion, Snapshot, State
from simcli.sim import masses
from simcli.sim.collision.solids import Solids
from simcli.sim.collision.triggers import crossings
from simcli.sim.draft import ActiveSet, Draft, static_objects
from simcli.sim.events import TickInput
from simcli.sim.input import Timeline, first_controls
from simcli.sim.physics import Physics
from simcli.sim.placing import Unplaced
from simcli.sim.steering import Steering

Poses = Mapping[str, Mapping[str, Any]]
"""Fields by entity, of which x y z, and heading pitch roll or qx qy qz qw, count."""


class Simulation:
    """Steps a scene. It keeps no state of the world, so any `State` can be advanced, any number of times."""

    @quietly
    def __init__(
        self, scene: Scene, *, jobs: int = 1, ticks: int | None = None, trails: bool = True, posed: bool = False
    ) -> None:
        """`ticks` is how long the run is expected to be, which only chooses the faster way to the same bits.

        `posed` says that `follow` will be given poses, so that any object may move.
        """
        if scene.engine:
            remedy = "Use simcli.check_scene or simcli.trajectory, or the command line."
            raise InputError(
                "this scene is run by its engine, so simcli cannot step it", file=scene.path, remedy=remedy
            )
        self.scene = scene
        self._timeline = Timeline(scene.events)
        self._active_set = ActiveSet(scene, frozenset() if posed else static_objects(scene))
        solids = Solids(scene, self._active_set.static)
        self._triggers = [spec.name for spec in scene.spec.object if spec.trigger]
        self._steering = Steering(scene, solids)
        self._physics = Physics(scene, jobs, scene.spec.time.last_tick if ticks is None else ticks, solids)
        self._trails = trails and any(spec.trail for specs in (scene.spec.object, scene.spec.bodies) for spec in specs)
        self._needs_every_tick = bool(
            scene.forces
            or self._trails
            or scene.spec.gravity.solids
            or any(s.face_velocity or s.spawn or s.trigger for s in scene.spec.object)
        )

    def start(self) -> State:
        """Tick 0."""
        return self.follow(None, {})

    @quietly
    def follow(self, state: State | None, poses: Poses) -> State:
        """The next state, or the first, with entities put where an engine has them."""
        return self._first(poses) if state is None else self._step(state, 1, poses)

    def _first(self, poses: Poses) -> State:
        scene, camera = self.scene, self.scene.spec.camera
        empty = State(0, {}, masses.first_bodies(scene), first_controls(scene.spec.render.size))
        draft = Draft(scene, empty)
        facing = (camera.heading, camera.pitch)
        if camera.look_at is not None:
            facing = maths.aim(np.subtract(camera.look_at, camera.position))
        draft.active[CAMERA] = Unplaced(0, 0, 0, Motion(camera.position, (*facing, camera.roll)))
        for id, spec in enumerate(scene.spec.object, 1):
            if not spec.spawn:
                velocity = (0.0, 0.0, 0.0) if spec.fixed else spec.velocity
                draft.active[spec.name] = Unplaced(
                    id, id, 0, Motion(spec.position, (spec.heading, spec.pitch, spec.roll), velocity)
                )
        draft.plugin_states = self._steering.first_states() | self._physics.first_states()
        _pose(draft, poses)
        entities = draft.place(0)
        for spec in self._steering.objects:
            self._steering.steer(draft, spec.name, entities, None)
        entities = draft.place(0, entities)
        self._steering.steer(draft, CAMERA, entities, None)
        _pose(draft, poses)
        return self._with_trails(draft.finish(0, entities), empty)

    @quietly
    def advance(self, state: State, ticks: int = 1) -> State:
        """The state that many ticks later."""
        if ticks < 0:
            problem = f"cannot go back from tick {state.tick} to {state.tick + ticks}"
            raise InputError(problem, remedy="Keep the earlier state, and advance that.")
        end = state.tick + ticks
        happenings: list[Happening] = []
        while state.tick < end:
            state = self._step(state, self._quiet_span(state, end), {})
            happenings += state.happenings
        return state if ticks == 1 else dataclasses.replace(state, happenings=tuple(happenings))

    def states(self, ticks: Iterable[int]) -> Iterator[State]:
        """The states at ascending ticks."""
        state = self.start()
        for tick in ticks:
            state = self.advance(state, tick - state.tick)
            yield state

    @quietly
    def snapshot(self, state: State) -> Snapshot:
        return Snapshot(state, self._physics.predict(state))

    def snapshots(self, frames: Iterable[int]) -> Iterator[Snapshot]:
        """What ascending frames show."""
        return map(self.snapshot, self.states(frame * self.scene.spec.time.ticks_per_frame for frame in frames))

    def energy(self, state: State) -> float:
        """Kinetic plus potential, of all masses."""
        return self._physics.energy(state)

    def _quiet_span(self, state: State, end: int) -> int:
        """How many ticks can be taken at once. The last goes alone, since a velocity is measured over one tick."""
        if self._needs_every_tick or end - state.tick < 3:
            return 1
        next_event = self._timeline.next_from(state.tick)
        span = (end - 1 if next_event is None else min(next_event, end - 1)) - state.tick
        return span if span > 1 and self._steering.can_fast_forward(state) else 1

    def _step(self, state: State, ticks: int, poses: Poses) -> State:
        """Events first, then the objects' controllers, then gravity and the solids, and last the camera."""
        draft, steering, tick = Draft(self.scene, state, self._active_set), self._steering, state.tick + ticks
        draft.expire()
        commands = TickInput(draft, self._timeline.at(state.tick), steering.mouse_takers)
        for spec in steering.objects:
            share = commands.share_of(spec.name) if spec.select_key else commands.whole
            steering.steer(draft, spec.name, state.entities, share, ticks)
        masses_before = draft.bodies
        self._physics.advance(draft, commands.whole, ticks)
        draft.drift((name for name in draft.active if name != CAMERA), ticks)
        self._physics.collide(draft, masses_before, ticks)
        if (parent := self.scene.spec.camera.parent) and parent not in draft.active and parent not in draft.static:
            problem = f"the camera's parent {parent!r} is gone"
            raise SimulationError(problem, file=self.scene.path, place=f"tick {tick}", remedy="Use `chase` instead.")
        _pose(draft, poses)
        entities = draft.place(tick)
        if draft.controls.camera_mode != state.controls.camera_mode:
            steering.steer(draft, CAMERA, entities, None)
        steering.steer(draft, CAMERA, entities, commands.share_of(CAMERA), ticks)
        draft.drift([CAMERA], ticks)
        _pose(draft, poses)
        after = draft.finish(tick, entities)
        if self._triggers:
            crossed = crossings(self.scene, self._triggers, list(draft.active), state, after)
            after = dataclasses.replace(after, happenings=(*after.happenings, *crossed))
        return self._with_trails(after, state)

    def _with_trails(self, state: State, before: State) -> State:
        if not self._trails:
            return state
        trails: dict[str, F64] = {}
        for name, entity in state.entities.items():
            if entity.object_id and (trail := self.scene.spec.object[entity.object_id - 1].trail) and trail.past:
                earlier = state.trails.get(name, np.zeros((0, 3)))
                frozen = state.controls.paused and len(earlier) and tuple(earlier[-1]) == entity.position
                trails[name] = earlier if frozen else np.concatenate([earlier[-trail.past :], [entity.position]])
        return dataclasses.replace(state, trails=trails, set_trails=dict(self._set_trails(state, before)))

    def _set_trails(self, state: State, before: State) -> Iterator[tuple[str, tuple[F64, ...]]]:
        """States share the arrays of earlier ticks, so a longer trail costs no more to keep."""
        for spec, body_set in zip(self.scene.spec.bodies, self.scene.body_sets, strict=True):
            if spec.trail and spec.trail.past:
                rows, now = body_set.rows_in(state.bodies.ids), np.full_like(body_set.position, np.nan)
                now[state.bodies.ids[rows] - body_set.first_id] = state.bodies.position[rows]
                earlier = before.set_trails.get(body_set.name, ())
                frozen = state.controls.paused and earlier and np.array_equal(earlier[-1], now, equal_nan=True)
                yield body_set.name, earlier if frozen else (*earlier[-spec.trail.past :], now)


def _pose(draft: Draft, poses: Poses) -> None:
    """A field that is absent, or no finite number, leaves that part of the pose as it is."""
    for name in poses.keys() & draft.active.keys() if poses else ():
        motion = draft.active[name].motion
        given = {key: float(v) for key, v in poses[name].items() if not isinstance(v, str) and math.isfinite(v)}
        position = vec3([given.get(key, old) for key, old in zip("xyz", motion.position, strict=True)])
        angles = vec3(
            [given.get(key, old) for key, old in zip(("heading", "pitch", "roll"), motion.angles, strict=True)]
        )
        if len(turn := [given[key] for key in ("qx", "qy", "qz", "qw") if key in given]) == 4:
            angles = maths.angles_of(maths.rotation_from_quaternion(*turn))
        draft.move(name, dataclasses.replace(motion, position=position, angles=angles))
