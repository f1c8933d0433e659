"""A map view for an orthographic camera."""

from dataclasses import dataclass

import numpy as np

from simcli import maths
from simcli.base.arrays import F64, Vec3, vec3
from simcli.base.errors import SimulationError
from simcli.model.options import option
from simcli.model.state import Entity
from simcli.model.values import EntityName
from simcli.sim.animation import ease
from simcli.sim.input import Input
from simcli.sim.plugins import Actor, Controller
from simcli.sim.world import World

_PICK_PIXELS = 12.0
_NOBODY = 0


class PanZoom(Controller):
    """The wheel zooms about the cursor, a drag pans, a double click follows a body, and a digit flies to one."""

    @dataclass(frozen=True, kw_only=True)
    class Options:
        zoom_step: float = option(1.25, "Magnification for each notch of the wheel.", above=0)
        duration: float = option(1.0, "Seconds over which a zoom or a flight is eased.", above=0)
        targets: tuple[EntityName, ...] = option((), "What 1, 2, 3… fly to. By default the objects with a mass.")

    @dataclass
    class State:
        zoom_from: float = 1.0
        zoom_to: float = 1.0
        zooming: int = 0
        """Ticks since the wheel turned; 0 when at rest."""
        anchor: Vec3 = (0.0, 0.0, 0.0)
        """The cursor at that time, as an offset from the camera at zoom 1."""
        following: int = _NOBODY
        offset: Vec3 = (0.0, 0.0, 0.0)
        """Of the camera from the body that it follows."""
        flying: int = 0

    options: Options
    state: State
    actions = {"drag": "MouseLeft"}

    def start(self, me: Actor, world: World) -> None:
        if world.scene.spec.camera.projection != "orthographic":
            raise SimulationError("pan-zoom needs an orthographic camera", remedy='Set projection = "orthographic".')
        self.state.zoom_to = me.zoom

    def step(self, me: Actor, input: Input, world: World) -> None:
        state, (width, height) = self.state, world.scene.spec.render.size
        # What one pixel to the right and one down are in the world, at zoom 1.
        half_height = world.scene.spec.camera.half_height / world.scene.spec.camera.fit((width, height))
        pixel = maths.orientation(me.heading, me.pitch, me.roll).T[:2] * (-2 * half_height / height)
        cursor = pixel[0] * (input.cursor[0] - width / 2) + pixel[1] * (input.cursor[1] - height / 2)
        if input.held("drag") and input.moves:
            me.position -= (pixel[0] * input.mouse[0] + pixel[1] * input.mouse[1]) / me.zoom
            state.following = _NOBODY
        if input.wheel:
            state.zoom_from, state.zoom_to = me.zoom, state.zoom_to * maths.power(self.options.zoom_step, input.wheel)
            state.zooming, state.anchor = 1, vec3(cursor)
        if input.double_click:
            self._follow(me, self._pick(me, cursor / me.zoom, maths.length(pixel[0]) / me.zoom, world), flying=0)
        for key in input.new_keys:
            if key.isdecimal() and (target := self._numbered(int(key), world)):
                self._follow(me, target, flying=1)
        self._zoom(me, world)
        self._keep_up(me, world)

    def _zoom(self, me: Actor, world: World) -> None:
        state = self.state
        if not state.zooming:
            return
        share = min(1.0, state.zooming * world.dt / self.options.duration)
        zoom = state.zoom_from * maths.power(state.zoom_to / state.zoom_from, ease("out", share))
        shift = np.array(state.anchor) * (1.0 / me.zoom - 1.0 / zoom)
        me.position += shift
        me.zoom, state.offset = zoom, vec3(state.offset + shift)
        state.zooming = state.zooming + 1 if share < 1.0 else 0

    def _follow(self, me: Actor, target: Entity | None, flying: int) -> None:
        self.state.following, self.state.flying = target.id if target else _NOBODY, flying
        if target:
            self.state.offset = vec3(_across(me, me.position - target.position))

    def _keep_up(self, me: Actor, world: World) -> None:
        state = self.state
        target = next((entity for entity in world.entities.values() if entity.id == state.following), None)
        if state.following == _NOBODY or target is None:
            return
        offset = np.array(state.offset)
        if state.flying:
            share = min(1.0, state.flying * world.dt / self.options.duration)
            offset *= 1.0 - ease("in-out", share)
            state.flying, state.offset = (state.flying + 1, state.offset) if share < 1.0 else (0, vec3(offset))
        me.position += _across(me, target.position + offset - me.position)

    def _pick(self, me: Actor, cursor: F64, pixel: float, world: World) -> Entity | None:
        def miss(entity: Entity) -> float:
            radius = maths.length(entity.transform[:, 0])
            return maths.length(_across(me, entity.position - me.position) - cursor) - radius

        nearest = min(filter(None, map(world.entity, self._targets(world))), key=miss, default=None)
        return nearest if nearest and miss(nearest) <= _PICK_PIXELS * pixel else None

    def _numbered(self, number: int, world: World) -> Entity | None:
        targets = self._targets(world)
        return world.entity(targets[number - 1]) if 1 <= number <= len(targets) else None

    def _targets(self, world: World) -> tuple[str, ...]:
        return self.options.targets or tuple(spec.name for spec in world.scene.spec.object if spec.mass is not None)


def _across(me: Actor, vector: F64) -> F64:
    """Without its part along the gaze."""
    return vector - me.gaze * maths.dot(vector, me.gaze)
