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
from simcli.sim.clips import ClipPlayer
from simcli.sim.fast_forward import after_strides
from simcli.sim.gravity import Progress
from simcli.sim.placing import Placed, Unplaced


class ActiveSet:
    """Tells the entities that may change from those that are still, without a look at the still ones."""

    def __init__(self, scene: Scene, still: frozenset[str]) -> None:
        self.still, self._first_copy = still, len(scene.entity_specs)
        self._names = [name for name in scene.names[: self._first_copy] if name not in still]

    def live(self, state: State) -> list[Entity]:
        copies = itertools.takewhile(lambda entity: entity.id >= self._first_copy, reversed(state.entities.values()))
        return [*(state.entities[name] for name in self._names if name in state.entities), *reversed([*copies])]


class Draft:
    def __init__(self, scene: Scene, state: State, active_set: ActiveSet | None = None) -> None:
        self.scene = scene
        self.before = state
        self.still = active_set.still if active_set else frozenset()
        self._live = active_set.live(state) if active_set else list(state.entities.values())
        self.active = {e.name: Unplaced(e.id, e.object_id, e.born, e.motion, e.playback) for e in self._live}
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
        item = self.active[name]
        self.active[name] = item._replace(motion=motion)
        if (motion.position, motion.velocity) != (item.motion.position, item.motion.velocity):
            self._move_body(item.id, motion.position, motion.velocity)

    def play(self, name: str, playback: Playback | None) -> None:
        self.active[name] = self.active[name]._replace(playback=playback)

    def switch_clip(self, event: Event) -> None:
        if (item := self.active.get(event.subject)) and (player := ClipPlayer.of(self.scene, item.object_id)):
            index, speed, loop = event.numbers
            clip, old = int(index) if index >= 0 else None, item.playback or player.first(item.born)
            self.play(event.subject, player.switch(old, self.before.tick, clip, speed, bool(loop)))

    def address(self, event: Event) -> None:
        """Carries out `velocity`, `position`, `impulse` or `remove`. An entity that is gone takes no notice."""
        name, item = event.subject, self.active.get(event.subject)
        id = item.id if item else masses.member_id(self.scene, name)
        row = None if id is None else masses.row_of(self.bodies, id)
        if id is None or (item is None and row is None):
            return
        if event.verb == "remove":
            self._remove(name, id)
            return
        motion = (
            item.motion if item else Motion(vec3(self.bodies.position[row]), (0, 0, 0), vec3(self.bodies.velocity[row]))
        )
        value = np.array(event.numbers)
        if event.verb == "impulse":
            value = motion.velocity + value / self.bodies.mass[row]
        motion = (
            replace(motion, position=vec3(value)) if event.verb == "position" else replace(motion, velocity=vec3(value))
        )
        if item:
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
        limits.OBJECTS.check(len(self.active) + len(self.still), file=self.scene.path, place=f"tick {self.before.tick}")
        earlier = [*(len(body_set.names) for body_set in self.scene.body_sets), *self._spawned.values()]
        id = len(self.scene.entity_specs) + int(maths.total(earlier))
        self._spawned[template] = self._spawned.get(template, 0) + 1
        name = f"{template}.{self._spawned[template]}"
        self.active[name] = Unplaced(id, object_id, self.before.tick, motion)
        if spec.mass is not None:
            self.bodies = masses.joined(
                self.bodies, masses.one_body(self.scene, spec, id, motion.position, motion.velocity)
            )
            self.memory = None
        self._happenings.append(Happening(self.before.tick + 1, "spawn", name, "" if numbers else spec.spawn.source))

    def expire(self) -> None:
        for name, item in list(self.active.items()) if self._spawned else ():
            spawn = self.scene.spec.object[item.object_id - 1].spawn if item.object_id else None
            if (
                spawn
                and spawn.lifetime
                and self.scene.spec.time.seconds(self.before.tick - item.born) >= spawn.lifetime
            ):
                self._remove(name, item.id)

    def drift(self, names: Iterable[str], ticks: int) -> None:
        """Moves what has a velocity but no mass."""
        for name in names:
            item = self.active[name]
            if any(item.motion.velocity) and not self._has_mass(item):
                stride = np.multiply(item.motion.velocity, self.scene.spec.time.step)
                position = vec3(after_strides(item.motion.position, stride, ticks))
                self.active[name] = item._replace(motion=replace(item.motion, position=position))

    def take(self, progress: Progress) -> None:
        """Adopts what gravity did."""
        for contact in progress.contacts:
            first, second = self.names_of(np.array([contact.first, contact.second]))
            self._happenings.append(Happening(self.before.tick + contact.tick, contact.kind, first, second))
        self.adopt(progress.bodies, progress.memory, bool(progress.contacts))

    def adopt(self, bodies: Bodies, memory: Any, touched: bool) -> None:
        old, self.bodies, self.memory = self.bodies, bodies, memory
        active = list(self.active.items())
        ids = np.array([item.id for _, item in active], np.int64)
        rows, old_rows = masses.rows_of(bodies, ids), masses.rows_of(old, ids)
        kept = np.flatnonzero(rows >= 0)
        rows, grown = rows[kept], bodies.radius[rows[kept]] != old.radius[old_rows[kept]]
        columns = kept, rows, grown, bodies.position[rows] + 0.0, bodies.velocity[rows] + 0.0
        for place, row, has_grown, (x, y, z), (vx, vy, vz) in zip(*(each.tolist() for each in columns), strict=True):
            name, item = active[place]
            growth = self._growth(item, row) if has_grown else item.motion.growth
            motion = Motion((x, y, z), item.motion.angles, (vx, vy, vz), growth)
            self.active[name] = Unplaced(item.id, item.object_id, item.born, motion, item.playback)
        for place in np.setdiff1d(np.flatnonzero(old_rows >= 0), kept).tolist() if touched else ():
            self._drop(active[place][0])

    def log(self, kind: HappeningKind, name: str, other: str) -> None:
        self._happenings.append(Happening(self.before.tick + 1, kind, name, other))

    def names_of(self, ids: I64) -> tuple[str, ...]:
        return masses.names_of(self.scene, {item.id: name for name, item in self.active.items()}, ids)

    def place(self, tick: int, reuse: Placed | None = None) -> Placed:
        return Placed(self.scene, self.active, self.before.entities, tick, reuse, self.still)

    def finish(self, tick: int, reuse: Placed) -> State:
        placed, entities = self.place(tick, reuse), self.before.entities.copy()
        for entity in self._live:
            if entity.name not in self.active:
                del entities[entity.name]
        entities.update({name: placed[name] for name in self.active})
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

    def _has_mass(self, item: Unplaced) -> bool:
        return item.object_id > 0 and self.scene.spec.object[item.object_id - 1].mass is not None

    def _growth(self, item: Unplaced, row: int) -> float:
        radius = masses.contact_radius(self.scene, self.scene.spec.object[item.object_id - 1])
        return self.bodies.radius[row].item() / radius if radius else 1.0

    def _move_body(self, id: int, position: Vec3, velocity: Vec3) -> None:
        if (row := masses.row_of(self.bodies, id)) is not None:
            self.bodies, self.memory = masses.with_row(self.bodies, row, position, velocity), None

    def _remove(self, name: str, id: int) -> None:
        self.active.pop(name, None)
        if (row := masses.row_of(self.bodies, id)) is not None:
            self.bodies, self.memory = masses.without(self.bodies, row), None
        self._happenings.append(Happening(self.before.tick + 1, "remove", name))

    def _drop(self, name: str) -> None:
        """A body that merged into another takes the objects that it carried with it."""
        self.active.pop(name, None)
        for child, item in list(self.active.items()):
            if item.object_id and self.scene.entity_specs[item.object_id].parent == name:
                self._drop(child)
