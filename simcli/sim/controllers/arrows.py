"""Walking and turning with the arrow keys alone."""

from dataclasses import dataclass

from simcli.model.options import option
from simcli.sim.controllers.looking import hold_pitch
from simcli.sim.input import Input
from simcli.sim.plugins import Actor, Controller
from simcli.sim.world import World


class Arrows(Controller):
    """Up and Down walk, Left and Right turn. While the modifier is held, they tilt and strafe instead."""

    @dataclass(frozen=True, kw_only=True)
    class Options:
        speed: float = option(3.0, "Units a second.")
        turn_rate: float = option(108.0, "Degrees a second, turning or tilting.")

    options: Options
    actions = {"forward": "Up", "back": "Down", "left": "Left", "right": "Right", "modifier": "Z"}

    def step(self, me: Actor, input: Input, world: World) -> None:
        stride, turn = self.options.speed * world.dt, self.options.turn_rate * world.dt
        ahead, aside = input.axis("forward", "back"), input.axis("right", "left")
        if input.held("modifier"):
            me.pitch = hold_pitch(me.pitch + ahead * turn) if ahead else me.pitch
            me.position += me.right * (aside * stride)
        else:
            me.heading -= aside * turn
            me.position += me.forward * (ahead * stride)
