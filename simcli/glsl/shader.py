"""A shader that has been checked: what it reads and writes, and how to run it inside a routine."""

import functools
import hashlib
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simcli.base.errors import InputError, suggest
from simcli.compiler import Lanes, checked, lift
from simcli.glsl import limits, tree
from simcli.glsl.checking.checker import Checker
from simcli.glsl.library.operators import DTYPES, zero
from simcli.glsl.library.textures import Quads, Sampler
from simcli.glsl.lowering import Lowering
from simcli.glsl.parsing.parser import parse
from simcli.glsl.parsing.preprocessor import preprocess
from simcli.glsl.source import ShaderSource
from simcli.glsl.storage import Reference, Uniform
from simcli.glsl.tree import Scalars
from simcli.glsl.types import Type

Stage = Literal["vertex", "fragment"]


class Port(NamedTuple):
    """A uniform, input or output, under the name that OpenGL gives it. A struct is a port for each of its fields."""

    name: str
    type: Type
    line: int
    used: bool
    """Whether any code that can run names its variable."""
    default: tuple[float, ...] | None
    flat: bool
    noperspective: bool
    location: int | None
    variable: tree.Variable
    offset: int
    """In the variable's scalars."""


class Result(NamedTuple):
    outputs: dict[str, Scalars]
    discarded: Lanes


class CheckedShader:
    """Its `repr` stands for all of its code, so it can be a routine's key, or a part of one."""

    def __init__(self, source: ShaderSource, stage: Stage, program: tree.Program) -> None:
        self.source, self.stage, self._program = source, stage, program
        self.key = hashlib.sha256(f"{stage} {source.text}".encode(errors="replace")).hexdigest()
        self.discards = any(function.discards for function in program.functions)
        self.uses_derivatives = any(function.uses_derivatives for function in program.functions)
        used = {variable for function in program.functions for variable in function.variables}
        self.uniforms: dict[str, Port] = {}
        self.inputs: dict[str, Port] = {}
        self.outputs: dict[str, Port] = {}
        groups = {"uniform": self.uniforms, "in": self.inputs, "out": self.outputs}
        self._starts: dict[tree.Variable, int] = {}
        self.words = 1
        """The length of what `pack` gives, which is never empty."""
        for variable in program.globals:
            if variable.storage in groups and (variable in used or not variable.name.startswith("gl_")):
                groups[variable.storage] |= {port.name: port for port in _ports_of(variable, variable in used)}
            if variable.storage == "uniform" and variable in used:
                self._starts[variable] = self.words - 1
                self.words += variable.type.size
        if data := self.outputs.pop("gl_FragData", None):
            self.outputs["gl_FragColor"] = data._replace(name="gl_FragColor", type=data.type.item)

    def __repr__(self) -> str:
        return f"CheckedShader({self.key})"

    def pack(self, values: Mapping[str, ArrayLike]) -> NDArray[np.uint32]:
        """The uniforms as `run` reads them. One that is left out has its initial value, or 0."""
        words = np.zeros(self.words, np.uint32)
        for name, port in self.uniforms.items():
            value = values.get(name, port.default)
            if port.used and value is not None and not port.type.is_opaque:
                with np.errstate(over="ignore"):
                    numbers = np.ravel(value)[: port.type.size].astype(DTYPES[port.type.scalar])
                start = self._starts[port.variable] + port.offset
                words[start : start + numbers.size] = numbers if numbers.dtype == bool else numbers.view(np.uint32)
        return words

    def run(
        self, inputs: Mapping[str, Scalars], uniforms: Any, samplers: Mapping[str, Sampler], row: int = 2, code: int = 0
    ) -> Result:
        """Traces the shader for the active lanes, among which must be all of a quad if it `uses_derivatives`.

        Lanes lie in two rows of `row`. `uniforms[i]` is word i of `pack`. A loop that runs away stops the kernel with
        `code` plus its line, for `overrun`. Raises `InputError` if the shader proves too large.
        """
        with checked():
            lowering = Lowering(self._program, self.source, Quads(row if self.stage == "fragment" else 0), code)
            for variable, start in self._starts.items():
                lowering.globals[variable] = Uniform(list(variable.type.scalars), uniforms, start)
            for name, port in self.uniforms.items():
                if port.used and port.type.is_opaque:
                    # A sampler of another kind is never read, since that has been refused.
                    lowering.globals[port.variable].cells[port.offset] = samplers.get(name)  # type: ignore[index]
            given: dict[tree.Variable, Scalars] = {}
            for name, port in self.inputs.items():
                if port.used:
                    values = zip(inputs.get(name) or zero(port.type), port.type.scalars, strict=True)
                    lifted = tuple(lift(x, DTYPES[kind]) for x, kind in values)
                    given[port.variable] = given.get(port.variable, ()) + lifted
            for variable in dict.fromkeys(port.variable for port in self.outputs.values()):
                given[variable] = ()
            for variable, scalars in given.items():
                lowering.globals[variable] = lowering.storage(variable, scalars)
            lowering.run()
            outputs = {
                name: Reference(
                    lowering.globals[port.variable], range(port.offset, port.offset + port.type.size)
                ).read()
                for name, port in self.outputs.items()
            }
            return Result(outputs, lowering.discarded.get() if self.discards else lift(False))

    def overrun(self, line: int) -> InputError:
        limit = limits.ITERATIONS
        return self.source.error(
            line, f"stopped in this loop, past the limit of {limit.most:,} {limit.what}", limit.remedy
        )


