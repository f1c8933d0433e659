"""A camera that circles a target."""

from dataclasses import dataclass

import numpy as np

from simcli import maths
from simcli.base.arrays import F64, Vec3
from simcli.model.options import option
from simcli.model.values import EntityName
from simcli.sim.controllers.mouse_look import MouseOptions, look
from simcli.sim.input import Input
from simcli.sim.plugins import Actor, Controller
from simcli.sim.world import World


class Turntable(Controller):
    """Circles at the distance and height where it starts. The mouse turns it further, and the wheel moves it closer."""

    @dataclass(frozen=True, kw_only=True)
    class Options(MouseOptions):
        target: EntityName | None = option(None, "What to circle.")
        center: Vec3 | None = option(
            None, "A point to circle instead. By default the camera's `look_at`, or the origin."
        )
        speed: float = option(30.0, "Degrees a second, anticlockwise seen from above.")
        distance: float | None = option(None, "From the centre. By default the distance at the start.", above=0)

    @dataclass
    class State:
        distance: float = 0.0

    options: Options
    state: State

    def start(self, me: Actor, world: World) -> None:
        if (center := self._center(world)) is not None:
            self.state.distance = self.options.distance or maths.length(center - me.position)
            me.look_at(center)
            me.position = center - me.gaze * self.state.distance

    def step(self, me: Actor, input: Input, world: World) -> None:
        if (center := self._center(world)) is None:
            return
        if not self.state.distance:
            self.start(me, world)
        look(me, input, self.options)
        me.heading += self.options.speed * world.dt
        self.state.distance *= maths.power(0.9, input.wheel)
        me.position = center - me.gaze * self.state.distance

    def _center(self, world: World) -> F64 | None:
        if self.options.target is None:
            return np.array(self.options.center or world.scene.spec.camera.look_at or (0.0, 0.0, 0.0))
        target = world.entity(self.options.target)
        return np.array(target.position) if target else None
