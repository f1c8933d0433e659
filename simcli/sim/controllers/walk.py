"""First person on foot."""

import math
from dataclasses import dataclass

import numpy as np

from simcli import maths
from simcli.base.arrays import F64
from simcli.model.options import option
from simcli.sim.controllers.looking import MouseOptions, look
from simcli.sim.input import Input
from simcli.sim.plugins import Actor, Controller
from simcli.sim.surface import UP, Surface
from simcli.sim.world import World

_SLIDES = 3
_MOST_TERRAIN_SAMPLES = 100_000


class Walk(Controller):
    """Falls, jumps, stands on terrain and solid objects, climbs steps, and slides along walls at any speed."""

    @dataclass(frozen=True, kw_only=True)
    class Options(MouseOptions):
        speed: float = option(4.5, "Units a second, in any direction.", minimum=0)
        jump_speed: float = option(5.0, "Upwards, in units a second.", minimum=0)
        gravity: float = option(9.81, "Downwards, in units a second squared.", minimum=0)
        eye_height: float = option(1.6, "From the feet up to the entity's position.")
        height: float = option(1.8, "Of the body.", above=0)
        radius: float = option(0.3, "Of the body.", above=0)
        step_height: float = option(0.35, "The highest ledge that it takes without a jump.", minimum=0)
        max_slope: float = option(50.0, "Degrees. Steeper ground is a wall.", minimum=0, below=90)

    @dataclass
    class State:
        vertical_speed: float = 0.0
        grounded: bool = False

    options: Options
    in_world_space = True
    state: State
    actions = {"forward": "W", "back": "S", "left": "A", "right": "D", "jump": "Space"}

    def start(self, me: Actor, world: World) -> None:
        options, feet = self.options, me.position - UP * self.options.eye_height
        # Feet that start inside the floor are lifted out of it.
        lifted = feet + UP * options.height
        floor = self._drop(lifted, options.height * (1 + 1e-9), world)
        under = world.ground_height(feet[0], feet[2])
        heights = [
            height
            for height in (floor and floor[0], under if under is not None and under > feet[1] else None)
            if height is not None
        ]
        if heights:
            me.position[1], self.state.grounded = max(heights) + options.eye_height, True

    def step(self, me: Actor, input: Input, world: World) -> None:
        options, state = self.options, self.state
        look(me, input, options)
        way = maths.normalize(me.forward * input.axis("forward", "back") + me.right * input.axis("right", "left"))
        stride, start = way * (options.speed * world.dt), me.position - UP * options.eye_height
        if state.grounded and input.held("jump"):
            state.vertical_speed, state.grounded = options.jump_speed, False
        feet = self._tread(start, stride, world) if state.grounded else self._slide(start, stride, world)
        if not state.grounded:
            self._fall(feet, world)
        me.position += feet - start

    def _tread(self, feet: F64, stride: F64, world: World) -> F64:
        """Lifts the feet by a step, moves, and sets them down again; or walks off an edge."""
        step = self.options.step_height
        ceiling = world.sweep(feet, UP * step, self.options.radius, self.options.height)
        for lift in (step * ceiling.fraction if ceiling else step, 0.0):
            moved = self._slide(feet + UP * lift, stride, world, lift)
            floor = self._drop(moved, lift + step + self.options.height * 1e-9, world)
            if floor is None:
                self.state.grounded = False
                return moved - UP * lift
            if self._is_gentle(floor[1]) or floor[0] <= feet[1]:
                break
        assert floor is not None
        return np.array([moved[0], floor[0], moved[2]])

    def _fall(self, feet: F64, world: World) -> None:
        options, state = self.options, self.state
        # The exact parabola, so a jump's height does not depend on the tick rate.
        rise = (state.vertical_speed - 0.5 * options.gravity * world.dt) * world.dt
        state.vertical_speed -= options.gravity * world.dt
        if rise > 0 and (ceiling := world.sweep(feet, UP * rise, options.radius, options.height)):
            rise, state.vertical_speed = rise * ceiling.fraction, 0.0
        floor = self._drop(feet, max(-rise, 0.0), world)
        if floor and floor[0] >= feet[1] + rise:
            feet[1], state.vertical_speed, state.grounded = floor[0], 0.0, True
        else:
            feet[1] += rise

    def _slide(self, feet: F64, stride: F64, world: World, lift: float = 0.0) -> F64:
        """Moves level. Each wall takes away the part of the stride that goes into it."""
        for _ in range(_SLIDES):
            if not stride.any():
                break
            hit = world.sweep(feet, stride, self.options.radius, self.options.height)
            walls = [(hit.fraction, hit.normal)] if hit else []
            walls += filter(None, (self._cliff(terrain, feet - UP * lift, stride) for terrain in _terrains(world)))
            if not walls:
                return feet + stride
            fraction, normal = min(walls, key=lambda wall: wall[0])
            feet, rest, normal = (
                feet + stride * fraction,
                stride * (1.0 - fraction),
                maths.normalize(normal * (1, 0, 1)),
            )
            stride = rest - normal * maths.dot(rest, normal)
        return feet.copy()

    def _cliff(self, terrain: Surface, feet: F64, stride: F64) -> tuple[float, F64] | None:
        """Samples twice a cell, so that no ridge slips between two samples."""
        count = min(math.ceil(2 * maths.length(stride) / terrain.cell_size), _MOST_TERRAIN_SAMPLES)
        level, on_it = feet[1], terrain.sample(feet[0], feet[2]) is not None
        for index in range(count):
            x, _, z = (feet + stride * ((index + 1) / count)).tolist()
            if (ground := terrain.sample(x, z)) and ground[0] > level:
                if not on_it and ground[0] > level + self.options.step_height:
                    return index / count, -stride
                if not self._is_gentle(ground[1]) and maths.dot(ground[1], stride) < 0:
                    return index / count, ground[1]
                level = ground[0]
            on_it = ground is not None
        return None

    def _drop(self, feet: F64, reach: float, world: World) -> tuple[float, F64] | None:
        """The height and normal of the highest floor within reach below. Terrain above the feet counts too."""
        hit = world.sweep(feet, UP * -reach, self.options.radius, self.options.height)
        floors = [(feet[1] - reach * hit.fraction, hit.normal)] if hit else []
        floors += filter(None, (terrain.sample(feet[0], feet[2]) for terrain in _terrains(world)))
        return max((floor for floor in floors if floor[0] >= feet[1] - reach), key=lambda floor: floor[0], default=None)

    def _is_gentle(self, normal: F64) -> bool:
        return normal[1] >= maths.sin_cos_degrees(self.options.max_slope)[1]


def _terrains(world: World) -> list[Surface]:
    return [surface for surface in world.surfaces() if surface.ground.kind == "terrain"]