@functools.lru_cache(maxsize=64)
def compile_shader(source: ShaderSource, stage: Stage) -> CheckedShader:
    tokens, dialect = preprocess(source)
    checker = Checker(source, dialect, stage)
    checker.check(parse(tokens, source, dialect))
    return CheckedShader(source, stage, checker.link())


def link(vertex: CheckedShader, fragment: CheckedShader) -> dict[str, str]:
    """For each input that the fragment shader uses, the vertex shader's output. They pair by location, or by name."""
    located = {port.location: port for port in vertex.outputs.values() if port.location is not None}
    pairs = {}
    for name, port in fragment.inputs.items():
        if not port.used or name.startswith("gl_"):
            continue
        output = (port.location is not None and located.get(port.location)) or vertex.outputs.get(name)
        if output is None:
            known = [each for each in vertex.outputs if not each.startswith("gl_")]
            raise fragment.source.error(port.line, f"the vertex shader has no output {name!r}", suggest(name, known))
        if output.type != port.type:
            problem = f"{name!r} is {port.type} here, and {output.type} in the vertex shader"
            raise fragment.source.error(port.line, problem, "Give both the same type.")
        pairs[name] = output.name
    return pairs


def _ports_of(variable: tree.Variable, used: bool) -> Iterator[Port]:
    interpolations = {member.name: member.interpolation for member in variable.members}
    for name, type, offset in _leaves(variable.block or variable.name, variable.type, 0):
        default = None
        if variable.constant:
            default = tuple(part.constant.item() for part in variable.constant.scalars[offset : offset + type.size])
        interpolation = variable.interpolation
        if variable.block:
            interpolation = interpolations[name.split(".")[1].partition("[")[0]]
        flat, noperspective = interpolation == "flat", interpolation == "noperspective"
        location = variable.location if offset == 0 else None
        yield Port(name, type, variable.line, used, default, flat, noperspective, location, variable, offset)


def _leaves(name: str, type: Type, offset: int) -> Iterator[tuple[str, Type, int]]:
    if type.fields:
        for field, member, start in type.members():
            yield from _leaves(f"{name}.{field}", member, offset + start)
    elif type.element and (type.element.fields or type.element.length or type.is_opaque):
        for index in range(type.length):
            yield from _leaves(f"{name}[{index}]", type.element, offset + index * type.element.size)
    else:
        yield name, type, offset
