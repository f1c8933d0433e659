"""Answers the judge's questions about a scene: what shows through an object, and which entities an event reaches."""

import functools
from collections.abc import Callable, Collection, Container
from dataclasses import replace
from typing import Any

import numpy as np

from simcli.base.arrays import I32
from simcli.model.scene import Scene
from simcli.model.state import Snapshot
from simcli.pipeline.rendering import Renderer
from simcli.sim.simulation import Simulation


class SceneInspector:
    def __init__(self, scene: Scene, backend: str) -> None:
        self._scene, self._backend = scene, backend
        self._snapshot = functools.lru_cache(1)(lambda frame: next(iter(Simulation(scene).snapshots([frame]))))

    @property
    def fitted(self) -> Collection[str]:
        return self._scene.fitted

    def covers(self, name: str, frame: int) -> Collection[str] | None:
        scene = self._scene
        if scene.engine or name not in scene.names:
            return None
        shown = with_objects(scene, {name}, lambda table: replace(table, visible=True))
        ids = _ids_over(shown, name, self._snapshot(frame), self._backend)
        return {scene.names[id] for id in np.unique(ids) if id}

    def may_reach(self, event: str, entities: Collection[str]) -> bool:
        scene, (verb, _, rest) = self._scene, event.partition(" ")
        plugins = [plugin for (name, _), plugin in scene.controllers.items() if name in entities]
        if scene.engine or scene.forces or any(plugin.source is not None for plugin in plugins):
            return True
        if verb in ("press", "release"):
            spec = scene.spec
            keys = {spec.input.pause_key, "Backquote", *(mode.key for mode in spec.camera.mode)}
            keys |= {key for item in spec.object for key in (item.select_key, item.spawn.key if item.spawn else None)}
            return rest in keys or any(rest in bound for plugin in plugins for bound in plugin.bindings.values())
        return verb != "value" and (bool(plugins) or verb not in ("mouse", "cursor", "wheel", "doubleclick"))


def pixels_showing_through(scene: Scene, name: str, snapshot: Snapshot, backend: str) -> int:
    """A pixel's id is that of the last surface drawn, even a clear one. Trails, flares and shadows do not count."""
    objects = tuple(replace(item, trail=None, flare=None, lights=0.0) for item in scene.spec.object)
    bodies = tuple(replace(table, trail=None) for table in scene.spec.bodies)
    lights = tuple(replace(light, shadows=False) for light in scene.spec.light)
    bare = replace(scene, passes=(), spec=replace(scene.spec, object=objects, bodies=bodies, light=lights))
    return int(np.count_nonzero(_ids_over(bare, name, snapshot, backend)))


def with_objects(scene: Scene, names: Container[str], change: Callable[[Any], Any]) -> Scene:
    """Changes the tables of these objects and sets of bodies."""
    spec = scene.spec
    objects = tuple(change(item) if item.name in names else item for item in spec.object)
    sets = zip(spec.bodies, scene.body_sets, strict=True)
    bodies = tuple(change(table) if each.name in names else table for table, each in sets)
    return replace(scene, spec=replace(spec, object=objects, bodies=bodies))


def hidden(table: Any) -> Any:
    return replace(table, visible=False)


def _ids_over(scene: Scene, name: str, snapshot: Snapshot, backend: str) -> I32:
    """The ids of the pixels that change if the object is hidden."""
    frames = []
    for each in (scene, with_objects(scene, {name}, hidden)):
        with Renderer(each, backend) as renderer:
            frames.append(renderer.draw(snapshot, ids=True))
    shown, without = frames
    assert shown.ids is not None
    return np.asarray(shown.ids[(shown.color != without.color).any(axis=2)])
