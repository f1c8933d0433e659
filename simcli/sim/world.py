"""What controllers and forces may ask about the world."""

from collections.abc import Iterator, Mapping
from types import MappingProxyType

import numpy as np
from numpy.typing import ArrayLike

from simcli.base.arrays import F64
from simcli.base.errors import SimulationError, suggest
from simcli.model.scene import Scene
from simcli.model.state import Entity
from simcli.sim import solids
from simcli.sim.solids import Hit
from simcli.sim.surface import Surface, Surfaces

_SOLID_SHAPES = ("cube", "plane", "terrain", "blocks")


class World:
    """Objects and forces see the world as it was at `tick`. The camera moves last, and sees the objects moved."""

    def __init__(
        self, scene: Scene, entities: Mapping[str, Entity], tick: int, asker: str = "", surfaces: Surfaces | None = None
    ) -> None:
        self.scene = scene
        self.tick = tick
        self.time = scene.spec.time.seconds(tick)
        self.dt = scene.spec.time.step
        self.entities: Mapping[str, Entity] = MappingProxyType(entities)
        self._asker = asker
        self._surfaces = surfaces or Surfaces()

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
        centre, shift = np.asarray(feet, np.float64) + np.array([0.0, height / 2, 0.0]), np.asarray(move, np.float64)
        hits = [
            solids.sweep(shape, entity.transform, centre, shift, radius, height / 2)
            for entity in self._solids()
            if (shape := self.scene.shapes[self.scene.names[entity.object_id]]).ground is None
            or shape.ground.kind == "blocks"
        ]
        return min(filter(None, hits), key=lambda hit: hit.fraction, default=None)

    def surface(self, name: str) -> Surface:
        entity, shape = self.entities.get(name), self.scene.shapes.get(name)
        if entity is None or shape is None or shape.ground is None:
            raise SimulationError(
                f"{name!r} is not a terrain or a block field", remedy="Name one that is in the world."
            )
        if not (surface := self._surfaces.of(shape.ground, entity.transform)).is_upright:
            raise SimulationError(f"{name!r} is tilted or flattened", remedy="Ground may only be turned by `heading`.")
        return surface

    def surfaces(self) -> list[Surface]:
        """Every solid, upright terrain and block field."""
        shapes = ((self.scene.shapes[self.scene.names[entity.object_id]], entity) for entity in self._solids())
        found = (self._surfaces.of(shape.ground, entity.transform) for shape, entity in shapes if shape.ground)
        return [surface for surface in found if surface.is_upright]

    def _ground(self, x: float, z: float, name: str | None) -> tuple[float, F64] | None:
        samples = (
            surface.sample(float(x), float(z)) for surface in ([self.surface(name)] if name else self.surfaces())
        )
        return max(filter(None, samples), key=lambda sample: sample[0], default=None)

    def _solids(self) -> Iterator[Entity]:
        for entity in self.entities.values():
            if entity.object_id:
                spec = self.scene.spec.object[entity.object_id - 1]
                is_solid = spec.shape in _SOLID_SHAPES if spec.solid is None else spec.solid
                if is_solid and spec.name in self.scene.shapes and not self._is_carried(entity):
                    yield entity

    def _is_carried(self, entity: Entity) -> bool:
        """Whether it is the asker, or moves with it."""
        parent = self.scene.entity_specs[entity.object_id].parent
        return entity.name == self._asker or (parent is not None and self._is_carried(self.entities[parent]))
