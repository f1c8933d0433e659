"""Masses, as balls, against the solids. Gravity proposes each tick's motion, and this cuts it short or turns it."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from simcli import maths
from simcli.base.arrays import F64, I64, Bools
from simcli.model.gravity import Bodies, GravitySpec
from simcli.model.state import Entity
from simcli.sim import masses
from simcli.sim.collision.flight import Flight, Materials
from simcli.sim.collision.hull import invert_each
from simcli.sim.collision.solids import Solid, Solids, faces_near

_SMALLEST_RADIUS = 1e-5
"""A point on a face would not know which side it is on."""


class Outcome(NamedTuple):
    bodies: Bodies
    """The same object as was given, if nothing touched."""
    hits: list[tuple[str, int]]
    """A solid's name and a ball's id."""


@dataclasses.dataclass(frozen=True)
class Balls:
    spec: GravitySpec
    dt: float
    solids: Solids

    def meet(self, start: Bodies, end: Bodies, before: Mapping[str, Entity], after: Mapping[str, Entity]) -> Outcome:
        """`start` and `end` are the masses as gravity moved them, and `before` and `after` the world around them."""
        dt, free, earlier = self.dt, np.flatnonzero(~end.fixed), np.searchsorted(start.ids, end.ids[~end.fixed])
        position, radius = start.position[earlier], np.maximum(end.radius[free], _SMALLEST_RADIUS)
        # Each ball flies a parabola from its start to where gravity put it. `surplus` is the velocity that the
        # parabola leaves out, as when two masses hit each other, and is given back at the end.
        acceleration = (end.velocity[free] - start.velocity[earlier]) / dt
        velocity = (end.position[free] - position) / dt - acceleration * (dt / 2)
        # Euler's step lands half a kick off the parabola. At rest on a face that would be an impact in every tick.
        if is_euler := self.spec.integrator == "symplectic-euler":
            velocity -= acceleration * (dt / 2)
        surplus = start.velocity[earlier] - velocity
        fields = {
            solid: _velocity_field(solid, before, dt) for solid in self.solids.moving(after) if _is_obstacle(solid)
        }
        stride = max((_top_speed(solid, field) * dt for solid, field in fields.items()), default=0.0)
        reach = radius * 1.001 + (maths.length(velocity) + maths.length(acceleration) * dt) * dt + 3 * stride
        rows, which, solids = self._pairs(after, end.ids[free], position, reach)
        if not solids:
            return Outcome(end, [])
        if (ejected := _eject(position, radius, rows, which, solids, before)).any():
            rows, which, solids = self._pairs(after, end.ids[free], position, reach)
        velocity_field = np.array([fields.get(solid, np.zeros((3, 4))) for solid in solids]) if stride else None
        bounce = [self.spec.restitution if s.spec.restitution is None else s.spec.restitution for s in solids]
        materials = Materials(np.array(bounce), np.array([solid.spec.friction for solid in solids]), velocity_field)
        faces = faces_near(rows, which, solids, position, np.repeat(reach[:, None], 3, axis=1), round=True)
        flight = Flight(position, velocity, acceleration, radius, dt, self.spec.contact in ("stop", "merge"))
        flight.fly(faces, materials)
        near = np.bincount(faces.query, minlength=len(free)) > 0
        velocity[ejected & ~near] += acceleration[ejected & ~near] * dt
        if not (changed := flight.touched | ejected | (near & is_euler)).any():
            return Outcome(end, [])

        surplus -= flight.support * maths.dot(surplus, flight.support)[:, None]
        surplus[flight.held | flight.stuck | (maths.length(surplus) <= flight.noise)] = 0.0
        velocity += surplus
        velocity[np.abs(velocity) <= flight.noise[:, None]] = 0.0
        positions, velocities, fixed = end.position.copy(), end.velocity.copy(), end.fixed.copy()
        positions[free[changed]], velocities[free[changed]] = position[changed], velocity[changed]
        velocities[free[flight.stuck]], fixed[free[flight.stuck]] = 0.0, True
        bodies = dataclasses.replace(end, position=positions, velocity=velocities, fixed=fixed)
        hits = [(solids[solid].entity.name, int(end.ids[free[ball]])) for ball, solid in flight.hits]
        return Outcome(masses.without(bodies, free[flight.stuck]) if self.spec.contact == "merge" else bodies, hits)

    def may_meet(self, start: Bodies, end: Bodies, entities: Mapping[str, Entity], seconds: float) -> bool:
        """Whether any ball comes near a solid in a span of many ticks, judged by its ends."""
        earlier = np.searchsorted(start.ids, end.ids)
        bulge = maths.length(end.velocity - start.velocity[earlier]) * (seconds / 4) + end.radius
        reach = maths.length(end.position - start.position[earlier]) / 2 + bulge
        middle, free = (start.position[earlier] + end.position) / 2, ~end.fixed
        return bool(self._pairs(entities, end.ids[free], middle[free], reach[free])[2])

    def _pairs(
        self, entities: Mapping[str, Entity], ids: I64, centres: F64, reach: F64
    ) -> tuple[I64, I64, list[Solid]]:
        """Ball `rows[i]` is near `solids[which[i]]`. No ball meets a solid that it carries."""
        rows, found = self.solids.near(entities, centres - reach[:, None], centres + reach[:, None])
        places = {solid: place for place, solid in enumerate(filter(_is_obstacle, dict.fromkeys(found)))}
        which = np.array([places.get(solid, -1) for solid in found], np.int64)
        carriers = np.array([*(self.solids.root_id(solid, entities) for solid in places), -1], np.int64)
        kept = (which >= 0) & (carriers[which] != ids[rows])
        return rows[kept], which[kept], list(places) if kept.any() else []


def _is_obstacle(solid: Solid) -> bool:
    """A free mass is a ball, whatever it looks like."""
    return solid.spec.mass is None or solid.spec.fixed


def _velocity_field(solid: Solid, before: Mapping[str, Entity], dt: float) -> F64:
    old, new = before.get(solid.entity.name, solid.entity).transform, solid.entity.transform
    if np.array_equal(old[:, :3], new[:, :3]):
        return maths.affine(np.zeros((3, 3)), (new[:, 3] - old[:, 3]) / dt)
    return np.nan_to_num((np.eye(3, 4) - maths.compose(old, invert_each(new))) / dt, posinf=0, neginf=0)


def _top_speed(solid: Solid, field: F64) -> float:
    corners = np.stack(np.meshgrid(*solid.shape.bounds.T), axis=-1).reshape(-1, 3)
    velocities = maths.transform_points(field, maths.transform_points(solid.entity.transform, corners))
    return float(maths.length(velocities).max())


def _eject(
    position: F64, radius: F64, rows: I64, which: I64, solids: Sequence[Solid], before: Mapping[str, Entity]
) -> Bools:
    """Puts each ball whose centre was placed inside a convex solid out through the nearest face."""
    ejected = np.zeros(len(position), np.bool_)
    if not any(solid.hull.convex for solid in solids):
        return ejected
    transforms = np.array([before.get(solid.entity.name, solid.entity).transform for solid in solids])
    bounds = np.array([solid.shape.bounds * solid.hull.convex for solid in solids])[which]
    local = maths.transform_points(invert_each(transforms)[which], position[rows])
    within = ((bounds[:, 0] < local) & (local < bounds[:, 1])).all(axis=1)
    for place in np.unique(which[within]).tolist():
        balls, corners = (
            rows[within & (which == place)],
            maths.transform_points(transforms[place], solids[place].hull.corners),
        )
        normals = maths.normalize(maths.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
        normals = normals * np.sign(maths.determinant(transforms[place]))
        heights = maths.dot(position[balls, None] - corners[:, 0], normals)
        face, depth = np.argmax(heights, axis=1), heights.max(axis=1)
        position[balls] += normals[face] * np.where(depth < 0, radius[balls] - depth, 0.0)[:, None]
        ejected[balls[depth < 0]] = True
    return ejected
