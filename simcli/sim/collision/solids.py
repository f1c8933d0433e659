"""The broad phase. Solids that never move are sorted into a tree once; the few others are tested one by one."""

import functools
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simcli import maths
from simcli.base.arrays import F64, I64
from simcli.model.scene import Scene, Shape
from simcli.model.spec.entities import ObjectSpec
from simcli.model.state import Entity
from simcli.sim.collision.bvh import BoxTree
from simcli.sim.collision.cylinder import Slabs
from simcli.sim.collision.height_field import HeightField
from simcli.sim.collision.hull import Hull, invert_each


@dataclass(frozen=True, eq=False)
class Solid:
    """An object where it stands."""

    entity: Entity
    spec: ObjectSpec
    shape: Shape
    hull: Hull

    @functools.cached_property
    def slabs(self) -> Slabs | None:
        return Slabs.of(self.entity.transform, self.shape.bounds)

    @functools.cached_property
    def surface(self) -> HeightField | None:
        return HeightField(self.shape.ground, self.entity.transform) if self.shape.ground else None


class _Group(NamedTuple):
    solids: Sequence[Solid]
    tree: BoxTree


class Solids:
    def __init__(self, scene: Scene, static: Collection[str] = ()) -> None:
        """`static` names the objects that stay as they are at tick 0."""
        self._scene = scene
        self.specs = specs = [spec for spec in scene.spec.object if spec.is_solid and spec.name in scene.shapes]
        self._static = [spec.name for spec in specs if spec.name in static]
        self._moving = [spec.name for spec in specs if spec.name not in static and not spec.spawn]
        self._grounds = [spec.name for spec in specs if scene.shapes[spec.name].ground and not spec.spawn]
        self._has_copies = any(spec.spawn for spec in specs)
        self._hulls: dict[object, Hull] = {}
        self._placed: dict[str, Solid] = {}
        self._static_group: _Group | None = None
        self._moving_group: _Group | None = None

    @functools.cached_property
    def carriers(self) -> set[int]:
        """The object ids of the masses that are a solid, or the ancestor of one."""
        ids, found = {name: id for id, name in enumerate(self._scene.names)}, set()
        for spec in self.specs:
            id = ids[spec.name]
            while parent := self._scene.entity_specs[id].parent:
                id = ids[parent]
            if id and self._scene.spec.object[id - 1].mass is not None:
                found.add(id)
        return found

    def solid(self, entity: Entity) -> Solid:
        """The same `Solid`, with all that it has cached, for as long as the entity does not move."""
        if (known := self._placed.get(entity.name)) is None or known.entity is not entity:
            spec = self._scene.spec.object[entity.object_id - 1]
            parts = (shape := self._scene.shapes[spec.name]).model.parts
            hull = self._hulls.setdefault(tuple((p.mesh, p.instances) for p in parts), Hull(parts, spec.shape))
            known = self._placed[entity.name] = Solid(entity, spec, shape, hull)
        return known

    def moving(self, entities: Mapping[str, Entity]) -> list[Solid]:
        found = [entities[name] for name in self._moving if name in entities]
        return [self.solid(entity) for entity in (*found, *self._copies(entities))]

    def grounds(self, entities: Mapping[str, Entity]) -> list[Solid]:
        found = (*(entities[name] for name in self._grounds if name in entities), *self._copies(entities))
        return [solid for solid in map(self.solid, found) if solid.shape.ground]

    def near(self, entities: Mapping[str, Entity], low: F64, high: F64) -> tuple[I64, list[Solid]]:
        """Each pair of a box and a solid that may reach into it."""
        if self._static_group is None:
            self._static_group = _group([self.solid(entities[name]) for name in self._static])
        moving = self.moving(entities)
        if self._moving_group is None or self._moving_group.solids != moving:
            self._moving_group = _group(moving)
            if self._has_copies:
                self._placed = {name: solid for name, solid in self._placed.items() if name in entities}
        rows, solids = [np.zeros(0, np.int64)], []
        for group in (group for group in (self._static_group, self._moving_group) if group.solids):
            queries, found = group.tree.overlaps(low, high)
            rows.append(queries)
            solids += [group.solids[index] for index in found.tolist()]
        return np.concatenate(rows), solids

    def root_id(self, solid: Solid, entities: Mapping[str, Entity]) -> int:
        """The id of its topmost ancestor, or its own."""
        entity = solid.entity
        while parent := self._scene.entity_specs[entity.object_id].parent:
            entity = entities[parent]
        return entity.id

    def _copies(self, entities: Mapping[str, Entity]) -> Iterator[Entity]:
        for entity in entities.values() if self._has_copies else ():
            spec = self._scene.spec.object[entity.object_id - 1]
            if entity.id != entity.object_id and spec.is_solid and spec.name in self._scene.shapes:
                yield entity


