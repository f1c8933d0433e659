"""A camera that rides behind a projectile."""

from dataclasses import dataclass

import numpy as np

from simcli.model.options import REQUIRED, option
from simcli.model.values import EntityName
from simcli.sim.collision.height_field import UP
from simcli.sim.input import Input
from simcli.sim.plugins import Actor, Controller
from simcli.sim.world import World


class FollowShot(Controller):
    """Looks at the target from its position − `lag` × its velocity, and stays put while it is gone or at rest."""

    @dataclass(frozen=True, kw_only=True)
    class Options:
        target: EntityName = option(REQUIRED, "What to follow. For a template, its newest copy.")
        lag: float = option(0.5, "Seconds of flight between the camera and the target.", above=0)
        height: float = option(0.0, "Lifts the camera along +Y.")

    options: Options
    in_world_space = True

    def start(self, me: Actor, world: World) -> None:
        self.step(me, Input(), world)

    def step(self, me: Actor, input: Input, world: World) -> None:
        if (target := world.entity(self.options.target)) is None:
            return
        if any(target.velocity):
            me.position = target.position - np.array(target.velocity) * self.options.lag + UP * self.options.height
        me.look_at(target.position)
