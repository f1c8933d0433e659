"""First person on foot."""

import math
from dataclasses import dataclass

import numpy as np

from simcli import maths
from simcli.base.arrays import F64
from simcli.model.options import option
from simcli.sim.collision.cylinder import Hit
from simcli.sim.collision.height_field import UP, HeightField
from simcli.sim.controllers.mouse_look import MouseOptions, look
from simcli.sim.input import Input
from simcli.sim.plugins import Actor, Controller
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
        collide: bool | None = option(
            None, "Meet solid models in their true shape, and ride what moves. By default as `gravity.solids` says."
        )

        @property
        def body(self) -> tuple[float, float, float]:
            """How far its middle is above its position, its radius, and half its height."""
            return self.height / 2 - self.eye_height, self.radius, self.height / 2

    @dataclass
    class State:
        vertical_speed: float = 0.0
        grounded: bool = False
        platform: int = 0
        """With `collide`, the id of the moving solid under its feet."""
        foothold: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)
        """Where it stands in that solid's own space, and the solid's heading then."""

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
            self._take_hold(me, floor[2] if floor else "", world)

    def step(self, me: Actor, input: Input, world: World) -> None:
        options, state = self.options, self.state
        self._ride(me, world)
        look(me, input, options)
        way = maths.normalize(me.forward * input.axis("forward", "back") + me.right * input.axis("right", "left"))
        stride, start = way * (options.speed * world.dt), me.position - UP * options.eye_height
        if state.grounded and input.held("jump"):
            state.vertical_speed, state.grounded = options.jump_speed, False
        feet, floor = self._tread(start, stride, world) if state.grounded else (self._slide(start, stride, world), "")
        if not state.grounded:
            floor = self._fall(feet, world)
        me.position += feet - start
        self._take_hold(me, floor, world)

    def _collides(self, world: World) -> bool:
        return bool(world.scene.spec.gravity.solids if self.options.collide is None else self.options.collide)

    def _sweep(self, feet: F64, move: F64, world: World, without: str = "") -> Hit | None:
        radius, height, exact = self.options.radius, self.options.height, self._collides(world)
        return world.cast(feet, move, radius, height, true_shapes=exact, counts=lambda s: s.entity.name != without)

    def _take_hold(self, me: Actor, floor: str, world: World) -> None:
        self.state.platform, self.state.foothold = 0, (0.0, 0.0, 0.0, 0.0)
        for solid in world.solids.moving(world.entities) if floor and self._collides(world) else ():
            if (entity := solid.entity).name == floor and solid.slabs:
                x, y, z = maths.transform_points(
                    maths.invert(entity.transform), me.position - UP * self.options.eye_height
                )
                self.state.platform, self.state.foothold = entity.id, (x, y, z, entity.angles[0])

    def _ride(self, me: Actor, world: World) -> None:
        """Goes where its foothold has gone, unless a wall is in the way, and turns with it."""
        for solid in world.solids.moving(world.entities) if self.state.platform else ():
            if (entity := solid.entity).id == self.state.platform:
                feet = me.position - UP * self.options.eye_height
                carried = maths.transform_points(entity.transform, self.state.foothold[:3]) - feet
                hit = self._sweep(feet + UP * carried, carried * (1, 0, 1), world, without=entity.name)
                me.position += carried * (np.array([hit.fraction, 1.0, hit.fraction]) if hit else 1.0)
                me.heading += maths.wrap_degrees(entity.angles[0] - self.state.foothold[3])

    def _tread(self, feet: F64, stride: F64, world: World) -> tuple[F64, str]:
        """Lifts the feet by a step, moves, and sets them down again; or walks off an edge."""
        step = self.options.step_height
        ceiling = self._sweep(feet, UP * step, world)
        for lift in (step * ceiling.fraction if ceiling else step, 0.0):
            moved = self._slide(feet + UP * lift, stride, world, lift)
            floor = self._drop(moved, lift + step + self.options.height * 1e-9, world)
            if floor is None:
                self.state.grounded = False
                return moved - UP * lift, ""
            if self._is_gentle(floor[1]) or floor[0] <= feet[1]:
                break
        assert floor is not None
        return np.array([moved[0], floor[0], moved[2]]), floor[2]

    def _fall(self, feet: F64, world: World) -> str:
        """Returns what it has landed on, if it has."""
        options, state = self.options, self.state
        # The exact parabola, so a jump's height does not depend on the tick rate.
        rise = (state.vertical_speed - 0.5 * options.gravity * world.dt) * world.dt
        state.vertical_speed -= options.gravity * world.dt
        if rise > 0 and (ceiling := self._sweep(feet, UP * rise, world)):
            rise, state.vertical_speed = rise * ceiling.fraction, 0.0
        floor = self._drop(feet, max(-rise, 0.0), world)
        if not floor and rise <= 0 and self._collides(world):  # a platform may have risen past its feet
            floor = self._drop(feet + UP * options.step_height, options.step_height, world)
        if floor and floor[0] >= feet[1] + rise:
            feet[1], state.vertical_speed, state.grounded = floor[0], 0.0, True
            world.landings.append(floor[2])
            return floor[2]
        feet[1] += rise
        return ""

    def _slide(self, feet: F64, stride: F64, world: World, lift: float = 0.0) -> F64:
        """Moves level. Each wall takes away the part of the stride that goes into it."""
        for _ in range(_SLIDES):
            if not stride.any():
                break
            hit = self._sweep(feet, stride, world)
            walls = [(hit.fraction, hit.normal)] if hit else []
            walls += filter(
                None, (self._cliff(terrain, feet - UP * lift, stride) for terrain in _terrains(world).values())
            )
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

    def _cliff(self, terrain: HeightField, feet: F64, stride: F64) -> tuple[float, F64] | None:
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

    def _drop(self, feet: F64, reach: float, world: World) -> tuple[float, F64, str] | None:
        """The height, normal and name of the highest floor within reach below. Terrain above the feet counts too."""
        hit = self._sweep(feet, UP * -reach, world)
        floors = [(feet[1] - reach * hit.fraction, hit.normal, hit.name)] if hit else []
        floors += [(*found, name) for name, t in _terrains(world).items() if (found := t.sample(feet[0], feet[2]))]
        return max((floor for floor in floors if floor[0] >= feet[1] - reach), key=lambda floor: floor[0], default=None)

    def _is_gentle(self, normal: F64) -> bool:
        return normal[1] >= maths.sin_cos_degrees(self.options.max_slope)[1]


def _terrains(world: World) -> dict[str, HeightField]:
    return {name: surface for name, surface in world.named_surfaces().items() if surface.ground.kind == "terrain"}
