"""Free flight with WASD and the mouse."""

from dataclasses import dataclass

import numpy as np

from simcli import maths
from simcli.base.arrays import F64
from simcli.model.options import option
from simcli.sim.controllers.mouse_look import MouseOptions, look
from simcli.sim.fast_forward import TurnAndMove
from simcli.sim.input import Input
from simcli.sim.plugins import Actor


class Fly(TurnAndMove):
    """Moves level with its heading, so looking up or down does not change the path. Opposite keys cancel."""

    @dataclass(frozen=True, kw_only=True)
    class Options(MouseOptions):
        speed: float = option(30.0, "Units a second along each axis.")
        normalize: bool = option(False, "Make diagonals no faster than straight lines.")

    options: Options
    actions = {"forward": "W", "back": "S", "left": "A", "right": "D", "up": "Space", "down": "Ctrl"}

    def turn(self, me: Actor, input: Input, dt: float) -> None:
        look(me, input, self.options)

    def stride(self, me: Actor, input: Input, dt: float) -> F64:
        ahead, aside, rise = input.axis("forward", "back"), input.axis("right", "left"), input.axis("up", "down")
        sine, cosine = maths.sin_cos_degrees(me.heading)
        way = np.array([sine * ahead - cosine * aside, rise, cosine * ahead + sine * aside])
        return (maths.normalize(way) if self.options.normalize else way) * (self.options.speed * dt)
