"""Which moment of which clip an object is at, and where that puts its joints."""

import dataclasses
import math

from simcli import maths
from simcli.base.errors import InputError, SimulationError
from simcli.maths import quaternions
from simcli.model.rig import Playback, Pose, Rig, find_clip
from simcli.model.scene import Scene
from simcli.model.spec.entities import ObjectSpec
from simcli.model.state import Entity
from simcli.sim.plugins import Actor

_MOST_FADES = 4
"""How many interrupted cross-fades are blended at once. Older ones are dropped."""


class ClipPlayer:
    """Plays the clips of one object's model."""

    def __init__(self, scene: Scene, spec: ObjectSpec, rig: Rig) -> None:
        self._time, self._spec, self._rig = scene.spec.time, spec, rig

    @staticmethod
    def of(scene: Scene, object_id: int) -> "ClipPlayer | None":
        spec = scene.entity_specs[object_id]
        rig = scene.shapes[spec.name].model.rig if isinstance(spec, ObjectSpec) and spec.model else None
        return ClipPlayer(scene, spec, rig) if isinstance(spec, ObjectSpec) and rig and rig.clips else None

    def first(self, born: int) -> Playback | None:
        spec = self._spec
        if spec.clip is None:
            return None
        playback = self._started(find_clip(self._rig, spec.clip), spec.clip_speed, spec.clip_loop, born)
        return dataclasses.replace(playback, time=spec.clip_time or playback.time)

    def switch(self, old: Playback | None, tick: int, clip: int | None, speed: float, loop: bool) -> Playback:
        """Starts a clip from its beginning."""
        new = self._started(clip, speed, loop, tick)
        if not self._spec.clip_fade or not tick:
            return new
        fading = self._still_fading(old, tick, _MOST_FADES) or self._started(None, 1.0, False, tick)
        return dataclasses.replace(new, fading=fading, switched=tick)

    def pose(self, playback: Playback, tick: int) -> Pose:
        share = self._share(playback, tick)
        if playback.fading is None or share >= 1:
            return Pose(playback.clip, self._moment(playback, tick))
        return Pose(playback.clip, self._moment(playback, tick), self.pose(playback.fading, tick), share)

    def fill_in(self, me: Actor, playback: Playback | None, tick: int) -> None:
        """Fills in what a controller sees."""
        me.clip_speed, me.clip_loop = self._spec.clip_speed, self._spec.clip_loop
        if playback and playback.clip is not None:
            name = self._rig.clips[playback.clip].name
            me.clip = name if name and find_clip(self._rig, name) == playback.clip else playback.clip
            me.clip_time, me.clip_speed, me.clip_loop = self._moment(playback, tick), playback.speed, playback.loop

    def read_back(self, me: Actor, playback: Playback | None, tick: int) -> Playback | None:
        """Takes over what a controller changed."""
        time, speed, loop = float(me.clip_time), float(me.clip_speed), bool(me.clip_loop)
        if not (abs(time) < 1e30 and abs(speed) < 1e30):
            raise SimulationError(f"clip_time is {time} and clip_speed {speed}", remedy="Keep both finite.")
        try:
            clip = None if me.clip is None else find_clip(self._rig, me.clip)
        except InputError as error:
            raise SimulationError(error.problem, remedy=error.remedy) from None
        moment = self._moment(playback, tick) if playback else 0.0
        if clip != (playback.clip if playback else None):
            playback = self.switch(playback, tick, clip, speed, loop)
            return playback if time == moment else dataclasses.replace(playback, time=time)
        if playback is None or clip is None or (time, speed, loop) == (moment, playback.speed, playback.loop):
            return playback
        return dataclasses.replace(playback, speed=speed, loop=loop, since=tick, time=time)

    def _started(self, clip: int | None, speed: float, loop: bool, tick: int) -> Playback:
        backwards = clip is not None and speed < 0 and not loop
        return Playback(clip, speed, loop, tick, self._rig.clips[clip or 0].duration if backwards else 0.0)

    def _still_fading(self, playback: Playback | None, tick: int, depth: int) -> Playback | None:
        if playback is None or not depth:
            return None
        older = self._still_fading(playback.fading, tick, depth - 1) if self._share(playback, tick) < 1 else None
        return dataclasses.replace(playback, fading=older)

    def _share(self, playback: Playback, tick: int) -> float:
        return self._time.seconds(tick - playback.switched) / self._spec.clip_fade if playback.fading else 1.0

    def _moment(self, playback: Playback, tick: int) -> float:
        if playback.clip is None:
            return 0.0
        duration = self._rig.clips[playback.clip].duration
        time = playback.time + self._time.seconds(tick - playback.since) * playback.speed
        looping = playback.loop and duration and math.isfinite(time)
        return (time % duration if looping else min(max(0.0, time), duration)) + 0.0


def at_joint(scene: Scene, parent: Entity, joint: str) -> Entity:
    """The parent as a child on that joint sees it. The joint's scale is left out: armatures often have one of 0.01."""
    from simcli.assets.posing import posture_of

    rig = scene.shapes[scene.names[parent.object_id]].model.rig
    assert rig is not None
    (position,), turn, _ = quaternions.decompose(posture_of(rig, parent.pose).transforms[[rig.names.index(joint)]])
    (rotation,) = quaternions.to_matrices(turn)
    transform = maths.compose(parent.transform, maths.affine(rotation, position))
    return dataclasses.replace(parent, rotation=maths.matmul(parent.rotation, rotation), transform=transform)