def _group(solids: Sequence[Solid]) -> _Group:
    transforms = np.array([solid.entity.transform for solid in solids]).reshape(-1, 3, 4)
    bounds = np.array([_bounds(solid.shape) for solid in solids]).reshape(-1, 2, 3)
    centre = maths.transform_points(transforms, (bounds[:, 0] + bounds[:, 1]) / 2)
    extent = maths.dot(np.abs(transforms[..., :3]), (bounds[:, 1:] - bounds[:, :1]) / 2) * (1 + 1e-9)
    # A walker meets a box by its slabs, and those of a sheared box reach far past its corners.
    axes = maths.normalize(np.moveaxis(transforms[..., :3], 1, 2))
    extent[(np.abs(maths.dot(axes, np.roll(axes, 1, axis=1))) > 1e-3).any(axis=1)] = np.inf
    return _Group(solids, BoxTree(centre - extent, centre + extent))


def _bounds(shape: Shape) -> F64:
    """A block field is solid down to its lowest level, though only what can be seen of it is drawn."""
    if shape.ground is None or shape.ground.kind != "blocks":
        return shape.bounds
    return np.minimum(shape.bounds, [(np.inf, -0.5, np.inf), (np.inf,) * 3])


class NearFaces(NamedTuple):
    """Triangles in the world, each near one of the boxes that were asked about, in order of box."""

    query: I64
    solid: I64
    corners: F64
    margin: F64
    """How far the surface lies outside the triangle."""


def faces_near(rows: I64, which: I64, solids: Sequence[Solid], centres: F64, reach: F64, *, round: bool) -> NearFaces:
    """Box `rows[i]` is near `solids[which[i]]`. With `round`, a sphere or a capsule is its core and a margin."""
    transforms = np.array([solid.entity.transform for solid in solids]).reshape(-1, 3, 4)
    inverses, sizes = invert_each(transforms), maths.length(np.moveaxis(transforms[..., :3], 1, 2))
    is_even = (np.ptp(sizes, axis=1) <= 1e-9 * sizes[:, 0]) & round
    hulls = {hull: number for number, hull in enumerate(dict.fromkeys(solid.hull for solid in solids))}
    numbers = np.array([hulls[solid.hull] for solid in solids], np.int64)[which]
    found = [(rows[:0], which[:0], np.zeros((0, 3, 3)), np.zeros(0))]
    for hull, number in hulls.items():
        pairs = np.flatnonzero(numbers == number)
        if hull.core is not None:
            even, pairs = pairs[is_even[which[pairs]]], pairs[~is_even[which[pairs]]]
            found.append(
                (rows[even], which[even], np.broadcast_to(hull.core, (len(even), 3, 3)), sizes[which[even], 0])
            )
        if len(pairs):
            near, triangles = hull.near(inverses[which[pairs]], centres[rows[pairs]], reach[rows[pairs]])
            found.append(
                (rows[pairs[near]], which[pairs[near]], hull.corners.take(triangles, axis=0), np.zeros(len(near)))
            )
    query, solid, corners, margin = (np.concatenate(column) for column in zip(*found, strict=True))
    order = np.argsort(query, kind="stable")
    corners = maths.transform_points(transforms.take(solid[order], axis=0)[:, None], corners.take(order, axis=0))
    return NearFaces(query[order], solid[order], corners, margin[order])
