"""From poses relative to parents to entities in the world."""

import dataclasses
import math
from collections.abc import Iterator, Mapping, Set
from typing import NamedTuple

import numpy as np

from simcli import maths
from simcli.base.arrays import F64, Vec3, Vec4, vec3
from simcli.base.errors import SimulationError
from simcli.model.rig import AT_REST, Playback
from simcli.model.scene import Scene
from simcli.model.spec.entities import CameraSpec, ObjectSpec
from simcli.model.state import Entity, Motion
from simcli.sim.animation import ANGLES, COLOR, POSITION, ROTATION, SCALE, animate
from simcli.sim.clips import ClipPlayer, at_joint

_STILL = (0.0, 0.0, 0.0)


class Unplaced(NamedTuple):
    """An entity before it is placed."""

    id: int
    object_id: int
    born: int
    motion: Motion
    playback: Playback | None = None
    """None until it has been placed, and for what has never played a clip."""


class _Look(NamedTuple):
    angles: Vec3
    rotation: F64
    transform: F64
    color: Vec4


class Placed(Mapping[str, Entity]):
    """The entities at a tick. Each is worked out when it is first asked for, and only if it has moved."""

    def __init__(
        self,
        scene: Scene,
        active: Mapping[str, Unplaced],
        before: Mapping[str, Entity],
        tick: int,
        reuse: "Placed | None" = None,
        still: Set[str] = frozenset(),
    ) -> None:
        """`before` gives the massless their velocity. What is `still` is not active, and stays as it was."""
        self._still = still
        self._scene, self._active, self._before, self._tick = scene, dict(active), before, tick
        self._tried = reuse._placed if reuse else {}
        self._placed: dict[str, Entity] = {}

    def __iter__(self) -> Iterator[str]:
        yield from (name for name in self._before if name in self._still or name in self._active)
        yield from (name for name in self._active if name not in self._before)

    def __len__(self) -> int:
        return len(self._active) + len(self._still)

    def __getitem__(self, name: str) -> Entity:
        if name in self._still:
            self._placed[name] = self._before[name]
        elif name not in self._placed:
            item, old = self._active[name], self._before.get(name)
            spec = self._scene.entity_specs[item.object_id]
            parent = self[spec.parent] if spec.parent else None
            if old and not parent and name not in self._tried and _only_flies(spec, item, old):
                self._placed[name] = entity = _flown(old, item.motion)
                return entity
            is_at_rest = old is not None and not (spec.animate or item.playback) and old.velocity == _STILL
            if _still_holds(self._tried, name, item, parent):
                self._placed[name] = self._tried[name]
            elif is_at_rest and _still_holds(self._before, name, item, parent):
                self._placed[name] = self._before[name]
            else:
                self._placed[name] = _place(self._scene, name, item, parent, old, self._tick)
        return self._placed[name]


def static_objects(scene: Scene) -> frozenset[str]:
    """Those that nothing can move or remove. A tick then costs nothing for them."""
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


def _still_holds(known: Mapping[str, Entity], name: str, item: Unplaced, parent: Entity | None) -> bool:
    if (entity := known.get(name)) is None or (entity.motion, entity.playback) != (item.motion, item.playback):
        return False
    return parent is None or parent is known[parent.name]


def _only_flies(spec: CameraSpec | ObjectSpec, item: Unplaced, old: Entity) -> bool:
    """A moving mass whose look stays as it was. A scene may have thousands."""
    new, was = item.motion, old.motion
    return (
        isinstance(spec, ObjectSpec)
        and spec.mass is not None
        and not (spec.animate or spec.face_velocity or spec.model)
        and new.position != was.position
        and (new.angles, new.growth) == (was.angles, was.growth)
        and all(map(math.isfinite, new.position + new.velocity))
    )


def _flown(old: Entity, motion: Motion) -> Entity:
    transform, (x, y, z) = old.transform.copy(), motion.position
    transform[0, 3], transform[1, 3], transform[2, 3] = x, y, z
    transform.setflags(write=False)
    look = old.angles, old.rotation, transform, old.color
    position = x + 0.0, y + 0.0, z + 0.0
    return Entity(old.id, old.name, old.object_id, old.born, motion, position, motion.velocity, *look)


