"""Keeps the rows of the gravity core in step with a scene's entities."""

import dataclasses

import numpy as np

from simcli.base.arrays import F64, I64, Vec3
from simcli.model.gravity import Bodies
from simcli.model.scene import Scene
from simcli.model.spec.entities import ObjectSpec

_COLUMNS = tuple(field.name for field in dataclasses.fields(Bodies))


def first_bodies(scene: Scene) -> Bodies:
    objects = [
        one_body(scene, spec, index, spec.position, spec.velocity)
        for index, spec in enumerate(scene.spec.object, 1)
        if spec.mass is not None and not spec.spawn
    ]
    sets = [_free_balls(s.first_id, s.position, s.velocity, s.mass, s.radius) for s in scene.body_sets]
    nothing = _free_balls(0, np.zeros((0, 3)), np.zeros((0, 3)), np.zeros(0), np.zeros(0))
    return joined(nothing, *objects, *sets)


def _free_balls(first_id: int, position: F64, velocity: F64, mass: F64, radius: F64) -> Bodies:
    count = len(mass)
    return Bodies(
        first_id + np.arange(count), position, velocity, mass, radius, np.zeros(count, bool), np.ones(count, bool)
    )


def one_body(scene: Scene, spec: ObjectSpec, id: int, position: Vec3, velocity: Vec3) -> Bodies:
    is_ball = not (scene.spec.gravity.solids and spec.fixed and spec.is_solid and spec.name in scene.shapes)
    radius = contact_radius(scene, spec) if is_ball else 0.0
    row = id, position, (0.0, 0.0, 0.0) if spec.fixed else velocity, spec.mass, radius, spec.fixed, is_ball
    return Bodies(*(np.array([value]) for value in row))


def contact_radius(scene: Scene, spec: ObjectSpec) -> float:
    if spec.radius is not None or spec.name not in scene.shapes:
        return spec.radius or 0.0
    low, high = scene.shapes[spec.name].bounds
    return float(np.abs((high - low) * spec.scale).max() / 2)


def joined(*parts: Bodies) -> Bodies:
    return Bodies(*(np.concatenate([getattr(part, column) for part in parts]) for column in _COLUMNS))


def without(bodies: Bodies, row: int | I64) -> Bodies:
    return Bodies(*(np.delete(getattr(bodies, column), row, axis=0) for column in _COLUMNS))


def with_row(bodies: Bodies, row: int, position: Vec3, velocity: Vec3) -> Bodies:
    positions, velocities = bodies.position.copy(), bodies.velocity.copy()
    positions[row], velocities[row] = position, velocity
    return dataclasses.replace(bodies, position=positions, velocity=velocities)


def row_of(bodies: Bodies, id: int) -> int | None:
    row = int(bodies.ids.searchsorted(id))
    return row if row < len(bodies.ids) and bodies.ids[row] == id else None


def member_name(scene: Scene, id: int) -> str:
    found = next(body_set for body_set in reversed(scene.body_sets) if body_set.first_id <= id)
    return found.names[id - found.first_id]


def member_id(scene: Scene, name: str) -> int | None:
    return next((found.first_id + found.names.index(name) for found in scene.body_sets if name in found.names), None)
