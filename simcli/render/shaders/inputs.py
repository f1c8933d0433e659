"""The uniforms and vertex inputs that users' shaders are given, as `docs/reference/shaders.md` lists them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from simcli import maths
from simcli.base.arrays import F64
from simcli.base.errors import InputError, suggest
from simcli.glsl.shadertoy import CHANNELS
from simcli.model.drawlist import Batch, DrawList
from simcli.model.geometry import Image, Shader, Texture
from simcli.render.shaders.code import code_of

ATTRIBUTES = {
    "a_position": (0, 0, 0),
    "a_normal": (0, 0, 0),
    "a_tangent": (1, 0, 0, 1),
    "a_uv": (0, 0),
    "a_color": (1, 1, 1, 1),
    "a_instance": tuple(np.eye(4).flat),
    "a_instance_color": (1, 1, 1, 1),
}
"""Each with what it reads as where a batch has no such array."""

_WHITE = Texture(Image(np.full((1, 1, 4), 255, np.uint8)))
_INTEGERS = {"int": np.iinfo(np.int32), "bool": np.iinfo(np.int32), "uint": np.iinfo(np.uint32)}


@dataclass(frozen=True)
class Picture:
    """A back end's own texture, as the value of a sampler."""

    texels: Any


class Declared(NamedTuple):
    """A uniform or a vertex input that a compiled shader reads."""

    name: str
    scalar: str
    size: int
    """Scalars in all."""
    is_array: bool
    has_default: bool
    error: Callable[[str, str], InputError]
    """From a problem and a remedy to an error at its declaration."""


def frame_uniforms(draw_list: DrawList, projection: F64, resolution: tuple[int, int]) -> dict[str, Any]:
    view = draw_list.view
    sun = next((light for light in draw_list.lights if light.towards is not None), None)
    return {
        "u_time": draw_list.time,
        "u_frame": draw_list.frame,
        "u_resolution": resolution,
        "u_view": square(view.rotation, -maths.transform_vectors(view.rotation, view.position)),
        "u_projection": projection,
        "u_camera_position": view.position,
        "u_near": view.near,
        "u_far": view.far,
        "u_ambient": draw_list.ambient,
        "u_light_towards": sun.towards if sun else (0.0, 1.0, 0.0),
        "u_light_color": sun.color if sun else (0.0, 0.0, 0.0),
    }


def batch_uniforms(batch: Batch, draw_list: DrawList) -> dict[str, Any]:
    view, model = draw_list.view, batch.transform
    if batch.space != "world":
        model = maths.compose(
            maths.affine(view.rotation.T if batch.space == "view" else np.eye(3), view.position), model
        )
    linear = model[:, :3]
    origin = view.position if batch.material.shader and batch.material.shader.about_eye else 0.0
    normals = maths.normal_matrix(linear / (np.abs(linear).max() or 1.0))
    return {
        "u_model": square(linear, model[:, 3] - origin),
        "u_normal_matrix": normals / (np.abs(maths.matmul(view.rotation, normals)).max() or 1.0),
        "u_color": batch.material.color,
        "u_texture": batch.material.texture or _WHITE,
    }


def square(linear: F64, offset: F64) -> F64:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = linear, offset
    return matrix


def uniform_values(
    uniforms: Iterable[Declared], shader: Shader, standard: Mapping[str, Any], draw_list: DrawList
) -> dict[str, Any]:
    """For each, a `Texture`, a `Picture` or flat numbers, from the standard ones and the shader's own.

    Whatever the shader reads must be among those or have an initial value, and must fit.
    """
    given = dict(standard)
    if code_of(shader).is_shadertoy:
        given |= _shadertoy_uniforms(shader, standard, draw_list)
    given |= {**dict(shader.uniforms), **dict(shader.textures)}
    values = {}
    for uniform in uniforms:
        if uniform.name in given:
            values[uniform.name] = _fitted(uniform, given[uniform.name])
        elif not uniform.has_default:
            remedy = f"Give it in `uniforms` or `textures`. {suggest(uniform.name, given)}"
            raise uniform.error(f"nothing sets the uniform {uniform.name!r}", remedy)
    return values


def check_attributes(attributes: Iterable[Declared]) -> None:
    """A vector may be declared as a vec4, and is then filled up from (0, 0, 0, 1)."""
    for name, scalar, size, is_array, _, error in attributes:
        if name not in ATTRIBUTES:
            raise error(f"there is no vertex input {name!r}", suggest(name, ATTRIBUTES))
        wanted = len(ATTRIBUTES[name])
        if scalar != "float" or is_array or size not in (wanted, max(wanted, 4)):
            raise error(f"{name!r} has the wrong type", f"Declare it as {_type_name(wanted)}.")


def _shadertoy_uniforms(shader: Shader, standard: Mapping[str, Any], draw_list: DrawList) -> dict[str, Any]:
    (width, height), time = standard["u_resolution"], draw_list.time
    sizes: dict[str, tuple[int, ...]] = {name: (width, height, 1) for name in CHANNELS if name in standard}
    sizes |= {name: (*texture.image.pixels.shape[1::-1], 1) for name, texture in shader.textures}
    return {
        "simcli_height": height,
        "iResolution": (width, height, 1),
        "iTime": time,
        "iGlobalTime": time,
        "iTimeDelta": draw_list.frame_time,
        "iFrameRate": 1 / draw_list.frame_time,
        "iFrame": draw_list.frame,
        "iMouse": tuple(value * (width // draw_list.size[0]) for value in draw_list.mouse),
        "iDate": (2000, 0, 1, time),
        "iSampleRate": 44100,
        "iChannelTime": (time,) * len(CHANNELS),
        "iChannelResolution": tuple(side for name in CHANNELS for side in sizes.get(name, (0, 0, 0))),
    }


def _fitted(uniform: Declared, value: Any) -> Any:
    name, scalar, wanted, is_array, _, error = uniform
    if isinstance(value, Texture | Picture):
        if scalar != "sampler2D" or wanted != 1:
            raise error(f"{name!r} is given a texture", "Declare it as sampler2D.")
        return value
    if "sampler" in scalar:
        raise error(f"the sampler {name!r} is given numbers", "Give it in `textures`.")
    numbers = np.asarray(value, np.float64)
    # A driver drops the end of an array if nothing reads it, and an opaque colour suits a vec3.
    if numbers.ndim == 1 and (is_array or (wanted == 3 and numbers[3:].tolist() == [1.0])):
        numbers = numbers[:wanted]
    if numbers.size != wanted:
        problem = f"{name!r} is given {numbers.size} number{'s' * (numbers.size != 1)}, and its type holds {wanted}"
        raise error(problem, f"Declare it as {_type_name(numbers.size)}, or change the value.")
    if (limits := _INTEGERS.get(scalar)) and not (np.clip(np.rint(numbers), limits.min, limits.max) == numbers).all():
        raise error(f"{name!r} is an integer, and cannot hold {value}", "Declare it as float.")
    return numbers.T.reshape(-1)


def _type_name(size: int) -> str:
    return {1: "float", 2: "vec2", 3: "vec3", 4: "vec4", 9: "mat3", 16: "mat4"}.get(size, f"float[{size}]")
