"""From poses relative to parents to entities in the world."""

import dataclasses
import math
from collections.abc import Mapping
from typing import NamedTuple, cast

import numpy as np

from simcli import maths
from simcli.base.arrays import F64, Vec3
from simcli.base.errors import SimulationError
from simcli.model.scene import Scene
from simcli.model.spec.entities import CameraSpec, ObjectSpec
from simcli.model.state import Entity, Motion
from simcli.sim.animation import ANGLES, COLOR, POSITION, ROTATION, SCALE, animate

_AT_REST = (0.0, 0.0, 0.0)


class Seat(NamedTuple):
    """An entity before it is placed."""

    id: int
    object_id: int
    born: int
    motion: Motion


def vec3(values: F64) -> Vec3:
    return cast(Vec3, tuple((values + 0.0).tolist()))


def place_all(
    scene: Scene, seats: Mapping[str, Seat], before: Mapping[str, Entity], tick: int, earlier_try: Mapping[str, Entity]
) -> dict[str, Entity]:
    """`before` gives the massless their velocity. What has not moved since it, or since `earlier_try`, is reused."""
    placed: dict[str, Entity] = {}

    def place(name: str) -> Entity:
        if name not in placed:
            seat, old = seats[name], before.get(name)
            spec = scene.entity_specs[seat.object_id]
            parent = place(spec.parent) if spec.parent else None
            if _still_holds(earlier_try, name, seat, parent):
                placed[name] = earlier_try[name]
            elif old and not spec.animate and old.velocity == _AT_REST and _still_holds(before, name, seat, parent):
                placed[name] = old
            else:
                placed[name] = _place(scene, name, seat, parent, old, tick)
        return placed[name]

    return {name: place(name) for name in seats}


def _still_holds(known: Mapping[str, Entity], name: str, seat: Seat, parent: Entity | None) -> bool:
    return name in known and known[name].motion == seat.motion and (parent is None or parent is known[parent.name])


def _place(scene: Scene, name: str, seat: Seat, parent: Entity | None, old: Entity | None, tick: int) -> Entity:
    spec, motion, time = scene.entity_specs[seat.object_id], seat.motion, scene.spec.time
    properties = _properties(spec, motion)
    if spec.animate:
        animate(properties, spec.animate, time.seconds(tick))
    heading, pitch, roll = properties[ANGLES].tolist()
    rotation = maths.orientation(heading, pitch, roll)
    turned = isinstance(spec, ObjectSpec) and properties[ROTATION].any()
    if isinstance(spec, ObjectSpec) and turned:
        rotation = maths.matmul(rotation, maths.rotation_in_order(vec3(properties[ROTATION]), spec.rotation_order))
    transform = maths.affine(rotation * (properties[SCALE] * motion.growth), properties[POSITION])
    if parent is not None:
        rotation, transform = maths.matmul(parent.rotation, rotation), maths.compose(parent.transform, transform)

    position = vec3(transform[:, 3])
    has_mass = isinstance(spec, ObjectSpec) and spec.mass is not None
    velocity = motion.velocity if has_mass or old is None else vec3((transform[:, 3] - old.position) / time.step)
    if not (np.isfinite(transform).all() and all(map(math.isfinite, velocity))):
        remedy = "Look for a huge speed, scale or amplitude, or a division by zero in its controller."
        raise SimulationError(f"{name!r} is no longer finite", file=scene.path, place=f"tick {tick}", remedy=remedy)
    if isinstance(spec, ObjectSpec) and spec.face_velocity and parent is None and any(velocity):
        facing = dataclasses.replace(motion, angles=(*maths.aim(velocity), motion.angles[2]))
        if facing != motion:
            return _place(scene, name, seat._replace(motion=facing), parent, old, tick)

    # Angles that were set directly are reported as they are, not as they come back out of a matrix.
    direct = (maths.wrap_degrees(heading), maths.wrap_degrees(pitch), maths.wrap_degrees(roll))
    angles = maths.angles_of(rotation) if turned or parent is not None else direct
    red, green, blue, alpha = properties[COLOR].tolist()
    color = (red, green, blue, alpha)
    rotation.flags.writeable = transform.flags.writeable = False
    return Entity(
        seat.id, name, seat.object_id, seat.born, motion, position, velocity, angles, rotation, transform, color
    )


def _properties(spec: CameraSpec | ObjectSpec, motion: Motion) -> F64:
    properties = np.ones(COLOR.stop)
    properties[POSITION], properties[ANGLES], properties[ROTATION] = motion.position, motion.angles, 0.0
    if isinstance(spec, ObjectSpec):
        properties[ROTATION], properties[SCALE], properties[COLOR] = spec.rotation, spec.scale, spec.color.linear
        properties[-1] *= spec.opacity
    return properties
