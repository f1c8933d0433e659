"""Flight along the gaze."""

from dataclasses import dataclass

from simcli.model.options import option
from simcli.sim.controllers.looking import MouseOptions, look
from simcli.sim.input import Input
from simcli.sim.plugins import Actor, Controller
from simcli.sim.world import World


class Gaze(Controller):
    """Up and Down fly where it looks; Left and Right strafe, level and at right angles. The mouse turns it."""

    @dataclass(frozen=True, kw_only=True)
    class Options(MouseOptions):
        speed: float = option(10.0, "Units a second.")

    options: Options
    actions = {"forward": "Up", "back": "Down", "left": "Left", "right": "Right"}

    def step(self, me: Actor, input: Input, world: World) -> None:
        look(me, input, self.options)
        way = me.gaze * input.axis("forward", "back") + me.right * input.axis("right", "left")
        me.position += way * (self.options.speed * world.dt)
