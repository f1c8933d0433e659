"""The part of a scene and of a snapshot that a picture depends on.

A frame is a pure function of the two, and they hold nothing of users' code. So they are all that a remote worker
needs, and a frame on disk is current exactly when they are unchanged.
"""

from dataclasses import replace

from simcli.model.scene import Scene
from simcli.model.spec.document import SceneSpec
from simcli.model.state import Snapshot


def bare_scene(scene: Scene) -> Scene:
    spec = scene.spec
    looks = SceneSpec(
        time=replace(spec.time, frames=1),
        render=spec.render,
        light=spec.light,
        sky=spec.sky,
        camera=replace(spec.camera, controller=None, mode=()),
        object=tuple(replace(item, controller=None) for item in spec.object),
        bodies=spec.bodies,
        pass_=spec.pass_,
    )
    return replace(scene, name="", path=None, spec=looks, events=(), controllers={}, forces={}, engine=None)


def bare_snapshot(snapshot: Snapshot) -> Snapshot:
    return replace(snapshot, state=replace(snapshot.state, memory=None, plugin_states={}, happenings=()))
