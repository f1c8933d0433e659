"""What the parts of the checker share: the names in scope, and the function being checked."""

import re

from simcli.base.errors import InputError, suggest
from simcli.glsl import limits, tree
from simcli.glsl.dialect import Dialect
from simcli.glsl.library.operators import scalar
from simcli.glsl.source import ShaderSource
from simcli.glsl.types import BASIC, FLOAT, INT, UNSIZED, VOID, Type

Symbol = tree.Variable | Type | list[tree.Function]

_STAGE_VARIABLES = {
    "vertex": "in int gl_VertexID, in int gl_InstanceID, out vec4 gl_Position, out float gl_PointSize",
    "fragment": "in vec4 gl_FragCoord, in bool gl_FrontFacing, in vec2 gl_PointCoord, in int gl_PrimitiveID, "
    "out vec4 gl_FragColor, out float gl_FragDepth",
}
UNSUPPORTED_INPUTS = ("gl_ClipDistance", "gl_PointCoord", "gl_PrimitiveID")
# The least that GLSL 3.30 or ES 3.00 allows, whichever is more.
_MAXIMA = {
    "ClipDistances": 8, "ClipPlanes": 8, "Lights": 8, "TextureCoords": 8, "TextureUnits": 2,
    "CombinedTextureImageUnits": 48, "DrawBuffers": 8, "FragmentInputComponents": 128,
    "FragmentInputVectors": 15, "FragmentUniformComponents": 1024, "FragmentUniformVectors": 256,
    "GeometryInputComponents": 64, "GeometryOutputComponents": 128, "GeometryOutputVertices": 256,
    "GeometryTextureImageUnits": 16, "GeometryTotalOutputComponents": 1024, "GeometryUniformComponents": 1024,
    "GeometryVaryingComponents": 64, "ProgramTexelOffset": 7, "TextureImageUnits": 16, "VaryingComponents": 60,
    "VaryingFloats": 60, "VaryingVectors": 15, "VertexAttribs": 16, "VertexOutputComponents": 64,
    "VertexOutputVectors": 16, "VertexTextureImageUnits": 16, "VertexUniformComponents": 1024,
    "VertexUniformVectors": 256,
}  # fmt: skip
_SEE_INPUTS = "Declare each input and uniform that you use, with the type that docs/reference/shaders.md gives."


class Scopes:
    def __init__(self, source: ShaderSource, dialect: Dialect, stage: str) -> None:
        self.source, self.dialect, self.stage = source, dialect, stage
        self.built_in = {variable.name: variable for variable in _built_in_variables(stage)}
        self.stack: list[dict[str, Symbol]] = [{**BASIC, **self.built_in}, {}]
        self.start = self.function = tree.Function("", 1, VOID, [], (), [])
        self.blocks: set[str] = set()
        """The names of interface blocks, which nothing else that is global may have."""
        self.depth = 0
        self.sampler_subscripts = 0
        self._scalars = self._operations = 0

    @property
    def is_global(self) -> bool:
        return len(self.stack) == 2

    def error(self, line: int, problem: str, remedy: str = "") -> InputError:
        return self.source.error(line, problem, remedy)

    def require(self, version: int, line: int, what: str) -> None:
        if not self.dialect.has(version):
            raise self.error(line, f"{what} is not in GLSL 3.30", f"Begin with `#version {version}`.")

    def mark_unsupported(self, line: int, what: str) -> None:
        self.function.unsupported = self.function.unsupported or (line, what)

    def find(self, name: str) -> Symbol | None:
        return next((scope[name] for scope in reversed(self.stack) if name in scope), None)

    def undeclared(self, line: int, name: str, also: tuple[str, ...] = ()) -> InputError:
        if self.dialect.exceeds_330 and re.match("gl_|[iu]?(sampler|image)|[a-z]+(8|16|32|64)", name):
            return self.source.unsupported(line, f"`{name}`")
        remedy = suggest(name, [*also, *(known for scope in self.stack for known in scope)][-2000:])
        return self.error(line, f"`{name[:60]}` is undeclared", remedy if remedy.startswith("Did") else _SEE_INPUTS)

    def declare(self, name: str, symbol: Symbol, line: int, scope: dict[str, Symbol] | None = None) -> None:
        scope = self.stack[-1] if scope is None else scope
        if name.startswith("gl_"):
            raise self.error(line, "names that begin with `gl_` are reserved", "Choose another.")
        if name in scope or (name in self.blocks and scope is self.stack[1]):
            raise self.error(line, f"`{name}` is already declared here", "Choose another name.")
        scope[name] = symbol
        if isinstance(symbol, tree.Variable):
            self.count_scalars(symbol.type.size, line)

    def count_scalars(self, scalars: int, line: int) -> None:
        self._scalars += scalars
        self.source.check(limits.SCALARS, self._scalars, line)

    def count_operations(self, operations: int, line: int, folded: bool = False) -> None:
        self._operations += operations
        self.source.check(limits.OPERATIONS, self._operations, line)
        if not folded:
            self.function.work.operations += operations

    def descend(self, line: int) -> None:
        self.depth += 1
        self.function.depth = max(self.function.depth, self.depth)
        self.source.check(limits.NESTING, self.depth, line)


def _built_in_variables(stage: str) -> list[tree.Variable]:
    declared = (words.split() for words in _STAGE_VARIABLES[stage].split(", "))
    variables = [tree.Variable(name, BASIC[type], 0, storage) for storage, type, name in declared]
    variables.append(tree.Variable("gl_ClipDistance", FLOAT.array(UNSIZED), 0, "out" if stage == "vertex" else "in"))
    if stage == "fragment":
        variables.append(tree.Variable("gl_FragData", BASIC["vec4"].array(_MAXIMA["DrawBuffers"]), 0, "out"))
    depth_range = Type("gl_DepthRangeParameters", "struct", fields=(("near", FLOAT), ("far", FLOAT), ("diff", FLOAT)))
    constants = [(f"gl_Max{name}", INT, [value]) for name, value in _MAXIMA.items()]
    constants += [("gl_MinProgramTexelOffset", INT, [-8]), ("gl_DepthRange", depth_range, [0, 1, 1])]
    for name, type, numbers in constants:
        value = tree.Constant(type, 0, tuple(map(scalar, numbers, type.scalars)))
        variables.append(tree.Variable(name, type, 0, "const", value))
    return variables
