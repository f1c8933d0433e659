"""Places the camera so that everything is in view."""

import dataclasses
import itertools
from collections.abc import Iterator

import numpy as np

from simcli import maths
from simcli.base.arrays import F64, quietly
from simcli.base.errors import InputError
from simcli.model.scene import Scene
from simcli.model.spec.entities import CAMERA, CameraSpec
from simcli.sim.placing import vec3
from simcli.sim.simulation import Simulation

_MARGIN = 1.06


@quietly
def framed(scene: Scene) -> Scene:
    """Fits the sphere around everything, so the view holds whichever way things turn."""
    camera, default = scene.spec.camera, CameraSpec()
    clouds = [cloud for cloud in _point_clouds(scene) if len(cloud)]
    if not clouds:
        return _with_camera(scene, dataclasses.replace(camera, frame=False))
    low, high = np.min([c.min(axis=0) for c in clouds], axis=0), np.max([c.max(axis=0) for c in clouds], axis=0)
    centre = (low + high) / 2 + 0.0
    radius = _MARGIN * max(float(maths.length(cloud - centre).max()) for cloud in clouds) or 1.0
    if not radius < 1e100:
        raise InputError("the scene is too large to frame", file=scene.path, remedy="Scale it down, or add a [camera].")
    width, height = scene.spec.render.size
    narrowing = min(1.0, width / height)
    sine, cosine = maths.sin_cos_degrees(camera.fov / 2)
    distance = radius * float(maths.length((1.0, cosine / (sine * narrowing))))
    gaze = maths.orientation(camera.heading, camera.pitch)[:, 2]
    fitted = {"near": distance / 100, "far": distance * 100, "half_height": radius / narrowing}
    fitted |= {"position": vec3(centre - gaze * distance), "look_at": vec3(centre)}  # type: ignore[dict-item]
    unset = {key: value for key, value in fitted.items() if getattr(camera, key) == getattr(default, key)}
    return _with_camera(scene, dataclasses.replace(camera, frame=False, **unset))  # type: ignore[arg-type]


def _with_camera(scene: Scene, camera: CameraSpec) -> Scene:
    return dataclasses.replace(scene, spec=dataclasses.replace(scene.spec, camera=camera))


def _point_clouds(scene: Scene) -> Iterator[F64]:
    controllers = {slot: plugin for slot, plugin in scene.controllers.items() if slot[0] != CAMERA}
    state = Simulation(dataclasses.replace(scene, controllers=controllers), ticks=0).start()
    yield state.bodies.position
    for entity in state.entities.values():
        if (shape := scene.shapes.get(scene.names[entity.object_id])) is None:
            continue
        box = np.array(list(itertools.product(*shape.bounds.T)))
        for part in shape.model.parts:
            exact = part.instances is None and part.material.disc_rim is None
            yield maths.transform_points(entity.transform, part.mesh.positions if exact else box)
