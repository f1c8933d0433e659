"""The next state while it is being made."""

import itertools
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from simcli import maths
from simcli.base import limits
from simcli.base.arrays import I64, Vec3, vec3
from simcli.model.gravity import Bodies
from simcli.model.rig import Playback
from simcli.model.scene import Event, Scene
from simcli.model.spec.checks import HappeningKind
from simcli.model.state import Entity, Happening, Motion, State
from simcli.sim import masses
from simcli.sim.coasting import after_strides
from simcli.sim.gravity import Progress
from simcli.sim.placing import Placement, Unplaced
from simcli.sim.playing import Player


class Roll:
    """Tells the entities that may change from those that are still, without a look at the still ones."""

    def __init__(self, scene: Scene, still: frozenset[str]) -> None:
        self.still, self._first_copy = still, len(scene.entity_specs)
        self._names = [name for name in scene.names[: self._first_copy] if name not in still]

    def live(self, state: State) -> list[Entity]:
        copies = itertools.takewhile(lambda entity: entity.id >= self._first_copy, reversed(state.entities.values()))
        return [*(state.entities[name] for name in self._names if name in state.entities), *reversed([*copies])]


class Draft:
    def __init__(self, scene: Scene, state: State, roll: Roll | None = None) -> None:
        self.scene = scene
        self.before = state
        self.still = roll.still if roll else frozenset()
        self._live = roll.live(state) if roll else list(state.entities.values())
        self.seats = {e.name: Unplaced(e.id, e.object_id, e.born, e.motion, e.playback) for e in self._live}
        self.bodies = state.bodies
        self.memory = state.memory
        self.controls = state.controls
        self.zoom = state.zoom
        self.plugin_states = dict(state.plugin_states)
        self._spawned = dict(state.spawned)
        self._happenings: list[Happening] = []

    def set_controls(self, **changes: Any) -> None:
        self.controls = replace(self.controls, **changes)

    def move(self, name: str, motion: Motion) -> None:
        seat = self.seats[name]
        self.seats[name] = seat._replace(motion=motion)
        if (motion.position, motion.velocity) != (seat.motion.position, seat.motion.velocity):
            self._move_body(seat.id, motion.position, motion.velocity)

    def play(self, name: str, playback: Playback | None) -> None:
        self.seats[name] = self.seats[name]._replace(playback=playback)

    def switch_clip(self, event: Event) -> None:
        if (seat := self.seats.get(event.subject)) and (player := Player.of(self.scene, seat.object_id)):
            index, speed, loop = event.numbers
            clip, old = int(index) if index >= 0 else None, seat.playback or player.first(seat.born)
            self.play(event.subject, player.switch(old, self.before.tick, clip, speed, bool(loop)))

    def address(self, event: Event) -> None:
        """Carries out `velocity`, `position`, `impulse` or `remove`. An entity that is gone takes no notice."""
        name, seat = event.subject, self.seats.get(event.subject)
        id = seat.id if seat else masses.member_id(self.scene, name)
        row = None if id is None else masses.row_of(self.bodies, id)
        if id is None or (seat is None and row is None):
            return
        if event.verb == "remove":
            self._remove(name, id)
            return
        motion = (
            seat.motion if seat else Motion(vec3(self.bodies.position[row]), (0, 0, 0), vec3(self.bodies.velocity[row]))
        )
        value = np.array(event.numbers)
        if event.verb == "impulse":
            value = motion.velocity + value / self.bodies.mass[row]
        motion = (
            replace(motion, position=vec3(value)) if event.verb == "position" else replace(motion, velocity=vec3(value))
        )
        if seat:
            self.move(name, motion)
        else:
            self._move_body(id, motion.position, motion.velocity)

    def spawn(self, template: str, numbers: tuple[float, ...] = ()) -> None:
        """At a position and with a velocity or, without them, along the gaze of the template's source."""
        object_id = self.scene.names.index(template)
        spec = self.scene.spec.object[object_id - 1]
        assert spec.spawn is not None
        if numbers:
            motion = Motion(vec3(np.array(numbers[:3])), (spec.heading, spec.pitch, spec.roll), spec.velocity)
            motion = replace(motion, velocity=vec3(np.array(numbers[3:]))) if numbers[3:] else motion
        elif source := self.before.entities.get(spec.spawn.source):
            right, up, ahead = spec.spawn.offset
            position = source.position + maths.transform_vectors(source.rotation, (-right, up, ahead))
            motion = Motion(
                vec3(position), source.angles, vec3(source.rotation[:, 2] * spec.spawn.speed + spec.velocity)
            )
        else:
            return
        limits.OBJECTS.check(len(self.seats) + len(self.still), file=self.scene.path, place=f"tick {self.before.tick}")
        earlier = [*(len(body_set.names) for body_set in self.scene.body_sets), *self._spawned.values()]
        id = len(self.scene.entity_specs) + int(maths.total(earlier))
        self._spawned[template] = self._spawned.get(template, 0) + 1
        name = f"{template}.{self._spawned[template]}"
        self.seats[name] = Unplaced(id, object_id, self.before.tick, motion)
        if spec.mass is not None:
            self.bodies = masses.joined(
                self.bodies, masses.one_body(self.scene, spec, id, motion.position, motion.velocity)
            )
            self.memory = None
        self._happenings.append(Happening(self.before.tick + 1, "spawn", name, "" if numbers else spec.spawn.source))

    def expire(self) -> None:
        for name, seat in list(self.seats.items()) if self._spawned else ():
            spawn = self.scene.spec.object[seat.object_id - 1].spawn if seat.object_id else None
            if (
                spawn
                and spawn.lifetime
                and self.scene.spec.time.seconds(self.before.tick - seat.born) >= spawn.lifetime
            ):
                self._remove(name, seat.id)

    def drift(self, names: Iterable[str], ticks: int) -> None:
        """Moves what has a velocity but no mass."""
        for name in names:
            seat = self.seats[name]
            if any(seat.motion.velocity) and not self._has_mass(seat):
                stride = np.multiply(seat.motion.velocity, self.scene.spec.time.step)
                position = vec3(after_strides(seat.motion.position, stride, ticks))
                self.seats[name] = seat._replace(motion=replace(seat.motion, position=position))

    def take(self, progress: Progress) -> None:
        """Adopts what gravity did."""
        for contact in progress.contacts:
            first, second = self.names_of(np.array([contact.first, contact.second]))
            self._happenings.append(Happening(self.before.tick + contact.tick, contact.kind, first, second))
        self.adopt(progress.bodies, progress.memory, bool(progress.contacts))

    def adopt(self, bodies: Bodies, memory: Any, touched: bool) -> None:
        old, self.bodies, self.memory = self.bodies, bodies, memory
        seats = list(self.seats.items())
        ids = np.array([seat.id for _, seat in seats], np.int64)
        rows, old_rows = masses.rows_of(bodies, ids), masses.rows_of(old, ids)
        kept = np.flatnonzero(rows >= 0)
        rows, grown = rows[kept], bodies.radius[rows[kept]] != old.radius[old_rows[kept]]
        columns = kept, rows, grown, bodies.position[rows] + 0.0, bodies.velocity[rows] + 0.0
        for place, row, has_grown, (x, y, z), (vx, vy, vz) in zip(*(each.tolist() for each in columns), strict=True):
            name, seat = seats[place]
            growth = self._growth(seat, row) if has_grown else seat.motion.growth
            motion = Motion((x, y, z), seat.motion.angles, (vx, vy, vz), growth)
            self.seats[name] = Unplaced(seat.id, seat.object_id, seat.born, motion, seat.playback)
        for place in np.setdiff1d(np.flatnonzero(old_rows >= 0), kept).tolist() if touched else ():
            self._unseat(seats[place][0])

    def log(self, kind: HappeningKind, name: str, other: str) -> None:
        self._happenings.append(Happening(self.before.tick + 1, kind, name, other))

    def names_of(self, ids: I64) -> tuple[str, ...]:
        return masses.names_of(self.scene, {seat.id: name for name, seat in self.seats.items()}, ids)

    def place(self, tick: int, earlier_try: Placement | None = None) -> Placement:
        return Placement(self.scene, self.seats, self.before.entities, tick, earlier_try, self.still)

    def finish(self, tick: int, earlier_try: Placement) -> State:
        placed, entities = self.place(tick, earlier_try), self.before.entities.copy()
        for entity in self._live:
            if entity.name not in self.seats:
                del entities[entity.name]
        entities.update({name: placed[name] for name in self.seats})
        return State(
            tick=tick,
            entities=entities,
            bodies=self.bodies,
            controls=self.controls,
            zoom=self.zoom,
            memory=self.memory,
            plugin_states=self.plugin_states,
            spawned=self._spawned,
            trails=self.before.trails,
            happenings=tuple(self._happenings),
        )

    def _has_mass(self, seat: Unplaced) -> bool:
        return seat.object_id > 0 and self.scene.spec.object[seat.object_id - 1].mass is not None

    def _growth(self, seat: Unplaced, row: int) -> float:
        radius = masses.contact_radius(self.scene, self.scene.spec.object[seat.object_id - 1])
        return self.bodies.radius[row].item() / radius if radius else 1.0

    def _move_body(self, id: int, position: Vec3, velocity: Vec3) -> None:
        if (row := masses.row_of(self.bodies, id)) is not None:
            self.bodies, self.memory = masses.with_row(self.bodies, row, position, velocity), None

    def _remove(self, name: str, id: int) -> None:
        self.seats.pop(name, None)
        if (row := masses.row_of(self.bodies, id)) is not None:
            self.bodies, self.memory = masses.without(self.bodies, row), None
        self._happenings.append(Happening(self.before.tick + 1, "remove", name))

    def _unseat(self, name: str) -> None:
        """A body that merged into another takes the objects that it carried with it."""
        self.seats.pop(name, None)
        for child, seat in list(self.seats.items()):
            if seat.object_id and self.scene.entity_specs[seat.object_id].parent == name:
                self._unseat(child)
