"""Runs a scene's controllers on a draft."""

import math
from collections.abc import Mapping

import numpy as np

from simcli import maths
from simcli.base.arrays import Vec3, vec3
from simcli.base.errors import SimulationError
from simcli.model.scene import Scene
from simcli.model.spec.entities import CAMERA, DEFAULT_MODE
from simcli.model.state import Entity, Motion, State
from simcli.sim import masses
from simcli.sim.clips import ClipPlayer
from simcli.sim.collision.solids import Solids
from simcli.sim.controllers.mouse_look import MouseOptions
from simcli.sim.draft import Draft
from simcli.sim.fast_forward import FastForward
from simcli.sim.hosting import Host, Saved
from simcli.sim.input import Input
from simcli.sim.plugins import Actor
from simcli.sim.world import World


class Steering:
    def __init__(self, scene: Scene, solids: Solids) -> None:
        self._scene = scene
        self._hosts = {slot: Host(plugin, slot[0], str(scene.path or "")) for slot, plugin in scene.controllers.items()}
        self._solids = solids
        self.objects = [spec for spec in scene.spec.object if (spec.name, DEFAULT_MODE) in self._hosts]
        self.mouse_takers = {
            name
            for (name, _), plugin in scene.controllers.items()
            if plugin.source is not None or isinstance(plugin.options, MouseOptions)
        }

    def first_states(self) -> dict[tuple[str, str], Saved]:
        return {slot: host.first_state for slot, host in self._hosts.items()}

    def can_fast_forward(self, state: State) -> bool:
        """Whether every controller at work can take many ticks at once. Only built-in ones can."""
        world = World(self._scene, state.entities, state.tick, solids=self._solids)
        for (name, mode), host in self._hosts.items():
            entity = state.entities.get(name)
            if entity is None or (name == CAMERA and mode != state.controls.camera_mode):
                continue
            moves_otherwise = any(entity.motion.velocity) or masses.row_of(state.bodies, entity.id) is not None
            is_able = self._scene.controllers[name, mode].source is None and isinstance(host.instance, FastForward)
            if moves_otherwise or not is_able or not host.instance.can_fast_forward(world):
                return False
        return True

    def steer(
        self, draft: Draft, name: str, entities: Mapping[str, Entity], command: Input | None, ticks: int = 1
    ) -> None:
        """Runs the entity's controller for some ticks or, with no input, starts it."""
        slot = name, draft.controls.camera_mode if name == CAMERA else DEFAULT_MODE
        if (host := self._hosts.get(slot)) is None or name not in draft.active:
            return
        tick, item = draft.before.tick, draft.active[name]
        motion, player = item.motion, ClipPlayer.of(self._scene, item.object_id)
        me = Actor(name, np.array(motion.position), np.array(motion.velocity), *motion.angles, draft.zoom)
        playback = item.playback or (player.first(item.born) if player else None)
        if player:
            player.fill_in(me, playback, tick)
        world, saved = World(self._scene, entities, tick, name, self._solids), draft.plugin_states[slot]
        if command is None:
            saved = host.call("start", host.first_state, tick, me, world)
        elif ticks == 1:
            saved = host.call("step", saved, tick, me, host.bind(command), world)
        else:
            saved = host.call("fast_forward", saved, tick, me, host.bind(command), world, ticks)
        draft.plugin_states[slot] = saved
        for floor in world.landings:
            draft.log("land", name, floor)
        with host.guard(tick + ticks - 1):
            angles = (maths.wrap_degrees(me.heading), float(me.pitch), float(me.roll))
            position, velocity = _vector(me.position, "position"), _vector(me.velocity, "velocity")
            draft.move(name, Motion(position, angles, velocity, motion.growth))
            if player:
                draft.play(name, player.read_back(me, playback, tick))
            elif me.clip is not None:
                raise SimulationError(
                    f"it has no clip {me.clip!r}", remedy="Give it a glTF or GLB model with animations."
                )
            if name == CAMERA:
                if not 1e-100 < me.zoom < 1e100:
                    raise SimulationError(f"the zoom is {me.zoom}", remedy="Keep it above 0, and finite.")
                draft.zoom = float(me.zoom)


def _vector(value: object, field: str) -> Vec3:
    array = np.asarray(value, np.float64)
    if array.shape != (3,) or not all(map(math.isfinite, vector := vec3(array))):
        raise SimulationError(f"the {field} is {array.tolist()}", remedy="It must be three finite numbers.")
    return vector
