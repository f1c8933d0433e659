"""One stage of a user's shader: its code, specialised by its samplers, and the values bound to it."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from simcli import glsl
from simcli.base.errors import InputError
from simcli.compiler import Lanes, Memory, Record, Stopped, reference
from simcli.model.drawlist import DrawList
from simcli.model.geometry import Shader, Texture
from simcli.render.shaders.inputs import Declared, uniform_values
from simcli.render.software.flat import Flat
from simcli.render.software.rules.lanes import Group
from simcli.render.software.shaded.pictures import Format, RenderTarget
from simcli.render.software.shaded.samplers import Filtering, sampler_of
from simcli.render.software.texels import texels_of

MESH_ARRAYS = {
    "positions": np.float64,
    "normals": np.float32,
    "tangents": np.float32,
    "uvs": np.float32,
    "uvs12": np.float32,
    "uvs34": np.float32,
    "colors": np.float32,
    "transforms": np.float64,
    "tints": np.float32,
    "to_world": np.float64,  # The model matrix, the normal matrix, and −1 if they mirror.
    "outputs": np.uint32,  # Of a vertex shader: a row for each number, with a column for each vertex of each instance.
    "corners": np.int32,  # Three of those columns for each triangle that is rasterised.
}
_SAMPLER = np.dtype(
    [("width", np.int32), ("height", np.int32), ("last_level", np.int32), ("texels", reference(np.uint32))], align=True
)
_LINE_BITS = 24
_ABSENT: Flat = np.empty(0)


class Earlier(NamedTuple):
    """Stands for a picture that is not yet drawn."""

    number: int
    form: Format


class ShaderStage(NamedTuple):
    """A routine's key, or a part of one."""

    code: glsl.CheckedShader
    samplers: tuple[tuple[str, Filtering | Format], ...]

    def bound_at(self, address: Lanes) -> Record:
        """While a routine is traced: what `Bindings` holds."""
        return Record(address, _row_type(len(self.samplers)), False)

    def run(self, inputs: Mapping[str, Group], uniforms: Memory, bound: Record, row: int = 2) -> glsl.Result:
        samplers = {name: self.sampler(name, bound) for name, _ in self.samplers}
        return self.code.run(inputs, uniforms, samplers, row, self._stop_code)

    def overrun(self, stopped: Stopped) -> InputError | None:
        """If it was this program that stopped the kernel."""
        line = stopped.code - self._stop_code
        return self.code.overrun(line) if 0 <= line < 1 << _LINE_BITS else None

    @property
    def _stop_code(self) -> int:
        return int(self.code.key[:9], 16) << _LINE_BITS

    def sampler(self, name: str, bound: Record) -> glsl.Sampler:
        index = list(dict(self.samplers)).index(name)
        return sampler_of(self.samplers[index][1], getattr(bound, f"sampler{index}"))


class BoundStage(NamedTuple):
    """A program with a frame's uniforms."""

    program: ShaderStage
    uniforms: Flat
    sources: tuple[Texture | Earlier, ...]
    """For each sampler."""

    @classmethod
    def of(
        cls,
        code: glsl.CheckedShader,
        shader: Shader,
        standard: Mapping[str, Any],
        draw_list: DrawList,
        **more_samplers: Earlier,
    ) -> "BoundStage":
        values = uniform_values(declared(code, code.uniforms.values()), shader, standard, draw_list)
        sources = {
            name: value if isinstance(value, Texture) else value.texels
            for name, value in values.items()
            if code.uniforms[name].type.is_opaque
        } | more_samplers
        kinds = (
            (name, Filtering.of(each) if isinstance(each, Texture) else each.form) for name, each in sources.items()
        )
        return cls(ShaderStage(code, tuple(kinds)), code.pack(values), tuple(sources.values()))


class Bindings:
    """A call's textures and a mesh's arrays, which a routine reaches by one address. It keeps them alive."""

    def __init__(self, call: BoundStage, pictures: Mapping[int, RenderTarget], arrays: Mapping[str, Flat]) -> None:
        self._held = [arrays.get(name, _ABSENT) for name in MESH_ARRAYS]
        fields: list[Any] = list(map(_span, self._held))
        for source in call.sources:
            if isinstance(source, Texture):
                texels, size = texels_of(source), source.image.pixels.shape[1::-1]
            else:
                picture = pictures[source.number]
                texels, size = picture.texels, picture.size
            self._held.append(texels)
            fields.append((*size, max(size).bit_length() - 1, _span(texels)))
        self._row = np.array([tuple(fields)], _row_type(len(call.sources)))
        self.address: int = self._row.ctypes.data


def declared(code: glsl.CheckedShader, ports: Iterable[glsl.Port]) -> list[Declared]:
    """Those of the ports that the shader reads, without GLSL's own."""
    return [
        Declared(
            port.name,
            port.type.name if port.type.is_opaque else port.type.scalar,
            port.type.size,
            bool(port.type.length),
            port.default is not None,
            functools.partial(code.source.error, port.line),
        )
        for port in ports
        if port.used and not port.name.startswith("gl_")
    ]


def color_output(code: glsl.CheckedShader) -> str:
    if port := code.outputs.get("gl_FragDepth"):
        remedy = "Move the surface in a vertex shader instead."
        raise code.source.error(_line_of(code, port.name), "a shader cannot set the depth", remedy)
    names = [name for name, port in code.outputs.items() if str(port.type) == "vec4"]
    if len(names) != 1:
        problem = f"a fragment shader needs one vec4 output, and this has {len(names)}"
        remedy = "Declare `out vec4 color;` and set it in main."
        if code.outputs:
            raise code.source.error(next(iter(code.outputs.values())).line, problem, remedy)
        raise InputError(problem, file=code.source.file, remedy=remedy)
    return names[0]


def _line_of(code: glsl.CheckedShader, word: str) -> int:
    return code.source.text.partition(word)[0].count("\n") + 1


@functools.cache
def _row_type(samplers: int) -> np.dtype[np.void]:
    arrays = [(name, reference(element)) for name, element in MESH_ARRAYS.items()]
    return np.dtype([*arrays, *((f"sampler{index}", _SAMPLER) for index in range(samplers))], align=True)


def _span(array: Flat) -> tuple[int, int, int]:
    return array.ctypes.data, array.size, 0