def _place(scene: Scene, name: str, item: Unplaced, parent: Entity | None, old: Entity | None, tick: int) -> Entity:
    spec, motion, time = scene.entity_specs[item.object_id], item.motion, scene.spec.time
    if (
        old
        and not (parent or spec.animate)
        and (old.motion.angles, old.motion.growth) == (motion.angles, motion.growth)
    ):
        look = _Look(old.angles, old.rotation, old.transform.copy(), old.color)
        look.transform[:, 3] = motion.position
    else:
        look = _look(
            spec, motion, at_joint(scene, parent, spec.joint) if parent and spec.joint else parent, time.seconds(tick)
        )
    look.transform.flags.writeable = False

    position = vec3(look.transform[:, 3])
    has_mass = isinstance(spec, ObjectSpec) and spec.mass is not None
    velocity = motion.velocity if has_mass or old is None else _velocity(old.position, position, time.step)
    if not all(map(math.isfinite, (*look.transform.ravel().tolist(), *velocity))):
        remedy = "Look for a huge speed, scale or amplitude, or a division by zero in its controller."
        raise SimulationError(f"{name!r} is no longer finite", file=scene.path, place=f"tick {tick}", remedy=remedy)
    if isinstance(spec, ObjectSpec) and spec.face_velocity and parent is None and any(velocity):
        facing = dataclasses.replace(motion, angles=(*maths.aim(velocity), motion.angles[2]))
        if facing != motion:
            return _place(scene, name, item._replace(motion=facing), parent, old, tick)
    player = ClipPlayer.of(scene, item.object_id)
    playback = item.playback or (player.first(item.born) if player else None)
    pose = player.pose(playback, tick) if player and playback else AT_REST
    return Entity(item.id, name, item.object_id, item.born, motion, position, velocity, *look, playback, pose)


def _velocity(start: Vec3, end: Vec3, dt: float) -> Vec3:
    return (end[0] - start[0]) / dt + 0.0, (end[1] - start[1]) / dt + 0.0, (end[2] - start[2]) / dt + 0.0


def _look(spec: CameraSpec | ObjectSpec, motion: Motion, parent: Entity | None, time: float) -> _Look:
    properties = _properties(spec, motion)
    if spec.animate:
        animate(properties, spec.animate, time)
    heading, pitch, roll = properties[ANGLES].tolist()
    rotation = maths.orientation(heading, pitch, roll)
    turned = isinstance(spec, ObjectSpec) and properties[ROTATION].any()
    if isinstance(spec, ObjectSpec) and turned:
        rotation = maths.matmul(rotation, maths.rotation_in_order(vec3(properties[ROTATION]), spec.rotation_order))
    transform = maths.affine(rotation * (properties[SCALE] * motion.growth), properties[POSITION])
    if parent is not None:
        rotation, transform = maths.matmul(parent.rotation, rotation), maths.compose(parent.transform, transform)
    rotation.flags.writeable = False

    # Angles that were set directly are reported as they are, not as they come back out of a matrix.
    direct = (maths.wrap_degrees(heading), maths.wrap_degrees(pitch), maths.wrap_degrees(roll))
    red, green, blue, alpha = properties[COLOR].tolist()
    return _Look(
        maths.angles_of(rotation) if turned or parent else direct, rotation, transform, (red, green, blue, alpha)
    )


def _properties(spec: CameraSpec | ObjectSpec, motion: Motion) -> F64:
    properties = np.ones(COLOR.stop)
    properties[POSITION], properties[ANGLES], properties[ROTATION] = motion.position, motion.angles, 0.0
    if isinstance(spec, ObjectSpec):
        properties[ROTATION], properties[SCALE], properties[COLOR] = spec.rotation, spec.scale, spec.color.linear
        properties[-1] *= spec.opacity
    return properties
