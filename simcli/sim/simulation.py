"""The fixed tick."""

import dataclasses
from collections.abc import Iterable, Iterator

import numpy as np

from simcli import maths
from simcli.base.arrays import F64, quietly
from simcli.base.errors import InputError, SimulationError
from simcli.model.scene import Event, Scene
from simcli.model.spec.entities import CAMERA, DEFAULT_MODE
from simcli.model.state import Entity, Happening, Motion, Snapshot, State
from simcli.sim import masses
from simcli.sim.draft import Draft
from simcli.sim.hosting import Host
from simcli.sim.input import Input, Timeline, first_controls, fold
from simcli.sim.physics import Physics
from simcli.sim.placing import Seat, vec3
from simcli.sim.plugins import Actor
from simcli.sim.world import World

_BACK_TO_CAMERA = "Backquote"


class Simulation:
    """Steps a scene. It keeps no state of the world, so any `State` can be advanced, any number of times."""

    @quietly
    def __init__(self, scene: Scene, *, jobs: int = 1, ticks: int | None = None, trails: bool = True) -> None:
        """`ticks` is how long the run is expected to be, which only chooses the faster way to the same bits."""
        self.scene = scene
        self._timeline = Timeline(scene.events)
        self._hosts = {slot: Host(plugin, slot[0], str(scene.path or "")) for slot, plugin in scene.controllers.items()}
        self._physics = Physics(scene, jobs, scene.spec.time.last_tick if ticks is None else ticks)
        self._trails = trails and any(spec.trail for spec in scene.spec.object)
        self._watches_every_tick = bool(
            self._hosts or scene.forces or self._trails or any(s.face_velocity or s.spawn for s in scene.spec.object)
        )

    @quietly
    def start(self) -> State:
        """Tick 0."""
        scene, camera = self.scene, self.scene.spec.camera
        empty = State(0, {}, masses.first_bodies(scene), first_controls(scene.spec.render.size))
        draft = Draft(scene, empty)
        facing = (camera.heading, camera.pitch)
        if camera.look_at is not None:
            facing = maths.aim(np.subtract(camera.look_at, camera.position))
        draft.seats[CAMERA] = Seat(0, 0, 0, Motion(camera.position, (*facing, camera.roll)))
        for id, spec in enumerate(scene.spec.object, 1):
            if not spec.spawn:
                velocity = (0.0, 0.0, 0.0) if spec.fixed else spec.velocity
                draft.seats[spec.name] = Seat(
                    id, id, 0, Motion(spec.position, (spec.heading, spec.pitch, spec.roll), velocity)
                )
        draft.plugin_states = {
            slot: host.first_state for slot, host in self._hosts.items()
        } | self._physics.first_states()
        entities = draft.place(0)
        for name in draft.seats:
            if name != CAMERA:
                self._steer(draft, name, DEFAULT_MODE, entities, None)
        self._steer(draft, CAMERA, DEFAULT_MODE, draft.place(0), None)
        return self._with_trails(draft.finish(0, draft.place(0)))

    @quietly
    def advance(self, state: State, ticks: int = 1) -> State:
        """The state that many ticks later."""
        if ticks < 0:
            problem = f"cannot go back from tick {state.tick} to {state.tick + ticks}"
            raise InputError(problem, remedy="Keep the earlier state, and advance that.")
        end = state.tick + ticks
        happenings: list[Happening] = []
        while state.tick < end:
            state = self._step(state, self._quiet_span(state, end))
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
        """How many ticks can be left to gravity in one call. The last stands alone, to give the massless a velocity."""
        if self._watches_every_tick or end - state.tick < 3:
            return 1
        for entity in state.entities.values():
            if any(entity.motion.velocity) and masses.row_of(state.bodies, entity.id) is None:
                return 1
        next_event = self._timeline.next_from(state.tick)
        return max(1, (end - 1 if next_event is None else min(next_event, end - 1)) - state.tick)

    def _step(self, state: State, ticks: int) -> State:
        draft = Draft(self.scene, state)
        draft.expire()
        command, switched = self._apply(draft, self._timeline.at(state.tick))
        idle = Input(command.cursor)
        for name, mode in self._hosts:
            if name != CAMERA and name in draft.seats:
                spec = self.scene.spec.object[draft.seats[name].object_id - 1]
                has_keys = spec.select_key is None or draft.controls.focus == name
                self._steer(draft, name, mode, state.entities, command if has_keys else idle)
        self._physics.advance(draft, command, ticks)
        draft.drift(name for name in draft.seats if name != CAMERA)
        tick, mode = state.tick + ticks, draft.controls.camera_mode
        if (parent := self.scene.spec.camera.parent) and parent not in draft.seats:
            problem = f"the camera's parent {parent!r} is gone"
            raise SimulationError(problem, file=self.scene.path, place=f"tick {tick}", remedy="Use `chase` instead.")
        entities = draft.place(tick)
        if switched:
            self._steer(draft, CAMERA, mode, entities, None)
        self._steer(draft, CAMERA, mode, entities, command if draft.controls.focus == CAMERA else idle)
        draft.drift([CAMERA])
        return self._with_trails(draft.finish(tick, draft.place(tick, entities)))

    def _apply(self, draft: Draft, events: Iterable[Event]) -> tuple[Input, bool]:
        """Applies a tick's events in order. Returns the controllers' input, and whether the camera changed mode."""
        events = tuple(events)
        mode, held = draft.controls.camera_mode, set(draft.controls.held)
        draft.controls, command = fold(draft.controls, events)
        for event in events:
            if event.verb == "press" and event.subject not in held:
                held.add(event.subject)
                self._press(draft, event.subject)
            elif event.verb == "release":
                held.discard(event.subject)
            elif event.verb in ("pause", "resume"):
                draft.set_controls(paused=event.verb == "pause")
            elif event.verb == "camera":
                draft.set_controls(camera_mode=event.subject)
            elif event.verb == "spawn":
                draft.spawn(event.subject, event.numbers)
            elif event.verb in ("velocity", "position", "impulse", "remove"):
                draft.address(event)
        return command, draft.controls.camera_mode != mode

    def _press(self, draft: Draft, key: str) -> None:
        spec = self.scene.spec
        if key == spec.input.pause_key:
            draft.set_controls(paused=not draft.controls.paused)
        if key == _BACK_TO_CAMERA:
            draft.set_controls(focus=CAMERA)
        for mode in spec.camera.mode:
            if key == mode.key:
                draft.set_controls(camera_mode=mode.name)
        for item in spec.object:
            if key == item.select_key:
                draft.set_controls(focus=item.name)
            if item.spawn and key == item.spawn.key:
                draft.spawn(item.name)

    def _steer(self, draft: Draft, name: str, mode: str, entities: dict[str, Entity], command: Input | None) -> None:
        """Runs a controller's step or, with no input, its start."""
        if (host := self._hosts.get((name, mode))) is None:
            return
        tick, motion = draft.before.tick, draft.seats[name].motion
        me = Actor(name, np.array(motion.position), np.array(motion.velocity), *motion.angles, draft.zoom)
        world = World(self.scene, entities, tick, name)
        if command is None:
            saved = host.call("start", host.first_state, tick, me, world)
        else:
            saved = host.call("step", draft.plugin_states[name, mode], tick, me, host.bind(command), world)
        draft.plugin_states[name, mode] = saved
        with host.guard(tick):
            angles = (maths.wrap_degrees(me.heading), float(me.pitch), float(me.roll))
            draft.move(
                name, Motion(_vector(me.position, "position"), angles, _vector(me.velocity, "velocity"), motion.growth)
            )
            if name == CAMERA:
                if not 1e-100 < me.zoom < 1e100:
                    raise SimulationError(f"the zoom is {me.zoom}", remedy="Keep it above 0, and finite.")
                draft.zoom = float(me.zoom)

    def _with_trails(self, state: State) -> State:
        if not self._trails:
            return state
        trails: dict[str, F64] = {}
        for name, entity in state.entities.items():
            if entity.object_id and (trail := self.scene.spec.object[entity.object_id - 1].trail) and trail.past:
                earlier = state.trails.get(name, np.zeros((0, 3)))
                frozen = state.controls.paused and len(earlier) and tuple(earlier[-1]) == entity.position
                trails[name] = earlier if frozen else np.concatenate([earlier[-trail.past :], [entity.position]])
        return dataclasses.replace(state, trails=trails)


def _vector(value: object, field: str) -> tuple[float, float, float]:
    array = np.asarray(value, np.float64)
    if array.shape != (3,) or not np.isfinite(array).all():
        raise SimulationError(f"the {field} is {array.tolist()}", remedy="It must be three finite numbers.")
    return vec3(array)
