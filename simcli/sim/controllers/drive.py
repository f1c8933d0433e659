"""A vehicle on terrain."""

from dataclasses import dataclass

import numpy as np

from simcli import maths
from simcli.base.arrays import Vec2
from simcli.base.errors import warn
from simcli.model.options import option
from simcli.model.values import EntityName
from simcli.sim.collision.height_field import HeightField
from simcli.sim.fast_forward import FastForward
from simcli.sim.input import Input
from simcli.sim.plugins import Actor
from simcli.sim.world import World


class Drive(FastForward):
    """Steers by heading, stands on the terrain, leans to its normal, and stays inside its edge."""

    @dataclass(frozen=True, kw_only=True)
    class Options:
        terrain: EntityName | None = option(None, "What it drives on. By default the scene's first terrain, if any.")
        forward_speed: float = option(0.2, "Units a second.")
        reverse_speed: float = option(0.05, "Units a second.")
        turn_left: float = option(5.73, "Degrees a second.")
        turn_right: float = option(11.46, "Degrees a second.")
        margin: float = option(0.0, "How far it keeps from the terrain's edge.", minimum=0)
        collide: bool | None = option(None, "Whether solids stop it. Left out, driving through one warns.")
        radius: float | None = option(None, "Of its body, for `collide`. By default half its longer side.", above=0)

    options: Options
    in_world_space = True
    actions = {"forward": "W", "back": "S", "left": "A", "right": "D"}

    _ticks_to_watch = 5000
    """With `collide` left out, how many more ticks are checked for driving through a solid, to warn of it."""

    def start(self, me: Actor, world: World) -> None:
        self.step(me, Input(bindings=dict.fromkeys(self.actions, ())), world)

    def step(self, me: Actor, input: Input, world: World) -> None:
        self.fast_forward(me, input, world, 1)

    def can_fast_forward(self, world: World) -> bool:
        """Over a hole in a block field it keeps its last height, so there every tick counts."""
        return not self.options.collide and all(
            kind == "terrain" and _stands_still(name, world) for name, kind in _grounds(world).items()
        )

    def fast_forward(self, me: Actor, input: Input, world: World, ticks: int) -> None:
        options = self.options
        turn = (options.turn_left * input.held("left") - options.turn_right * input.held("right")) * world.dt
        stride = (options.forward_speed * input.held("forward") - options.reverse_speed * input.held("back")) * world.dt
        ground = options.terrain or next((name for name in _grounds(world) if name in world.entities), None)
        surface = world.surface(ground) if ground else None
        x, y, z = me.position.tolist()
        for tick in range(ticks):
            before = x, z
            if turn or not tick:
                me.heading = (maths.wrap_degrees(me.heading) if tick else me.heading) + turn
                sine, cosine = maths.sin_cos_degrees(me.heading)
            x, z = x + sine * stride, z + cosine * stride
            if surface:
                x, z = surface.hold_inside(x, z, options.margin)
            if (x, z) != before and (options.collide or (options.collide is None and self._ticks_to_watch > 0)):
                x, z = self._stopped(before, (x, z), y, surface, ground, world)
            if not turn and (x, z) == before:
                break
        me.position = np.array([x, y, z])
        if surface:
            self._stand(me, surface)

    def _stopped(
        self, start: Vec2, end: Vec2, y: float, surface: HeightField | None, ground: str | None, world: World
    ) -> Vec2:
        """Its body is an upright cylinder, which clears what is lower than a fifth of its height."""
        shape, entity = world.scene.shapes.get(world.asker), world.entities[world.asker]
        low, high = (
            shape.bounds * maths.length(entity.transform[:, :3].T) if shape else np.array([[-0.5] * 3, [0.5] * 3])
        )
        radius, height = self.options.radius or max(high[0] - low[0], high[2] - low[2]) / 2, max(high[1], 1e-3)
        under = surface.sample(*start) if surface else None
        feet = (start[0], (under[0] if under else y) + height / 5, start[1])
        move = (end[0] - start[0], 0.0, end[1] - start[1])
        hit = world.cast(feet, move, radius, height * 0.8, true_shapes=True, counts=lambda s: s.entity.name != ground)
        if hit and self.options.collide:
            return start[0] + move[0] * hit.fraction, start[1] + move[2] * hit.fraction
        self._ticks_to_watch = 0 if hit else self._ticks_to_watch - 1
        if hit:
            remedy = "Set its controller's collide = true to stop it, or false if that is meant."
            warn(f"{world.scene.name}: {world.asker} drives through {hit.name}. {remedy}")
        return end

    def _stand(self, me: Actor, surface: HeightField) -> None:
        if (ground := surface.sample(*me.position[::2].tolist())) is None:
            return
        me.position[1], normal = ground
        ahead, aside = maths.dot(normal, me.forward), maths.dot(normal, me.right)
        me.pitch = maths.degrees(maths.atan2(-ahead, normal[1]))
        me.roll = maths.degrees(maths.atan2(aside, maths.length((ahead, normal[1]))))


def _grounds(world: World) -> dict[str, str]:
    return {name: ground.kind for name, ground in world.scene.grounds.items()}


def _stands_still(name: str, world: World) -> bool:
    if (entity := world.entity(name)) is None:
        return True
    spec = world.scene.entity_specs[entity.object_id]
    has_mass = getattr(spec, "mass", None) is not None
    return not (spec.parent or spec.animate or spec.controller or has_mass or any(entity.motion.velocity))
