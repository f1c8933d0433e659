"""Gives a user's compiled program its uniforms."""

import functools
import re
from collections.abc import Mapping
from typing import Any

from simcli.base.errors import InputError
from simcli.model.drawlist import DrawList
from simcli.model.geometry import Shader, Texture
from simcli.render.gl.programs import GlProgram
from simcli.render.gl.resources import Resources
from simcli.render.gl.user_source import word
from simcli.render.shaders import inputs
from simcli.render.shaders.inputs import Declared, Picture


def checked_uniforms(
    program: GlProgram, shader: Shader, standard: Mapping[str, Any], draw_list: DrawList, resources: Resources
) -> dict[str, Any]:
    declared = []
    for name, uniform in program.uniforms.items():
        is_array, has_default = (
            any(source.declares(name, following) for source in program.sources) for following in (r"\s*\[", "[^;,]*=")
        )
        size, optional = uniform.dimension * uniform.array_length, has_default or name.startswith(("simcli_", "gl_"))
        error = functools.partial(_error, program, name)
        declared.append(Declared(name, program.scalars[name], size, is_array, optional, error))

    def on_device(value: Any) -> Any:
        if isinstance(value, Picture):
            return value.texels
        return resources.sampler(value) if isinstance(value, Texture) else value

    return {
        name: on_device(value) for name, value in inputs.uniform_values(declared, shader, standard, draw_list).items()
    }


def check_attributes(program: GlProgram) -> None:
    def declared(name: str, attribute: Any) -> Declared:
        scalar, error = "float" if attribute.shape == "f" else "int", functools.partial(_error, program, name)
        return Declared(name, scalar, attribute.dimension, attribute.array_length != 1, False, error)

    inputs.check_attributes(declared(name, program.handle[name]) for name in program.attributes)


def _error(program: GlProgram, name: str, problem: str, remedy: str) -> InputError:
    variable = re.split(r"\W", name)[0]
    source = next((source for source in program.sources if source.mentions(variable)), program.sources[0])
    return source.error(problem, word(variable), remedy)
