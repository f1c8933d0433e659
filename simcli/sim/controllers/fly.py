"""Free flight with WASD and the mouse."""

from dataclasses import dataclass

from simcli import maths
from simcli.model.options import option
from simcli.sim.controllers.looking import MouseOptions, look
from simcli.sim.input import Input
from simcli.sim.plugins import Actor, Controller
from simcli.sim.surface import UP
from simcli.sim.world import World


class Fly(Controller):
    """Moves level with its heading, so looking up or down does not change the path. Opposite keys cancel."""

    @dataclass(frozen=True, kw_only=True)
    class Options(MouseOptions):
        speed: float = option(30.0, "Units a second along each axis.")
        normalize: bool = option(False, "Make diagonals no faster than straight lines.")

    options: Options
    actions = {"forward": "W", "back": "S", "left": "A", "right": "D", "up": "Space", "down": "Ctrl"}

    def step(self, me: Actor, input: Input, world: World) -> None:
        look(me, input, self.options)
        way = (
            me.forward * input.axis("forward", "back")
            + me.right * input.axis("right", "left")
            + UP * input.axis("up", "down")
        )
        me.position += (maths.normalize(way) if self.options.normalize else way) * (self.options.speed * world.dt)
