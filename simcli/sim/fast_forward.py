"""Takes a span of ticks with no input at once, with the same bits as one by one."""

import numpy as np
from numpy.typing import ArrayLike

from simcli import maths
from simcli.base.arrays import F64
from simcli.sim.input import Input
from simcli.sim.plugins import Actor, Controller
from simcli.sim.world import World

_CHUNK = 1 << 14


class FastForward(Controller):
    """A controller that keeps no state and watches nothing that moves."""

    def can_fast_forward(self, world: World) -> bool:
        return True

    def fast_forward(self, me: Actor, input: Input, world: World, ticks: int) -> None:
        """Does what that many steps would, with the same keys down and the mouse at rest."""
        raise NotImplementedError


class TurnAndMove(FastForward):
    """Turns, then moves by a stride that depends on its keys and its angles alone."""

    def turn(self, me: Actor, input: Input, dt: float) -> None:
        raise NotImplementedError

    def stride(self, me: Actor, input: Input, dt: float) -> F64:
        raise NotImplementedError

    def step(self, me: Actor, input: Input, world: World) -> None:
        self.turn(me, input, world.dt)
        me.position += self.stride(me, input, world.dt)

    def fast_forward(self, me: Actor, input: Input, world: World, ticks: int) -> None:
        for left in range(ticks, 0, -1):
            before = me.heading, me.pitch
            self.turn(me, input, world.dt)
            stride = self.stride(me, input, world.dt)
            if (me.heading, me.pitch) == before:
                me.position = after_strides(me.position, stride, left)
                return
            me.position += stride
            me.heading = maths.wrap_degrees(me.heading)


def after_strides(start: ArrayLike, stride: ArrayLike, count: int) -> F64:
    """Adds one stride after another, since a product would round differently."""
    position = np.add(start, stride)
    for left in range(count - 1, 0, -_CHUNK) if np.any(stride) else ():
        terms = np.empty((min(left, _CHUNK) + 1, 3))
        terms[0], terms[1:] = position, stride
        position = np.cumsum(terms, axis=0)[-1]
    return position
