"""Runs a user's vertex shader, and makes of its clip-space triangles a mesh that the rasteriser can draw."""

import functools
from typing import NamedTuple

import numpy as np

from simcli import glsl
from simcli.base.arrays import F64, I32
from simcli.base.limits import Limit
from simcli.base.threads import Threads
from simcli.compiler import Array, Engine, Lanes, Memory, Record, lane_index, routine
from simcli.model.drawlist import Batch, DrawList
from simcli.model.geometry import Mesh
from simcli.render.projection import clip_triangles, scene_projection
from simcli.render.shaders.inputs import ATTRIBUTES
from simcli.render.software.flat import Flat
from simcli.render.software.rules.lanes import Group, branch
from simcli.render.software.shaded.passes import run_lanes
from simcli.render.software.shaded.programs import Bindings, BoundStage, ShaderStage

_OUTPUT_NUMBERS = Limit(
    "numbers from the vertex shader of one object", 200_000_000, "Use a simpler mesh, or `--backend gl`."
)
_ARRAYS = {
    "a_position": "positions",
    "a_normal": "normals",
    "a_tangent": "tangents",
    "a_uv": "uvs",
    "a_color": "colors",
}


class VertexKey(NamedTuple):
    program: ShaderStage
    outputs: tuple[str, ...]
    """Those that the fragment shader reads. They follow `gl_Position`."""


class Shaded(NamedTuple):
    mesh: Mesh
    """In view space."""
    outputs: Flat
    corners: I32


def shade_vertices(
    key: VertexKey,
    call: BoundStage,
    batch: Batch,
    arrays: dict[str, Flat],
    draw_list: DrawList,
    engine: Engine,
    threads: Threads,
) -> Shaded:
    code, each = key.program.code, len(batch.mesh.positions)
    instances = len(batch.instances.transforms) if batch.instances else 1
    numbers = 4 + sum(code.outputs[name].type.size for name in key.outputs)  # whole numbers: sizes
    _OUTPUT_NUMBERS.check(numbers * each * instances, file=code.source.file)
    outputs, bindings = np.empty((numbers, each * instances), np.uint32), Bindings(call, {}, arrays)
    kernel = shade_vertex.build(engine, key)
    run = functools.partial(kernel, call.uniforms, bindings.address, outputs, each, each * instances)
    run_lanes(run, each * instances, engine, threads)
    corners = (batch.mesh.triangles + np.arange(instances, dtype=np.int32)[:, None, None] * each).reshape(-1, 3)
    mesh, corners = _in_view_space(outputs[:4].view(np.float32).astype(np.float64), corners, draw_list)
    return Shaded(mesh, outputs.reshape(-1), corners.reshape(-1))


@routine(Array(np.uint32), np.int64, Array(np.uint32, writable=True), np.int32, np.int32)
def shade_vertex(
    uniforms: Memory, bindings: Lanes, outputs: Memory, each: Lanes, count: Lanes, *, key: VertexKey
) -> None:
    program, lane = key.program, lane_index()
    bound, instance = program.bound_at(bindings), lane // each
    vertex = lane - instance * each
    inputs = {"gl_VertexID": (vertex,), "gl_InstanceID": (instance,)}
    for name, port in program.code.inputs.items():
        if port.used and name in ATTRIBUTES:
            inputs[name] = _filled_up(_attribute(bound, name, vertex, instance), port)
    results = {"gl_Position": (np.float32(0),) * 4} | program.run(inputs, uniforms, bound).outputs
    for row, value in enumerate(value for name in ("gl_Position", *key.outputs) for value in results[name]):
        outputs[lane + count * row] = value.view(np.uint32)


def _attribute(bound: Record, name: str, vertex: Lanes, instance: Lanes) -> Group:
    absent = tuple(map(np.float32, ATTRIBUTES[name]))

    def read(array: Memory, index: Lanes, count: int) -> Group:
        return tuple(value.astype(np.float32) for value in array.gather(index * count, count))

    def matrix() -> Group:
        rows = read(bound.transforms, instance, 12)
        return tuple(value for column in range(4) for value in (*rows[column::4], absent[4 * column + 3]))

    if name == "a_instance":
        return branch(bound.transforms.size > 0, matrix, lambda: absent)
    array, index = (bound.tints, instance) if name == "a_instance_color" else (getattr(bound, _ARRAYS[name]), vertex)
    return branch(array.size > 0, lambda: read(array, index, len(absent)), lambda: absent)


def _filled_up(values: Group, port: glsl.Port) -> Group:
    return (*values, *(0.0, 0.0, 0.0, 1.0)[len(values) : port.type.size])


@np.errstate(all="ignore")
def _in_view_space(clip: F64, corners: I32, draw_list: DrawList) -> tuple[Mesh, I32]:
    """Undoes the projection, which keeps planes flat, so that coverage and depth come out as from clip space.

    Returns the corners for each of the mesh's triangles too.
    """
    points, scales = _unprojected(clip, draw_list)
    is_plain = (scales > 0) & np.isfinite(points).all(axis=0)
    triangles = corners
    if not is_plain.all():
        # A shader that makes its own z can put a corner beyond infinity. What is seen of such a triangle is not.
        plain = is_plain[corners].all(axis=1)
        owners = np.flatnonzero(~plain & np.isfinite(clip.T[corners]).all(axis=(1, 2)))
        pieces = clip.T[corners[owners]]
        for height in (lambda at: at[..., 2], lambda at: at[..., 3] - at[..., 2]):
            pieces, kept = clip_triangles(pieces, height(pieces))
            owners = owners[kept]
        pieces[..., 2] = np.clip(pieces[..., 2], 0, pieces[..., 3])
        cut = _unprojected(pieces.reshape(-1, 4).T, draw_list)[0]
        fine = np.isfinite(cut).all(axis=0).reshape(-1, 3).all(axis=1)
        added = len(scales) + np.arange(cut.shape[1], dtype=np.int32).reshape(-1, 3)
        owners = np.concatenate([np.flatnonzero(plain), owners[fine]])
        order = np.argsort(owners, kind="stable")
        triangles, corners = np.concatenate([corners[plain], added[fine]])[order], corners[owners[order]]
        points = np.hstack([points, cut])
        points[~np.isfinite(points)] = 0
    return Mesh(np.ascontiguousarray(points.T), triangles), corners


def _unprojected(clip: F64, draw_list: DrawList) -> tuple[F64, F64]:
    """(3, n) points, and what each was divided by: 1 for a point that was projected as usual."""
    (x, y, z, w), view = clip, draw_list.view
    rows = scene_projection(view, draw_list.size)
    if view.half_height is None:
        scales = (z + rows[2, 2] * w) / rows[2, 3]
        distances = w / scales
    else:
        scales, distances = w, (rows[2, 3] - z / w) / rows[2, 2]
    # Rounding must not push out what lies on the near or the far plane.
    distances = np.where((z >= 0) & (z <= w), np.clip(distances, view.near, view.far), distances)
    x, y = ((at / rows[k, k] / scales) + rows[k, 2] / rows[k, k] * distances for k, at in enumerate((x, y)))
    return np.array([x, y, -distances]), scales
