"""A frame's shaders, checked and given their uniforms; and the frame, drawn around an engine's rasteriser."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from simcli import glsl, maths
from simcli.base.threads import Threads
from simcli.compiler import Engine, Stopped
from simcli.model.drawlist import Batch, DrawList, Frame
from simcli.model.geometry import Shader
from simcli.render.projection import scene_projection
from simcli.render.shaders.code import code_of
from simcli.render.shaders.inputs import Picture, batch_uniforms, check_attributes, frame_uniforms
from simcli.render.software.flat import BATCH_ARRAYS, Flat, arrays_of
from simcli.render.software.shaded import passes
from simcli.render.software.shaded.fragments import USUAL_OUTPUTS, FragmentKey
from simcli.render.software.shaded.pictures import RenderTarget
from simcli.render.software.shaded.programs import MESH_ARRAYS, Bindings, BoundStage, Earlier, color_output, declared
from simcli.render.software.shaded.vertices import VertexKey, shade_vertices
from simcli.render.software.tables import blank_frame

_USUAL_VERTEX = glsl.expand(USUAL_OUTPUTS + " void main() {}", "surface")
_SHADOWS = Earlier(0, "depth")

Rasterise = Callable[[DrawList, Frame, RenderTarget | None], None]
"""Fills the frame's depth and ids, and either its colour or, if there is one, the target."""


class Stages(NamedTuple):
    """A material's."""

    fragment: FragmentKey
    fragment_call: BoundStage
    vertex: tuple[VertexKey, BoundStage] | None
    to_world: Flat


@dataclass(frozen=True, eq=False, kw_only=True)
class ShadedBatch(Batch):
    """What the rasteriser gets for a batch with a shader. Any vertex shader has been run."""

    key: FragmentKey
    uniforms: Flat
    bindings: Bindings
    arrays: dict[str, Flat]
    """What the bindings refer to."""


class Plan(NamedTuple):
    materials: dict[Batch, Stages]
    passes: list[passes.Pass]


_plans: WeakKeyDictionary[DrawList, Plan] = WeakKeyDictionary()


@np.errstate(all="ignore")
def plan_of(draw_list: DrawList) -> Plan:
    """Raises `InputError` for a fault in a shader. Nothing is traced or run yet."""
    if (plan := _plans.get(draw_list)) is None:
        width, height = (side * draw_list.antialias for side in draw_list.size)
        standard = frame_uniforms(draw_list, scene_projection(draw_list.view, draw_list.size), (width, height))
        if draw_list.shadow_maps:
            standard["u_shadows"] = Picture(_SHADOWS)
        materials = {
            batch: _stages(batch, shader, standard | batch_uniforms(batch, draw_list), draw_list)
            for batch in draw_list.batches
            if (shader := batch.material.shader)
        }
        plan = _plans[draw_list] = Plan(materials, list(passes.passes_of(draw_list)))
    return plan


def draw_with_shaders(
    draw_list: DrawList, depth: bool, ids: bool, rasterise: Rasterise, engine: Engine, threads: Threads
) -> Frame:
    materials, screen_passes = plan_of(draw_list)
    try:
        return _draw(draw_list, depth, ids, rasterise, engine, threads)
    except Stopped as stopped:
        programs = [each.key.program for each in screen_passes]
        for stages in materials.values():
            programs += [stages.fragment.program, *([stages.vertex[0].program] if stages.vertex else [])]
        raise next(filter(None, (program.overrun(stopped) for program in programs))) from None


def _draw(draw_list: DrawList, depth: bool, ids: bool, rasterise: Rasterise, engine: Engine, threads: Threads) -> Frame:
    materials, screen_passes = plan_of(draw_list)
    pictures = {_SHADOWS.number: _shadows(draw_list, rasterise, engine, threads)} if draw_list.shadow_maps else {}
    batches = (
        _shaded(batch, materials[batch], pictures, draw_list, engine, threads) if batch in materials else batch
        for batch in draw_list.batches
        if batch.has_triangles
    )
    scene = replace(draw_list, batches=tuple(batches))
    frame = blank_frame(draw_list, depth=depth or passes.reads_depth(screen_passes), ids=ids)
    if not screen_passes:
        rasterise(scene, frame, None)
        return frame
    picture = RenderTarget(draw_list.size, passes.scene_format(draw_list))
    if scene.batches:
        rasterise(scene, frame, picture)
    else:
        _clear(draw_list, frame, picture if passes.reads_scene(screen_passes) else None)
    with np.errstate(over="ignore"):
        passes.run_passes(screen_passes, picture, frame, draw_list.view.far, engine, threads)
    return frame if depth else replace(frame, depth=None)


