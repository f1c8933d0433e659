"""A mutable copy of a state, which the steps of a tick change into the next state."""

import itertools
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from simcli import maths
from simcli.base import limits
from simcli.base.arrays import Vec3, vec3
from simcli.model.gravity import Bodies
from simcli.model.rig import Playback
from simcli.model.scene import Event, Scene
from simcli.model.spec.checks import HappeningKind
from simcli.model.state import Entity, Happening, Motion, State
from simcli.sim import masses
from simcli.sim.clips import ClipPlayer
from simcli.sim.fast_forward import after_strides
from simcli.sim.gravity.results import Contact
from simcli.sim.placing import Placed, Unplaced


def static_objects(scene: Scene) -> frozenset[str]:
    """Those that nothing can move or remove."""
    addressed = {event.subject for event in scene.events}
    parents = {
        spec.name: spec.parent
        for spec in scene.spec.object
        if not (spec.controller or spec.animate or spec.spawn or spec.trail or spec.name in addressed)
        and (spec.mass, spec.clip, spec.joint) == (None, None, None)
        and not any(spec.velocity)
    }
    while loose := {name for name, parent in parents.items() if parent and parent not in parents}:
        parents = {name: parent for name, parent in parents.items() if name not in loose}
    return frozenset(parents)


class ActiveSet:
    """Splits the entities into static ones, which a tick never looks at, and the rest."""

    def __init__(self, scene: Scene, static: frozenset[str]) -> None:
        self.static, self._first_copy = static, len(scene.entity_specs)
        self._names = [name for name in scene.names[: self._first_copy] if name not in static]

    def live(self, state: State) -> list[Entity]:
        copies = itertools.takewhile(lambda entity: entity.id >= self._first_copy, reversed(state.entities.values()))
        return [*(state.entities[name] for name in self._names if name in state.entities), *reversed([*copies])]


class Draft:
    def __init__(self, scene: Scene, state: State, active_set: ActiveSet | None = None) -> None:
        self.scene = scene
        self.before = state
        self.static = active_set.static if active_set else frozenset()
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

    def apply_to_entity(self, event: Event) -> None:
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
        limits.OBJECTS.check(
            len(self.active) + len(self.static), file=self.scene.path, place=f"tick {self.before.tick}"
        )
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
        objects = self.scene.spec.object
        for name in names:
            item = self.active[name]
            if (not item.object_id or objects[item.object_id - 1].mass is None) and any(item.motion.velocity):
                stride = np.multiply(item.motion.velocity, self.scene.spec.time.step)
                position = vec3(after_strides(item.motion.position, stride, ticks))
                self.active[name] = item._replace(motion=replace(item.motion, position=position))

    def set_bodies(self, bodies: Bodies, memory: Any) -> None:
        """Entities vanish or grow with their masses at once, but move only in `follow_bodies`."""
        old, self.bodies, self.memory = self.bodies, bodies, memory
        if np.array_equal(bodies.radius, old.radius):
            return
        for name, item in list(self.active.items()):
            if (old_row := masses.row_of(old, item.id)) is None:
                continue
            if (row := masses.row_of(bodies, item.id)) is None:
                self._drop(name)
            elif bodies.radius[row] != old.radius[old_row]:
                self.active[name] = item._replace(motion=replace(item.motion, growth=self._growth(item, row)))

    def follow_bodies(self, object_ids: Container[int] | None = None) -> None:
        """Gives entities the position and velocity of their masses: all, or those objects and their copies."""
        chosen = {
            name: item for name, item in self.active.items() if object_ids is None or item.object_id in object_ids
        }
        bodies = self.bodies
        rows = np.isin(bodies.ids, [item.id for item in chosen.values()])
        # By columns, since a list for each row would keep the garbage collector busy.
        x, y, z, vx, vy, vz = (np.hstack([bodies.position[rows], bodies.velocity[rows]]).T + 0.0).tolist()
        places = {id: place for place, id in enumerate(bodies.ids[rows].tolist())}
        for name, (id, object_id, born, motion, playback) in chosen.items():
            if (at := places.get(id)) is not None:
                motion = Motion((x[at], y[at], z[at]), motion.angles, (vx[at], vy[at], vz[at]), motion.growth)
                self.active[name] = Unplaced(id, object_id, born, motion, playback)

    def log_contacts(self, contacts: Sequence[Contact]) -> None:
        """Before `set_bodies`, while those that merged away still have their names."""
        names = self.names_of([id for contact in contacts for id in (contact.first, contact.second)])
        for contact, first, second in zip(contacts, names[::2], names[1::2], strict=True):
            self._happenings.append(Happening(self.before.tick + contact.tick, contact.kind, first, second))

    def log(self, kind: HappeningKind, name: str, other: str) -> None:
        self._happenings.append(Happening(self.before.tick + 1, kind, name, other))

    def names_of(self, ids: Sequence[int]) -> tuple[str, ...]:
        names = {item.id: name for name, item in self.active.items()} if ids else {}
        return tuple(names.get(id) or masses.member_name(self.scene, id) for id in ids)

    def place(self, tick: int, reuse: Placed | None = None) -> Placed:
        return Placed(self.scene, self.active, self.before.entities, tick, reuse, self.static)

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
