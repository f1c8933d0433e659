"""A vehicle on terrain."""

from dataclasses import dataclass

import numpy as np

from simcli import maths
from simcli.model.options import option
from simcli.model.values import EntityName
from simcli.sim.input import Input
from simcli.sim.plugins import Actor, Controller
from simcli.sim.world import World


class Drive(Controller):
    """Steers by heading, stands on the terrain, leans to its normal, and stays inside its edge."""

    @dataclass(frozen=True, kw_only=True)
    class Options:
        terrain: EntityName | None = option(None, "What it drives on. By default the scene's first terrain, if any.")
        forward_speed: float = option(0.2, "Units a second.")
        reverse_speed: float = option(0.05, "Units a second.")
        turn_left: float = option(5.73, "Degrees a second.")
        turn_right: float = option(11.46, "Degrees a second.")
        margin: float = option(0.0, "How far it keeps from the terrain's edge.", minimum=0)

    options: Options
    actions = {"forward": "W", "back": "S", "left": "A", "right": "D"}

    def start(self, me: Actor, world: World) -> None:
        self._settle(me, world)

    def step(self, me: Actor, input: Input, world: World) -> None:
        options = self.options
        me.heading += (options.turn_left * input.held("left") - options.turn_right * input.held("right")) * world.dt
        speed = options.forward_speed * input.held("forward") - options.reverse_speed * input.held("back")
        me.position += me.forward * (speed * world.dt)
        self._settle(me, world)

    def _settle(self, me: Actor, world: World) -> None:
        surfaces = [world.surface(self.options.terrain)] if self.options.terrain else world.surfaces()
        if not surfaces:
            return
        x, _, z = me.position.tolist()
        x, z = surfaces[0].hold_inside(x, z, self.options.margin)
        if (ground := surfaces[0].sample(x, z)) is None:
            return
        height, normal = ground
        me.position = np.array([x, height, z])
        ahead, aside = maths.dot(normal, me.forward), maths.dot(normal, me.right)
        me.pitch = maths.degrees(maths.atan2(-ahead, normal[1]))
        me.roll = maths.degrees(maths.atan2(aside, maths.length((ahead, normal[1]))))
