"""A zoom that swings out sideways before it homes in."""

from dataclasses import dataclass

import numpy as np

from simcli import maths
from simcli.base.arrays import Vec3, vec3
from simcli.model.options import REQUIRED, option
from simcli.model.values import EntityName
from simcli.sim.animation import ease
from simcli.sim.input import Input
from simcli.sim.plugins import Actor, Controller
from simcli.sim.world import World

_TURNING_SHARE = 0.4


class Sweep(Controller):
    """Flies a curve from where the camera is to just short of a target, turning to face it."""

    @dataclass(frozen=True, kw_only=True)
    class Options:
        target: EntityName = option(REQUIRED, "What to home in on.")
        duration: float = option(2.0, "Seconds.", above=0)
        distance: float = option(5.0, "How far from the target it stops.", minimum=0)
        swing: float = option(0.6, "How far it heads out to the right, as a share of the way; negative is left.")

    @dataclass
    class State:
        origin: Vec3 = (0.0, 0.0, 0.0)
        first_heading: float = 0.0
        first_pitch: float = 0.0
        ticks: int = 0

    options: Options
    in_world_space = True
    state: State

    def start(self, me: Actor, world: World) -> None:
        self.state = self.State(vec3(me.position), me.heading, me.pitch)

    def step(self, me: Actor, input: Input, world: World) -> None:
        options, state = self.options, self.state
        if (target := world.entity(options.target)) is None:
            return
        state.ticks += 1
        progress = min(1.0, state.ticks * world.dt / options.duration)
        origin, goal = np.array(state.origin), np.array(target.position)
        right = -maths.orientation(maths.aim(goal - origin)[0])[:, 0]
        bend = origin + right * (options.swing * maths.length(goal - origin))
        end = goal + maths.normalize(bend - goal) * options.distance
        share = ease("in-out", progress)
        outward, inward = origin + (bend - origin) * share, bend + (end - bend) * share
        me.position = outward + (inward - outward) * share

        me.look_at(goal)
        unturned = 1.0 - ease("in-out", min(1.0, progress / _TURNING_SHARE))
        me.heading += maths.wrap_degrees(state.first_heading - me.heading) * unturned
        me.pitch += (state.first_pitch - me.pitch) * unturned
