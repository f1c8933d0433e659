"""Places the camera so that everything is in view."""

import dataclasses
import itertools
from collections.abc import Container, Iterator
from typing import Any

import numpy as np

from simcli import maths
from simcli.base.arrays import F64, quietly, vec3
from simcli.base.errors import InputError
from simcli.model.geometry import Model
from simcli.model.rig import Pose
from simcli.model.scene import Scene
from simcli.model.spec.entities import CAMERA
from simcli.model.state import Entity
from simcli.sim.simulation import Simulation

_MARGIN = 1.06
_MOMENTS = 8
_HEADING, _PITCH = -155.0, -20.0


@quietly
def framed(scene: Scene, given: Container[str]) -> Scene:
    """Fits the sphere around everything, so the view holds whichever way things turn. `given` keys are kept."""
    camera = scene.spec.camera
    clouds = [cloud for cloud in _point_clouds(scene) if len(cloud)]
    if not clouds:
        return _with_camera(scene, frame=False)
    low, high = np.min([c.min(axis=0) for c in clouds], axis=0), np.max([c.max(axis=0) for c in clouds], axis=0)
    centre = np.array(camera.look_at) if camera.look_at else (low + high) / 2 + 0.0
    radius = _MARGIN * max(float(maths.length(cloud - centre).max()) for cloud in clouds) or 1.0
    if not radius < 1e100:
        raise InputError("the scene is too large to frame", file=scene.path, remedy="Scale it down, or add a [camera].")
    distance = radius * float(maths.length((1.0, _narrowest_focal(scene))))
    is_aimed = "heading" in given or "pitch" in given
    gaze = maths.orientation(*((camera.heading, camera.pitch) if is_aimed else (_HEADING, _PITCH)))[:, 2]
    fitted: dict[str, Any] = {"half_height": radius, "position": vec3(centre - gaze * distance)}
    if "position" in given:
        distance = max(distance, float(maths.length(centre - camera.position)))
    if not ("position" in given and is_aimed):
        fitted["look_at"] = vec3(centre)
    fitted["near"] = min(distance, camera.far if "far" in given else distance) / 100
    fitted["far"] = max(distance, camera.near if "near" in given else distance) * 100
    fitted = {key: value for key, value in fitted.items() if key not in given}
    return dataclasses.replace(_with_camera(scene, **fitted), fitted=tuple(fitted))


def _narrowest_focal(scene: Scene) -> float:
    """1 / tan of the angle from the gaze to the picture's nearest edge."""
    camera, size = scene.spec.camera, scene.spec.render.size
    if not camera.is_calibrated:
        sine, cosine = maths.sin_cos_degrees(camera.fov / 2)
        return float(cosine / sine)
    fx, fy, cx, cy = camera.pinhole(size)
    across, down = (min(at + 0.5, side - 0.5 - at) for at, side in zip((cx, cy), size, strict=True))
    if min(across, down) <= 0:
        problem = "a camera whose cx or cy is outside the picture cannot frame the scene"
        raise InputError(problem, file=scene.path, remedy="Give the camera a position, and frame = false.")
    return max(fx / across, fy / down)


def _with_camera(scene: Scene, **changes: Any) -> Scene:
    camera = dataclasses.replace(scene.spec.camera, **changes)
    return dataclasses.replace(scene, spec=dataclasses.replace(scene.spec, camera=camera))


def _point_clouds(scene: Scene) -> Iterator[F64]:
    controllers = {slot: plugin for slot, plugin in scene.controllers.items() if slot[0] != CAMERA}
    state = Simulation(dataclasses.replace(scene, controllers=controllers, engine=None), ticks=0).start()
    yield state.bodies.position
    for body_set in scene.body_sets:
        yield from (body_set.position + body_set.radius[:, None] * side for side in (-1.0, 1.0))
    for entity in state.entities.values():
        if (shape := scene.shapes.get(scene.names[entity.object_id])) is None:
            continue
        box = np.array(list(itertools.product(*shape.bounds.T)))
        for part in (part for model in _poses(scene, entity, shape.model) for part in model.parts):
            exact = part.instances is None and part.material.disc_rim is None
            yield maths.transform_points(entity.transform, part.mesh.positions if exact else box)


def _poses(scene: Scene, entity: Entity, model: Model) -> Iterator[Model]:
    """The model at rest, and all through the clips that it starts with or that the script gives it."""
    yield model
    clips = {int(event.numbers[0]) for event in scene.events if (event.verb, event.subject) == ("clip", entity.name)}
    for index, clip in enumerate(model.rig.clips if model.rig else ()):
        if index in clips or index == entity.pose.clip:
            from simcli.assets.posing import posed

            yield from (posed(model, Pose(index, clip.duration * step / _MOMENTS)) for step in range(_MOMENTS + 1))
