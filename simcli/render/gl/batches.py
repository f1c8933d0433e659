"""Draws the batches of one frame into the bound framebuffer."""

import dataclasses
from typing import Any

import numpy as np

from simcli.base.arrays import F64
from simcli.model.drawlist import Batch, DrawList
from simcli.model.geometry import Texture
from simcli.render.gl import calls, user_inputs
from simcli.render.gl.context import Context
from simcli.render.gl.frustum import Frustum, nearer, scene_frustum, sky_frustum
from simcli.render.gl.oversize import cut_to_view
from simcli.render.gl.placement import Placement
from simcli.render.gl.programs import Defines, GlProgram, Programs
from simcli.render.gl.resources import Resources, Stream
from simcli.render.shaders.code import code_of
from simcli.render.shaders.inputs import Picture, batch_uniforms, frame_uniforms, square

_FAINTEST = 1 / 512


class BatchDrawer:
    def __init__(
        self,
        context: Context,
        programs: Programs,
        resources: Resources,
        draw_list: DrawList,
        *,
        encodes: bool,
        shadows: Any = None,
    ) -> None:
        """`encodes` says that the target holds sRGB bytes rather than linear light."""
        self._context, self._programs, self._resources = context, programs, resources
        self._draw_list, self._encodes = draw_list, encodes
        self.scene_frustum = scene_frustum(draw_list.view, draw_list.size, context.has_clip_control)
        self.sky_frustum = sky_frustum(draw_list.view, draw_list.size, context.has_clip_control)
        self._lights = _light_uniforms(draw_list)
        self._pictures = {} if shadows is None else {"u_shadows": Picture(shadows)}
        self._ceiling = str(draw_list.ceiling)
        self._lit_programs: set[GlProgram] = set()

    def draw(self, batch: Batch) -> None:
        if not batch.has_triangles:
            return
        frustum = self.sky_frustum if batch.space == "sky" else self.scene_frustum
        placement = Placement.of(batch, self._draw_list.view)
        shader = batch.material.shader
        may_skip = self._draw_list.cull and (shader is None or shader.vertex is None)
        mesh, count = batch.mesh, 1
        bounds = mesh.bounds
        streams: list[Stream] = []
        if batch.instances is not None:
            instances = self._resources.instances(batch.instances)
            count = instances.select(
                placement.instances_in_view(frustum.bounds, bounds, instances) if may_skip else None
            )
            bounds, streams = instances.bounds, [instances.stream]
        elif may_skip and not placement.box_in_view(frustum.bounds, bounds):
            count = 0
        elif (cut := cut_to_view(batch, placement, self._draw_list.view, frustum.bounds)) is not None:
            mesh, bounds, count = cut, cut.bounds, min(len(cut.triangles), 1)
            placement = dataclasses.replace(placement, linear=np.eye(3), offset=np.zeros(3), eye=np.zeros(3))
        # A user's shader is compiled and checked even while it is out of sight, so that its faults show at once.
        if count or shader is not None:
            buffers = self._resources.mesh(mesh)
            program = self._program(batch, far_off="a_position_rest" in buffers.streams)
            self._set_uniforms(program, batch, placement, placement.anchor(bounds), frustum)
            self._set_state(batch, placement, frustum)
            self._draw(program, [*streams, *buffers.streams.values()], buffers.indices, count)

    def _program(self, batch: Batch, *, far_off: bool) -> GlProgram:
        material = batch.material
        placing = (("INSTANCED", batch.instances is not None), ("FAR_OFF", far_off))
        finishing = (
            ("SIMCLI_DISCARDS", material.alpha_mode != "opaque"),
            ("SIMCLI_CEILING", self._ceiling),
            ("SIMCLI_ENCODES", self._encodes),
            ("SIMCLI_WRITES_DEPTH", not self._context.has_clip_control),
        )
        if material.shader is not None:
            return self._programs.material(code_of(material.shader), placing, (), finishing)
        lit = not material.unlit and batch.space == "world"
        colored = batch.mesh.colors is not None or (batch.instances is not None and batch.instances.colors is not None)
        shading = (
            ("LIT", lit),
            ("SUNS", lit * len(self._lights["u_sun_color"])),
            ("LAMPS", lit * len(self._lights["u_lamp_color"])),
            ("DOUBLE_SIDED", lit and material.double_sided),
            ("COLORED", colored),
            ("DISC", material.disc_rim is not None),
            ("TEXTURED", material.texture is not None),
            *(() if material.texture is None else _filtering(material.texture)),
        )
        program = self._programs.material(None, placing, shading, finishing)
        if program not in self._lit_programs:
            self._lit_programs.add(program)
            program.set(self._lights)
        return program

    def _set_uniforms(
        self, program: GlProgram, batch: Batch, placement: Placement, anchor: F64, frustum: Frustum
    ) -> None:
        material = batch.material
        to_view = square(placement.linear, placement.linear @ anchor + placement.offset)
        values = {
            "simcli_anchor": anchor,
            "simcli_to_clip": frustum.projection @ to_view,
            "simcli_cutoff": material.alpha_cutoff if material.alpha_mode == "mask" else _FAINTEST,
            "simcli_depth_terms": frustum.depth_terms,
            "simcli_object": _id_of(batch),
        }
        if material.shader is None:
            values |= {"simcli_to_shading": to_view, "simcli_normals": placement.normals}
            values |= {"u_color": material.color, "u_emissive": material.emissive, "u_rim": material.disc_rim}
            if material.texture is not None:
                height, width = material.texture.image.pixels.shape[:2]
                values["u_atlas"] = self._resources.atlas(material.texture)
                values |= {"u_texels": (width, height), "u_last_level": max(width, height).bit_length() - 1}
        else:
            if material.shader.vertex is not None:
                user_inputs.check_attributes(program)
            standard = frame_uniforms(self._draw_list, frustum.projection, self._context.objects.fbo.size)
            standard |= batch_uniforms(batch, self._draw_list) | self._pictures
            values["simcli_to_shading"] = standard["u_model"] @ square(np.eye(3), anchor)
            values["simcli_normals"] = standard["u_normal_matrix"]
            values["simcli_handedness"] = -1 if placement.mirrors else 1
            values |= user_inputs.checked_uniforms(program, material.shader, standard, self._draw_list, self._resources)
        program.set(values)

    def _set_state(self, batch: Batch, placement: Placement, frustum: Frustum) -> None:
        objects, gl = self._context.objects, self._context.calls
        factors = calls.BLEND_FACTORS.get(batch.material.alpha_mode)
        solid = factors is None
        switches = {
            calls.BLEND: not solid,
            calls.CULL_FACE: not batch.material.double_sided,
            calls.DEPTH_TEST: batch.depth_test,
        }
        for switch, on in switches.items():
            (objects.enable_direct if on else objects.disable_direct)(switch)
        if not solid:
            objects.blend_func = factors
        objects.front_face = "ccw" if placement.mirrors else "cw"  # the picture is upside down
        objects.depth_func = nearer(self._draw_list.view) + ("" if solid else "=")
        gl.depth_mask(solid)
        gl.depth_range(*frustum.depth_range)
        gl.color_mask(1, *[solid or _id_of(batch) != 0] * 4)

    def _draw(self, program: GlProgram, streams: list[Stream], indices: Any, count: int) -> None:
        fed = {name for stream in streams for name in stream[2:]}
        streams = [_read_by(program, stream) for stream in streams if set(stream[2:]) & set(program.attributes)]
        streams += [self._resources.absent[name] for name in program.attributes if name not in fed]
        vertex_array = self._context.objects.vertex_array(program.handle, streams, indices)
        gl = self._context.calls
        gl.use_program(program.handle.glo)
        gl.bind_vertex_array(vertex_array.glo)
        gl.draw_elements(calls.TRIANGLES, indices.size // 4, calls.UNSIGNED_INT, None, count)
        vertex_array.release()


def _read_by(program: GlProgram, stream: Stream) -> Stream:
    """With padding for what the program leaves unread. moderngl's `skip_errors` would feed that to `gl_VertexID`."""
    buffer, layout, *names = stream
    formats, slash, rate = layout.partition("/")
    pairs = zip(formats.split(), names, strict=True)
    padded = " ".join(each if name in program.attributes else each.replace("f", "x4") for each, name in pairs)
    return buffer, padded + slash + rate, *(name for name in names if name in program.attributes)


def _id_of(batch: Batch) -> int:
    return 0 if batch.space == "sky" else batch.object_id


def _filtering(texture: Texture) -> Defines:
    return (
        ("SRGB", not texture.image.linear),
        ("MAGNIFY", texture.magnify.upper()),
        ("MINIFY", texture.minify.upper()),
        ("MIPMAP", str(texture.mipmap).upper()),
        ("WRAP_U", texture.wrap_u.upper()),
        ("WRAP_V", texture.wrap_v.upper()),
    )


def _light_uniforms(draw_list: DrawList) -> dict[str, Any]:
    view = draw_list.view
    suns = [(light.towards, light.color) for light in draw_list.lights if light.towards is not None]
    lamps = [(light.position, light) for light in draw_list.lights if light.position is not None]
    return {
        "u_ambient": draw_list.ambient,
        "u_sun_towards": [view.rotation @ towards for towards, _ in suns],
        "u_sun_color": [color for _, color in suns],
        "u_lamp": [
            (*view.rotation @ np.subtract(at, view.position), 1 / lamp.range / lamp.range) for at, lamp in lamps
        ],
        "u_lamp_color": [lamp.color for _, lamp in lamps],
    }
