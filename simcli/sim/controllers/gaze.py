"""Flight along the gaze."""

from dataclasses import dataclass

from simcli.base.arrays import F64
from simcli.model.options import option
from simcli.sim.controllers.mouse_look import MouseOptions, look
from simcli.sim.fast_forward import TurnAndMove
from simcli.sim.input import Input
from simcli.sim.plugins import Actor


class Gaze(TurnAndMove):
    """Up and Down fly where it looks; Left and Right strafe, level and at right angles. The mouse turns it."""

    @dataclass(frozen=True, kw_only=True)
    class Options(MouseOptions):
        speed: float = option(10.0, "Units a second.")

    options: Options
    actions = {"forward": "Up", "back": "Down", "left": "Left", "right": "Right"}

    def turn(self, me: Actor, input: Input, dt: float) -> None:
        look(me, input, self.options)

    def stride(self, me: Actor, input: Input, dt: float) -> F64:
        way = me.gaze * input.axis("forward", "back") + me.right * input.axis("right", "left")
        return way * (self.options.speed * dt)
