"""What controllers and forces may ask about the world."""

import math
from collections.abc import Callable, Mapping
from types import MappingProxyType

import numpy as np
from numpy.typing import ArrayLike

from simcli.base.arrays import F64
from simcli.base.errors import SimulationError, suggest
from simcli.model.scene import Scene
from simcli.model.state import Entity
from simcli.sim.collision import cylinder
from simcli.sim.collision.cylinder import Cylinder, Hit
from simcli.sim.collision.height_field import HeightField
from simcli.sim.collision.solids import Solid, Solids, faces_near

_BOXES = ("cube", "plane", "blocks")
_NEVER_BOXES = ("cylinder", "capsule", "cone")
"""The first release had no such shapes, so no golden has them as boxes."""


class World:
    """Objects and forces see the world as it was at `tick`. The camera moves last, and sees the objects moved."""

    def __init__(
        self, scene: Scene, entities: Mapping[str, Entity], tick: int, asker: str = "", solids: Solids | None = None
    ) -> None:
        self.scene = scene
        self.tick = tick
        self.time = scene.spec.time.seconds(tick)
        self.dt = scene.spec.time.step
        self.entities: Mapping[str, Entity] = MappingProxyType(entities)
        self.asker = asker
        self.solids = solids or Solids(scene)
        self.landings: list[str] = []
        """What `asker`, the entity being steered, has landed on in this step."""

    def entity(self, name: str) -> Entity | None:
        """None once it is gone. A template's name gives its newest copy."""
        if name in self.entities:
            return self.entities[name]
        names = self.scene.names
        if name not in names and name.rpartition(".")[0] not in names:
            raise SimulationError(f"there is no entity named {name!r}", remedy=suggest(name, names))
        return next((found for found in reversed(list(self.entities.values())) if names[found.object_id] == name), None)

    def ground_height(self, x: float, z: float, name: str | None = None) -> float | None:
        """The height of the named terrain or block field, or of the highest one; None where there is none."""
        found = self._ground(x, z, name)
        return found and found[0]

    def ground_normal(self, x: float, z: float, name: str | None = None) -> F64 | None:
        found = self._ground(x, z, name)
        return found and found[1]

    def sweep(self, feet: ArrayLike, move: ArrayLike, radius: float, height: float) -> Hit | None:
        """Where an upright cylinder first meets a solid object other than terrain, if it does."""
        return self.cast(feet, move, radius, height, true_shapes=bool(self.scene.spec.gravity.solids))

    def cast(
        self,
        feet: ArrayLike,
        move: ArrayLike,
        radius: float,
        height: float,
        *,
        true_shapes: bool,
        counts: Callable[[Solid], bool] = lambda _: True,
    ) -> Hit | None:
        """Without `true_shapes`, a model or a sphere is the box around it."""
        centre, shift = np.asarray(feet, np.float64) + np.array([0.0, height / 2, 0.0]), np.asarray(move, np.float64)
        body, middle = Cylinder(centre, shift, radius, height / 2), (centre + shift / 2)[None]
        # A box grows by the cylinder along each of its own axes, so its corners reach that much further.
        reach = np.abs(shift / 2)[None] + 2 * math.sqrt(radius * radius + height * height / 4)
        _, near = self.solids.near(self.entities, middle - reach, middle + reach)
        first = None
        for solid in sorted(near, key=lambda solid: solid.entity.id):
            shape = solid.spec.shape
            if shape == "terrain" or self._is_carried(solid.entity) or not counts(solid):
                continue
            if shape in _NEVER_BOXES or (true_shapes and shape not in _BOXES):
                hit = cylinder.sweep_triangles(_triangles_near(solid, body), body)
            else:
                hit = solid.slabs and cylinder.sweep_box(solid.shape, solid.slabs, body)
            if hit and (first is None or hit.fraction < first.fraction):
                first = Hit(hit.fraction, hit.normal, solid.entity.name)
        return first

    def surface(self, name: str) -> HeightField:
        entity = self.entities.get(name)
        if entity is None or name not in self.scene.shapes or (surface := self.solids.solid(entity).surface) is None:
            raise SimulationError(
                f"{name!r} is not a terrain or a block field", remedy="Name one that is in the world."
            )
        if not surface.is_upright:
            raise SimulationError(f"{name!r} is tilted or flattened", remedy="Ground may only be turned by `heading`.")
        return surface

    def surfaces(self) -> list[HeightField]:
        """Every solid, upright terrain and block field."""
        return list(self.named_surfaces().values())

    def named_surfaces(self) -> dict[str, HeightField]:
        grounds = (solid for solid in self.solids.grounds(self.entities) if not self._is_carried(solid.entity))
        return {solid.entity.name: solid.surface for solid in grounds if solid.surface and solid.surface.is_upright}

    def _ground(self, x: float, z: float, name: str | None) -> tuple[float, F64] | None:
        surfaces = [self.surface(name)] if name else self.surfaces()
        samples = (surface.sample(float(x), float(z)) for surface in surfaces)
        return max(filter(None, samples), key=lambda sample: sample[0], default=None)

    def _is_carried(self, entity: Entity) -> bool:
        """Whether it is the asker, or moves with it."""
        parent = self.scene.entity_specs[entity.object_id].parent
        return entity.name == self.asker or (parent is not None and self._is_carried(self.entities[parent]))


def _triangles_near(solid: Solid, body: Cylinder) -> F64:
    reach = np.abs(body.move / 2) + np.array([body.radius, body.half_height, body.radius]) * 1.01
    only = np.zeros(1, np.int64)
    return faces_near(only, only, [solid], (body.centre + body.move / 2)[None], reach[None], round=False).corners
