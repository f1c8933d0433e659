"""The uniforms and attributes that users' shaders are given, as `docs/shaders.md` lists them."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from simcli.base.arrays import F64
from simcli.base.errors import InputError, suggest
from simcli.model.drawlist import Batch, DrawList
from simcli.model.geometry import Shader
from simcli.render.gl.lens import Lens
from simcli.render.gl.placement import Placement
from simcli.render.gl.programs import Program
from simcli.render.gl.resources import Resources
from simcli.render.gl.user_source import word

_ATTRIBUTES = {"a_position": 3, "a_normal": 3, "a_uv": 2, "a_color": 4, "a_instance": 16, "a_instance_color": 4}


def frame_uniforms(draw_list: DrawList, lens: Lens, resolution: tuple[int, int]) -> dict[str, Any]:
    view = draw_list.view
    sun = next((light for light in draw_list.lights if light.towards is not None), None)
    return {
        "u_time": draw_list.time,
        "u_frame": draw_list.frame,
        "u_resolution": resolution,
        "u_view": square(view.rotation, -(view.rotation @ view.position)),
        "u_projection": lens.projection,
        "u_camera_position": view.position,
        "u_near": view.near,
        "u_far": view.far,
        "u_ambient": draw_list.ambient,
        "u_light_towards": sun.towards if sun else (0.0, 1.0, 0.0),
        "u_light_color": sun.color if sun else (0.0, 0.0, 0.0),
    }


def batch_uniforms(batch: Batch, placement: Placement, draw_list: DrawList, resources: Resources) -> dict[str, Any]:
    to_world = draw_list.view.rotation.T
    return {
        "u_model": square(to_world @ placement.linear, to_world @ placement.offset + draw_list.view.position),
        "u_normal_matrix": to_world @ placement.normals,
        "u_color": batch.material.color,
        "u_texture": resources.sampler(batch.material.texture),
    }


def square(linear: F64, offset: F64) -> F64:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = linear, offset
    return matrix


def checked_uniforms(
    program: Program, shader: Shader, standard: Mapping[str, Any], resources: Resources
) -> dict[str, Any]:
    """The standard uniforms and the shader's own. Whatever the program reads must be among them, and must fit."""
    textures = {name: resources.sampler(texture) for name, texture in shader.textures}
    values = {**standard, **dict(shader.uniforms), **textures}
    for name, uniform in program.uniforms.items():
        if name in values:
            values[name] = _fitted(program, name, uniform, values[name])
        elif not name.startswith(("simcli_", "gl_")) and not _has_default(program, name):
            remedy = f"Give it in `uniforms` or `textures`. {suggest(name, values)}"
            raise _error(program, name, f"nothing sets the uniform {name!r}", remedy)
    return values


def check_attributes(program: Program) -> None:
    for name in program.attributes:
        if name not in _ATTRIBUTES:
            raise _error(program, name, f"there is no vertex input {name!r}", suggest(name, _ATTRIBUTES))
        attribute, size = program.handle[name], _ATTRIBUTES[name]
        if attribute.shape != "f" or attribute.array_length != 1 or attribute.dimension not in (size, max(size, 4)):
            raise _error(program, name, f"{name!r} has the wrong type", f"Declare it as {_type_name(size)}.")


def _fitted(program: Program, name: str, uniform: Any, value: Any) -> Any:
    if hasattr(value, "glo"):
        if program.scalars[name] != "sampler2D" or uniform.array_length != 1:
            raise _error(program, name, f"{name!r} is given a texture", "Declare it as sampler2D.")
        return value
    if program.scalars[name].startswith("sampler"):
        raise _error(program, name, f"the sampler {name!r} is given numbers", "Give it in `textures`.")
    numbers = np.asarray(value, np.float64)
    wanted = uniform.dimension * uniform.array_length
    # A compiler drops the end of an array if nothing reads it, and an opaque colour suits a vec3.
    is_array = any(re.search(rf"\buniform\b[^;]*{word(name)}\s*\[", source.code) for source in program.sources)
    if numbers.ndim == 1 and (is_array or (wanted == 3 and numbers[3:].tolist() == [1.0])):
        numbers = numbers[:wanted]
    if numbers.size != wanted:
        problem = f"{name!r} is given {numbers.size} number{'s' * (numbers.size != 1)}, and its type holds {wanted}"
        raise _error(program, name, problem, f"Declare it as {_type_name(numbers.size)}, or change the value.")
    if program.scalars[name] in ("int", "uint", "bool"):
        limits = np.iinfo(np.uint32 if program.scalars[name] == "uint" else np.int32)
        if not ((numbers == np.rint(numbers)) & (numbers >= limits.min) & (numbers <= limits.max)).all():
            raise _error(program, name, f"{name!r} is an integer, and cannot hold {value}", "Declare it as float.")
    return numbers


def _has_default(program: Program, name: str) -> bool:
    return any(re.search(rf"\buniform\b[^;]*{word(name)}[^;,]*=", source.code) for source in program.sources)


def _type_name(size: int) -> str:
    return {1: "float", 2: "vec2", 3: "vec3", 4: "vec4", 9: "mat3", 16: "mat4"}.get(size, f"float[{size}]")


def _error(program: Program, name: str, problem: str, remedy: str) -> InputError:
    variable = re.split(r"\W", name)[0]
    source = next((source for source in program.sources if source.mentions(variable)), program.sources[0])
    return source.error(problem, word(variable), remedy)
