"""A user's fragment shader on a triangle, in place of `rules.surfaces` and `rules.shading`.

The surface begins as the built-in one does, with the planes of the weights. Then come whether it faces the viewer, and
three entries for each number that the shader reads.
"""

import functools
import operator
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from simcli import glsl
from simcli.compiler import Memory
from simcli.render.shaders.inputs import ATTRIBUTES
from simcli.render.software.rules import shading, surfaces
from simcli.render.software.rules.lanes import Group, Lanes, Record, branch, clamp, cross, dot, gather, product
from simcli.render.software.rules.placement import divisor, identify, place_vertices, transform
from simcli.render.software.rules.surfaces import Surface
from simcli.render.software.shaded.programs import ShaderStage, color_output

USUAL_OUTPUTS = "out vec3 v_position, v_normal; out vec4 v_tangent, v_color, simcli_uvs12, simcli_uvs34; out vec2 v_uv;"

_FACING, _VARYINGS = 11, 12
_IN_PERSPECTIVE = SimpleNamespace(perspective=np.True_)


class FragmentKey(NamedTuple):
    program: ShaderStage
    own_vertices: bool
    """Whether its inputs come from a user's vertex shader."""

    @property
    def ports(self) -> list[glsl.Port]:
        return [port for port in self.program.code.inputs.values() if port.used and not port.name.startswith("gl_")]

    @property
    def needs_depth(self) -> bool:
        return "gl_FragCoord" in self.program.code.inputs or any(port.noperspective for port in self.ports)

    @property
    def surface_size(self) -> int:
        return _VARYINGS + 3 * (2 * self.needs_depth + len(_scalars(self)))


class _Corner(NamedTuple):
    placed: Group
    """As `rules.placement` has it, with w last."""
    depth: Lanes
    """`gl_FragCoord.z` times w."""
    inputs: Group


def describe(
    key: FragmentKey, screen: Record, batch: Record, bound: Record, primitive_id: Lanes, surface: Surface
) -> None:
    corners = list((_own_corners if key.own_vertices else _usual_corners)(key, screen, batch, bound, primitive_id))
    origin, weights, total, winding = surfaces.weights_of(screen, _IN_PERSPECTIVE, [each.placed for each in corners])
    entries = [*origin, *total, *weights[1], *weights[2], winding * batch.front > 0]
    ws = [corner.placed[2].astype(np.float32) for corner in corners]

    def add_varying(a: Lanes, b: Lanes, c: Lanes) -> None:
        entries.extend((a, b - a, c - a))

    if key.needs_depth:
        add_varying(*ws)
        add_varying(*(corner.depth.astype(np.float32) for corner in corners))
    for port, values in zip(_scalars(key), zip(*(corner.inputs for corner in corners), strict=True), strict=True):
        last = values[2]
        if port.type.scalar != "float":
            entries += [last >> 16, last & 0xFFFF, last & 0]  # in halves, which a float holds exactly
        elif port.flat:
            entries += [last, last, last]
        else:
            add_varying(*(product(values, tuple(ws)) if port.noperspective else values))
    for index, value in enumerate(entries):
        surface[index] = value.astype(np.float32)


def shade(
    key: FragmentKey,
    uniforms: Memory,
    bound: Record,
    surface: Surface,
    column: Lanes,
    row: Lanes,
    lanes_a_row: int,
    ceiling: Lanes,
) -> Group:
    """RGBA at a float32 column and row. The alpha of what is discarded is NaN, which passes no cutoff."""
    code, plane = key.program.code, shading.planes_at(surface, column, row)
    perspective = 1 / plane(surfaces.TOTAL)
    second, third = (plane(start) * perspective for start in (surfaces.WEIGHTS, surfaces.WEIGHTS + 3))
    if not code.uses_derivatives:
        # Snapping can put a sample outside a sliver. But a quad's spare samples must go on beyond the edge.
        second, third = clamp(second, 0, 1), clamp(third, 0, 1)
    starts = iter(range(_VARYINGS, key.surface_size, 3))

    def varying() -> Lanes:
        start = next(starts)
        return surface[start] + surface[start + 1] * second + surface[start + 2] * third

    def scalar(port: glsl.Port) -> Lanes:
        if port.type.scalar != "float":
            start = next(starts)
            word = surface[start].astype(np.int32) << 16 | surface[start + 1].astype(np.int32)
            return word.view(np.uint32) if port.type.scalar == "uint" else word
        if port.flat:
            return surface[next(starts)]
        return varying() / w if port.noperspective else varying()

    inputs: dict[str, Group] = {"gl_FrontFacing": (surface[_FACING] > 0,)}
    if key.needs_depth:
        w = varying()
        inputs["gl_FragCoord"] = (column + 0.5, row + 0.5, varying() / w, 1 / w)
    inputs |= {port.name: tuple(scalar(port) for _ in range(port.type.size)) for port in key.ports}
    result = key.program.run(inputs, uniforms, bound, lanes_a_row)
    *color, alpha = result.outputs[color_output(code)]
    return *(clamp(value, 0, ceiling) for value in color), np.where(result.discarded, np.nan, clamp(alpha, 0, 1))


