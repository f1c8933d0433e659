"""Walking and turning with the arrow keys alone."""

from dataclasses import dataclass

from simcli.base.arrays import F64
from simcli.model.options import option
from simcli.sim.controllers.mouse_look import hold_pitch
from simcli.sim.fast_forward import TurnAndMove
from simcli.sim.input import Input
from simcli.sim.plugins import Actor


class Arrows(TurnAndMove):
    """Up and Down walk, Left and Right turn. While the modifier is held, they tilt and strafe instead."""

    @dataclass(frozen=True, kw_only=True)
    class Options:
        speed: float = option(3.0, "Units a second.")
        turn_rate: float = option(108.0, "Degrees a second, turning or tilting.")

    options: Options
    actions = {"forward": "Up", "back": "Down", "left": "Left", "right": "Right", "modifier": "Z"}

    def turn(self, me: Actor, input: Input, dt: float) -> None:
        angle = self.options.turn_rate * dt
        if not input.held("modifier"):
            me.heading -= input.axis("right", "left") * angle
        elif tilt := input.axis("forward", "back"):
            me.pitch = hold_pitch(me.pitch + tilt * angle)

    def stride(self, me: Actor, input: Input, dt: float) -> F64:
        distance = self.options.speed * dt
        if input.held("modifier"):
            return me.right * (input.axis("right", "left") * distance)
        return me.forward * (input.axis("forward", "back") * distance)
