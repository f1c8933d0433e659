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

_NO_VELOCITY = (0.0, 0.0, 0.0)


class Unplaced(NamedTuple):
    """An entity before it is placed."""

    id: int
    object_id: int
    born: int
    motion: Motion
    playback: Playback | None = None
    """None until it has been placed, and for what has never played a clip."""


class Placed(Mapping[str, Entity]):
    """The entities at a tick. Each is worked out when it is first asked for, and only if it has moved."""

    def __init__(
        self,
        scene: Scene,
        active: Mapping[str, Unplaced],
        before: Mapping[str, Entity],
        tick: int,
        reuse: "Placed | None" = None,
        static: Set[str] = frozenset(),
    ) -> None:
        """`before` is the last tick, from which `static` entities are taken. `reuse` is an earlier try at this one."""
        self._static = static
        self._scene, self._active, self._before, self._tick = scene, dict(active), before, tick
        self._earlier = reuse._placed if reuse else {}
        self._placed: dict[str, Entity] = {}

    def __iter__(self) -> Iterator[str]:
        yield from (name for name in self._before if name in self._static or name in self._active)
        yield from (name for name in self._active if name not in self._before)

    def __len__(self) -> int:
        return len(self._active) + len(self._static)

    def __getitem__(self, name: str) -> Entity:
        if name not in self._placed:
            self._placed[name] = self._before[name] if name in self._static else self._reused_or_placed(name)
        return self._placed[name]

    def _reused_or_placed(self, name: str) -> Entity:
        item, old = self._active[name], self._before.get(name)
        spec = self._scene.entity_specs[item.object_id]
        parent = self[spec.parent] if spec.parent else None
        if name in self._earlier and _still_holds(self._earlier, name, item, parent):
            return self._earlier[name]
        is_at_rest = old and old.velocity == _NO_VELOCITY and not (spec.animate or item.playback)
        if is_at_rest and _still_holds(self._before, name, item, parent):
            return self._before[name]
        return _place(self._scene, name, item, parent, old, self._tick)


def _still_holds(known: Mapping[str, Entity], name: str, item: Unplaced, parent: Entity | None) -> bool:
    entity = known[name]
    is_same = entity.motion == item.motion and entity.playback == item.playback
    return is_same and (parent is None or parent is known[parent.name])


def _place(scene: Scene, name: str, item: Unplaced, parent: Entity | None, old: Entity | None, tick: int) -> Entity:
    spec, motion, time = scene.entity_specs[item.object_id], item.motion, scene.spec.time
    is_rigid = not (parent or spec.animate)
    if old and is_rigid and old.motion.angles == motion.angles and old.motion.growth == motion.growth:
        # Only the position is new. This is the way of every flying mass, and a scene may have thousands.
        angles, rotation, transform, color = old.angles, old.rotation, old.transform.copy(), old.color
        x, y, z = transform[0, 3], transform[1, 3], transform[2, 3] = motion.position
        position = x + 0.0, y + 0.0, z + 0.0
        new_numbers: tuple[float, ...] = position
    else:
        anchor = at_joint(scene, parent, spec.joint) if parent and spec.joint else parent
        angles, rotation, transform, color = _in_world(spec, motion, anchor, time.seconds(tick))
        position, new_numbers = vec3(transform[:, 3]), tuple(transform.ravel().tolist())
    transform.setflags(write=False)

    as_object = spec if isinstance(spec, ObjectSpec) else None
    has_mass = as_object and as_object.mass is not None
    velocity = motion.velocity if has_mass or old is None else _velocity(old.position, position, time.step)
    if not all(map(math.isfinite, new_numbers + velocity)):
        remedy = "Look for a huge speed, scale or amplitude, or a division by zero in its controller."
        raise SimulationError(f"{name!r} is no longer finite", file=scene.path, place=f"tick {tick}", remedy=remedy)

    if as_object and as_object.face_velocity and parent is None and any(velocity):
        facing = dataclasses.replace(motion, angles=(*maths.aim(velocity), motion.angles[2]))
        if facing != motion:
            return _place(scene, name, item._replace(motion=facing), parent, old, tick)
    playback, pose = item.playback, AT_REST
    if as_object and as_object.model and (player := ClipPlayer.of(scene, item.object_id)):
        playback = playback or player.first(item.born)
        pose = player.pose(playback, tick) if playback else AT_REST
    return Entity(
        item.id, name, item.object_id, item.born, motion, position, velocity, angles, rotation, transform, color,
        playback, pose,
    )  # fmt: skip


def _velocity(start: Vec3, end: Vec3, dt: float) -> Vec3:
    return (end[0] - start[0]) / dt + 0.0, (end[1] - start[1]) / dt + 0.0, (end[2] - start[2]) / dt + 0.0


def _in_world(
    spec: CameraSpec | ObjectSpec, motion: Motion, parent: Entity | None, time: float
) -> tuple[Vec3, F64, F64, Vec4]:
    """The angles, rotation, transform and colour, after animation and under the parent."""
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
    return maths.angles_of(rotation) if turned or parent else direct, rotation, transform, (red, green, blue, alpha)


def _properties(spec: CameraSpec | ObjectSpec, motion: Motion) -> F64:
    properties = np.ones(COLOR.stop)
    properties[POSITION], properties[ANGLES], properties[ROTATION] = motion.position, motion.angles, 0.0
    if isinstance(spec, ObjectSpec):
        properties[ROTATION], properties[SCALE], properties[COLOR] = spec.rotation, spec.scale, spec.color.linear
        properties[-1] *= spec.opacity
    return properties
