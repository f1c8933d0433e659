"""A third-person camera."""

from dataclasses import dataclass

import numpy as np

from simcli import maths
from simcli.base.arrays import F64
from simcli.model.options import REQUIRED, option
from simcli.model.values import EntityName
from simcli.sim.collision.height_field import UP
from simcli.sim.input import Input
from simcli.sim.plugins import Actor, Controller
from simcli.sim.world import World

_SIGHT_SAMPLES = 8


class Chase(Controller):
    """Trails behind a target and looks at it, rising wherever the ground would hide it."""

    @dataclass(frozen=True, kw_only=True)
    class Options:
        target: EntityName = option(REQUIRED, "What to follow.")
        distance: float = option(5.0, "How far behind it.")
        height: float = option(2.0, "How far above it.")
        angle: float = option(0.0, "Degrees around it, from straight behind towards its right.")
        look_height: float = option(0.0, "Looks this far above its origin.")
        lag: float = option(0.25, "Seconds in which the camera closes 63% of the gap; 0 is rigid.", minimum=0)
        clearance: float | None = option(None, "The least height over the ground. By default twice `near`.", minimum=0)

    options: Options
    in_world_space = True

    def start(self, me: Actor, world: World) -> None:
        if world.tick == 0:
            self._follow(me, world, 1.0)

    def step(self, me: Actor, input: Input, world: World) -> None:
        self._follow(me, world, 1.0 - maths.exp(-world.dt / self.options.lag) if self.options.lag else 1.0)

    def _follow(self, me: Actor, world: World, share: float) -> None:
        options = self.options
        if (target := world.entity(options.target)) is None:
            return
        ahead = maths.orientation(target.angles[0] + options.angle)[:, 2]
        wanted = target.position - ahead * options.distance + UP * options.height
        me.position += (wanted - me.position) * share
        subject = target.position + UP * options.look_height
        me.position[1] = max(me.position[1], self._lowest_eye(me.position, subject, world))
        me.look_at(subject)

    def _lowest_eye(self, eye: F64, subject: F64, world: World) -> float:
        clearance = 2 * world.scene.spec.camera.near if self.options.clearance is None else self.options.clearance
        lowest = -np.inf
        for surface in world.surfaces():
            for sample in range(_SIGHT_SAMPLES // 2, _SIGHT_SAMPLES + 1):
                share = sample / _SIGHT_SAMPLES
                x, _, z = (subject + (eye - subject) * share).tolist()
                if ground := surface.sample(x, z):
                    lowest = max(lowest, subject[1] + (ground[0] - subject[1]) / share + clearance)
        return lowest
