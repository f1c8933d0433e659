from dataclasses import dataclass

import simcli


class Hopper(simcli.Controller):
    """Runs along its heading, and can jump once more while it is in the air."""

    @dataclass
    class Options:
        speed: float = simcli.option(3.0, "Units a second.", minimum=0)
        jump_speed: float = 5.0
        gravity: float = 12.0

    @dataclass
    class State:
        rise: float = 0.0
        jumps: int = 0

    actions = {"run": "W", "jump": "Space"}

    def step(self, me, input, world):
        options, state = self.options, self.state
        if input.pressed("jump") and state.jumps < 2:
            state.rise = options.jump_speed
            state.jumps += 1
        state.rise -= options.gravity * world.dt
        me.position += me.forward * options.speed * input.held("run") * world.dt
        me.position[1] += state.rise * world.dt
        ground = world.ground_height(me.position[0], me.position[2])
        if ground is not None and me.position[1] <= ground:
            me.position[1], state.rise, state.jumps = ground, 0.0, 0