def _scalars(key: FragmentKey) -> list[glsl.Port]:
    """The port of each number that the shader reads."""
    return [port for port in key.ports for _ in range(port.type.size)]


def _own_corners(
    key: FragmentKey, screen: Record, batch: Record, bound: Record, primitive_id: Lanes
) -> Iterator[_Corner]:
    kinds = ["float"] * 4 + [port.type.scalar for port in _scalars(key)]
    count = (bound.outputs.size // np.int64(len(kinds))).astype(np.int32)
    least = batch.near / batch.far
    for vertex in gather(bound.corners, (primitive_id - batch.first) * 3, 3):
        words = (gather(bound.outputs, vertex + count * row, 1)[0] for row in range(len(kinds)))
        values = tuple(
            word.view(np.float32) if kind == "float" else word for word, kind in zip(words, kinds, strict=True)
        )
        x, y, z, w = (value.astype(np.float64) for value in values[:4])
        depth = np.where(screen.perspective, w * least + z * (1 - least), z * 0.5)
        yield _Corner((x * screen.half_width, y * screen.half_height, w), depth, values[4:])


def _usual_corners(
    key: FragmentKey, screen: Record, batch: Record, bound: Record, primitive_id: Lanes
) -> Iterator[_Corner]:
    instance, *vertices = identify(batch, primitive_id)
    for vertex, (x, y, distance) in zip(vertices, place_vertices(batch, instance, tuple(vertices)), strict=True):
        depth = np.where(screen.perspective, batch.near, (distance - batch.near) * (0.5 / (batch.far - batch.near)))
        inputs = (value for port in key.ports for value in _usual_output(port.name, batch, bound, instance, vertex))
        yield _Corner((x, y, divisor(batch, distance)), depth, tuple(value.astype(np.float32) for value in inputs))


def _usual_output(name: str, batch: Record, bound: Record, instance: Lanes, vertex: Lanes) -> Group:
    """What `gl`'s `surface.vert` writes, to the same scale."""
    to_world = tuple(bound.to_world[index] for index in range(22))
    model, normal_matrix, handedness = to_world[:12], to_world[12:21], to_world[21]

    def read(array: Lanes, index: Lanes, *absent: float) -> Group:
        count = len(absent)
        return branch(
            array.size > 0, lambda: gather(array, index * count, count), lambda: tuple(map(np.float32, absent))
        )

    def placed(values: Group, by_instance: Callable[[Group, Group], Group]) -> Group:
        wide = tuple(value.astype(np.float64) for value in values)
        return branch(
            batch.instanced, lambda: by_instance(gather(batch.transforms, instance * 12, 12), wide), lambda: wide
        )

    if name == "v_position":
        return transform(model, placed(gather(batch.positions, vertex * 3, 3), transform))
    if name == "v_normal":
        return _turned(normal_matrix, placed(read(batch.normals, vertex, 0, 0, 0), _turned_normal))
    if name == "v_tangent":
        *tangent, side = read(bound.tangents, vertex, *ATTRIBUTES["a_tangent"])
        return *_turned(model, placed(tuple(tangent), _turned)), side * handedness
    if name.startswith("simcli_uvs"):
        return read(getattr(bound, name.removeprefix("simcli_")), vertex, 0, 0, 0, 0)
    if name == "v_uv":
        return read(batch.uvs, vertex, 0, 0)
    return product(read(batch.colors, vertex, 1, 1, 1, 1), read(batch.tints, instance, 1, 1, 1, 1))


def _turned(matrix: Group, vector: Group) -> Group:
    """By the 3 × 3 part of a matrix with three rows."""
    columns = len(matrix) // 3
    return tuple(dot(matrix[row * columns :], vector) for row in range(3))


def _turned_normal(matrix: Group, normal: Group) -> Group:
    a, b, c = matrix[0:3], matrix[4:7], matrix[8:11]
    size = functools.reduce(operator.add, map(abs, (*a, *b, *c)))
    scale = 1 / np.fmax(size * size, 1e-60)
    return tuple(value * scale for value in _turned((*cross(b, c), *cross(c, a), *cross(a, b)), normal))
