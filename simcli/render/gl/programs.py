"""Assembles shader variants from the files in `glsl/`, and keeps them compiled."""

import functools
from collections.abc import Mapping
from importlib import resources
from typing import Any

import numpy as np

from simcli.base.errors import SetupError
from simcli.render.gl import calls
from simcli.render.gl.context import Context
from simcli.render.gl.user_source import UserSource, explain_failure
from simcli.render.shaders.code import Code

Defines = tuple[tuple[str, int | str], ...]

_DTYPES = {"float": np.float32, "double": np.float64, "int": np.int32, "uint": np.uint32, "bool": np.int32}
_RENAME_MAIN = "#define main simcli_shade\n"


class GlProgram:
    def __init__(self, context: Context, handle: Any, sources: tuple[UserSource, ...] = ()) -> None:
        self.handle = handle
        self.sources = sources
        """The stages that a user wrote."""
        members = {name: handle[name] for name in handle}
        self.uniforms = {name: member for name, member in members.items() if isinstance(member, context.uniform_type)}
        self.attributes = [
            name for name, member in members.items() if isinstance(member, context.attribute_type) and name[:3] != "gl_"
        ]
        types = context.calls.uniform_types(handle.glo)
        self.scalars = {name: calls.SCALARS.get(types.get(name, 0), "sampler") for name in self.uniforms}

    def set(self, values: Mapping[str, Any]) -> None:
        """Sets those that the program uses. A value is numbers, a matrix as a 2D array, or a texture."""
        unit = 0
        for name, value in values.items():
            if (uniform := self.uniforms.get(name)) is None:
                continue
            if hasattr(value, "glo"):
                value.use(unit)
                uniform.value = unit
                unit += 1
            else:
                array = np.asarray(value, _DTYPES[self.scalars[name]])
                uniform.write((array.T if isinstance(value, np.ndarray) else array).tobytes())


class Programs:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._compiled: dict[tuple[object, ...], GlProgram] = {}

    def material(self, code: Code | None, placing: Defines, shading: Defines, finishing: Defines) -> GlProgram:
        """The defines are those of `surface.vert`, `surface.frag` and `finish.glsl`."""
        key = (code, placing, shading, finishing)
        if key not in self._compiled:
            vertex = _assemble(placing, "surface.vert")
            if code is None:
                textured = ("texture.glsl",) if dict(shading)["TEXTURED"] else ()
                fragment = _assemble((*shading, ("main", "simcli_shade")), *textured, "surface.frag")
                self._compiled[key] = self._built_in(vertex, fragment + _finish(finishing, "color"))
            else:
                self._compiled[key] = self._users(code, vertex, finishing)
        return self._compiled[key]

    def screen(self, fragment: str | Code, defines: Defines = ()) -> GlProgram:
        """A full-screen program: a file in `glsl/`, or a user's pass."""
        key = (fragment, defines)
        if key not in self._compiled:
            vertex = _assemble((), "screen.vert")
            if isinstance(fragment, str):
                self._compiled[key] = self._built_in(vertex, _assemble(defines, "srgb.glsl", fragment))
            else:
                self._compiled[key] = self._users(fragment, vertex, None)
        return self._compiled[key]

    def _built_in(self, vertex: str, fragment: str) -> GlProgram:
        try:
            return GlProgram(self._context, self._context.objects.program(vertex, fragment))
        except self._context.shader_error as error:
            problem = f"{self._context.driver} rejects one of simcli's own shaders:\n{str(error).strip()}"
            raise SetupError(problem, remedy="Update the driver, or use --backend software.") from None

    def _users(self, code: Code, usual_vertex: str, finishing: Defines | None) -> GlProgram:
        fragment = UserSource(code.fragment, "fragment")
        vertex = None if code.vertex is None else UserSource(code.vertex, "vertex")
        color = fragment.color_output()
        whole = fragment.between() if finishing is None else fragment.between(_RENAME_MAIN, _finish(finishing, color))
        vertex_code = usual_vertex if vertex is None else vertex.between()
        fragment.check_inputs(vertex_code)
        try:
            handle = self._context.objects.program(vertex_code, whole, fragment_outputs={color: 0})
        except self._context.shader_error as error:
            raise explain_failure(str(error), fragment, vertex) from None
        return GlProgram(self._context, handle, (fragment,) if vertex is None else (fragment, vertex))


def _finish(finishing: Defines, color: str) -> str:
    return f"\n#undef main\n{_define((*finishing, ('SIMCLI_COLOR', color)))}{_read('srgb.glsl')}{_read('finish.glsl')}"


def _assemble(defines: Defines, *files: str) -> str:
    return f"#version 330 core\n{_define(defines)}{''.join(map(_read, files))}"


def _define(defines: Defines) -> str:
    return "".join(f"#define {name} {value if isinstance(value, str) else int(value)}\n" for name, value in defines)


@functools.cache
def _read(name: str) -> str:
    return (resources.files("simcli.render.gl") / "glsl" / name).read_text(encoding="utf-8")
