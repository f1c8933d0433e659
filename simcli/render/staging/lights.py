"""A frame's lights: the scene's, and those in model files."""

import math
from collections.abc import Iterable

import numpy as np

from simcli import maths
from simcli.base.arrays import F64, vec3
from simcli.model.drawlist import Cone, Light
from simcli.model.geometry import ModelLight
from simcli.model.spec.looks import LightSpec
from simcli.model.state import State

_SOFT_EDGE = 0.8


def scene_light(spec: LightSpec, state: State) -> Light | None:
    parent = state.entities.get(spec.parent) if spec.parent else None
    if spec.parent and parent is None:
        return None
    color = spec.color.light(spec.intensity)
    direction = maths.normalize(maths.transform_vectors(parent.rotation, spec.direction) if parent else spec.direction)
    if spec.position is None:
        return Light(color, towards=vec3(-direction), shadows=spec.shadows)
    position = maths.transform_points(parent.transform, spec.position) if parent else spec.position
    angles = (spec.cone * _SOFT_EDGE, spec.cone) if isinstance(spec.cone, int | float) else spec.cone
    cone = _cone(direction, angles) if angles else None
    return Light(color, position=vec3(position), range=spec.range or math.inf, cone=cone, shadows=spec.shadows)


def model_light(light: ModelLight, transform: F64, scale: float) -> Light:
    """An intensity of 1 lights a white surface fully, which takes π lux."""
    placed = maths.compose(transform, light.transform)
    color, backward = vec3(np.multiply(light.color, light.intensity * scale / math.pi)), maths.normalize(placed[:, 2])
    if light.kind == "directional":
        return Light(color, towards=vec3(backward))
    cone = _cone(-backward, light.cone) if light.kind == "spot" else None
    return Light(color, position=vec3(placed[:, 3]), range=light.range or math.inf, cone=cone, inverse_square=True)


def _cone(axis: F64, angles: Iterable[float]) -> Cone:
    inner, outer = (float(maths.sin_cos_degrees(angle)[1]) for angle in angles)
    return Cone(vec3(axis), inner, outer)