def _shadows(draw_list: DrawList, rasterise: Rasterise, engine: Engine, threads: Threads) -> RenderTarget:
    atlas = RenderTarget(draw_list.shadows_size, "depth")
    for column, maps in enumerate(draw_list.shadow_maps):
        for row, each in enumerate(maps):
            side, depth = each.size[0], draw_with_shaders(each, True, False, rasterise, engine, threads).depth
            atlas.texels.view(np.float32)[1 + row * side :, 1 + column * side :, 0][:side, :side] = depth
    return atlas


def _stages(batch: Batch, shader: Shader, standard: dict[str, Any], draw_list: DrawList) -> Stages:
    code = code_of(shader)
    fragment = glsl.compile_shader(code.fragment, "fragment")
    vertex = glsl.compile_shader(code.vertex or _USUAL_VERTEX, "vertex")
    color_output(fragment)
    pairs = glsl.link(vertex, fragment)
    check_attributes(declared(vertex, vertex.inputs.values()))
    # An initial value in one stage holds in the other too.
    ports = (*vertex.uniforms.values(), *fragment.uniforms.values())
    standard = {port.name: port.default for port in ports if port.default is not None} | standard
    call, own = BoundStage.of(fragment, shader, standard, draw_list), None
    key = FragmentKey(call.program, code.vertex is not None)
    if code.vertex is not None:
        vertex_call = BoundStage.of(vertex, shader, standard, draw_list)
        own = VertexKey(vertex_call.program, tuple(pairs[port.name] for port in key.ports)), vertex_call
    model = standard["u_model"][:3]
    side = -1.0 if maths.determinant(model / (np.abs(model[:, :3]).max() or 1.0)) < 0 else 1.0
    return Stages(key, call, own, np.array([*model.flat, *standard["u_normal_matrix"].flat, side]))


def _shaded(
    batch: Batch,
    stages: Stages,
    pictures: dict[int, RenderTarget],
    draw_list: DrawList,
    engine: Engine,
    threads: Threads,
) -> ShadedBatch:
    # The shader does the rest, and what discards is drawn as a mask that no alpha fails.
    material, mesh = replace(batch.material, texture=None, disc_rim=None), batch.mesh
    if material.alpha_mode == "opaque" and stages.fragment.program.code.discards:
        material = replace(material, alpha_mode="mask", alpha_cutoff=0.0)
    batch = replace(batch, material=material)
    tangents = np.empty(0, np.float32) if mesh.tangents is None else mesh.tangents
    if tangents.size not in (0, 4 * len(mesh.positions)):
        raise ValueError(f"tangents of shape {tangents.shape} for {len(mesh.positions)} vertices")
    arrays = {"tangents": np.ascontiguousarray(tangents, np.float32).reshape(-1), "to_world": stages.to_world}
    arrays |= {name: mesh.paired_uvs.get(name, tangents[:0]).reshape(-1) for name in ("uvs12", "uvs34")}
    if stages.vertex is not None:
        arrays |= {
            name: array for name, array in zip(BATCH_ARRAYS, arrays_of(batch), strict=True) if name in MESH_ARRAYS
        }
        mesh, outputs, corners = shade_vertices(*stages.vertex, batch, arrays, draw_list, engine, threads)
        arrays = {"outputs": outputs, "corners": corners}
        # An object that mirrors keeps its outside as its front.
        mirror = np.array([stages.to_world[-1], 1.0, 1.0])
        mesh = replace(mesh, positions=mesh.positions * mirror)
        batch = replace(batch, mesh=mesh, transform=maths.affine(np.diag(mirror)), instances=None, space="view")
    call = stages.fragment_call
    return ShadedBatch(
        **vars(batch),
        key=stages.fragment,
        uniforms=call.uniforms,
        bindings=Bindings(call, pictures, arrays),
        arrays=arrays,
    )


def _clear(draw_list: DrawList, frame: Frame, picture: RenderTarget | None) -> None:
    """A scene that is all passes needs no rasteriser."""
    for array, nothing in ((frame.depth, np.inf), (frame.ids, 0)):
        if array is not None:
            array.fill(nothing)
    if picture is not None:
        picture.put(slice(None), tuple(np.clip((*draw_list.background, 1), 0, 1).astype(np.float32)))
