"""One frame from start to end: batches, antialiasing, users' passes, sRGB. Runs on the context's thread."""

import math
import weakref
from collections.abc import Mapping
from typing import Any

import numpy as np

from simcli.maths import linear_to_srgb
from simcli.model.drawlist import DrawList, Frame
from simcli.render.gl import calls, user_inputs
from simcli.render.gl.batches import BatchDrawer
from simcli.render.gl.context import Context
from simcli.render.gl.framebuffers import Framebuffers
from simcli.render.gl.frustum import empty_depth
from simcli.render.gl.programs import GlProgram, Programs
from simcli.render.gl.resources import Resources
from simcli.render.gl.transfer import Plane, Transfer
from simcli.render.shaders import passes
from simcli.render.shaders.code import code_of
from simcli.render.shaders.inputs import Picture, frame_uniforms


class GlRenderer:
    def __init__(self, context: Context) -> None:
        self.driver = context.driver
        self.resources = Resources(context)
        self._context = context
        self._programs = Programs(context)
        self._targets = Framebuffers(context)
        self._map_targets, self._atlas_targets = Framebuffers(context), Framebuffers(context)
        # Frames end up in two sets of targets in turn, so that one is drawn while the next is being sent.
        self._turn = 0
        self._transfers: weakref.WeakValueDictionary[int, Transfer] = weakref.WeakValueDictionary()
        if context.has_clip_control:
            context.calls.clip_control(calls.LOWER_LEFT, calls.ZERO_TO_ONE)

    def draw(self, draw_list: DrawList, depth: bool, ids: bool) -> Frame:
        return self._start(draw_list, depth, ids).finish()

    def start(self, draw_list: DrawList, depth: bool, ids: bool) -> Transfer:
        self._turn = 1 - self._turn
        return self._start(draw_list, depth, ids)

    def close(self) -> None:
        self._context.close()

    def _start(self, draw_list: DrawList, depth: bool, ids: bool) -> Transfer:
        for turn, earlier in list(self._transfers.items()):
            if turn == self._turn or not self._targets.fits(draw_list.size, draw_list.antialias):
                earlier.finish()
        transfer = self._transfers[self._turn] = Transfer(self._context, self._render(draw_list, depth, ids))
        return transfer

    @np.errstate(all="ignore")  # What overflows float32 is clipped away by the driver.
    def _render(self, draw_list: DrawList, depth: bool, ids: bool) -> list[Plane]:
        self.resources.release_unused()
        shadows = self._shadows(draw_list) if draw_list.shadow_maps else None
        self._targets.fit(draw_list.size, draw_list.antialias)
        # Where nothing is mixed after shading, the shader writes the final bytes and a full-screen pass is saved.
        blends = any(batch.material.alpha_mode in calls.BLEND_FACTORS for batch in draw_list.batches)
        direct = draw_list.antialias == 1 and not blends and not draw_list.passes
        samples = self._targets.texture(*(("sample", "bytes", self._turn) if direct else ("sample", _light(draw_list))))
        picture = self._clear(samples, draw_list, direct, ids)
        drawer = BatchDrawer(self._context, self._programs, self.resources, draw_list, encodes=direct, shadows=shadows)
        for batch in draw_list.batches:
            drawer.draw(batch)
        if not direct:
            picture = self._post_process(samples, draw_list, drawer)
        planes = [Plane("color", picture)]
        if depth or ids:
            measured = self._measure(draw_list, drawer, ids=ids, nothing=math.inf)
            planes += [Plane("depth", measured, 0)] * depth + [Plane("ids", measured, 1)] * ids
        return planes

    def _shadows(self, draw_list: DrawList) -> Any:
        context, targets, size = self._context, self._map_targets, draw_list.shadow_maps[0][0].size
        targets.fit(size, 1)
        self._atlas_targets.fit(draw_list.shadows_size, 1)
        atlas, depths = self._atlas_targets.texture("pixel", "distance"), targets.texture("sample", "depth")
        for column, maps in enumerate(draw_list.shadow_maps):
            for row, each in enumerate(maps):
                targets.use(depth=depths)
                context.calls.clear_floats(calls.DEPTH, 0, np.float32(empty_depth(each.view)).tobytes())
                drawer = BatchDrawer(context, self._programs, self.resources, each, encodes=False)
                for batch in each.batches:
                    drawer.draw(batch)
                corner = column * size[0], row * size[1]
                self._atlas_targets.use(atlas).viewport = (*corner, *size)
                values = _measuring(depths, each, drawer, math.inf, corner)
                self._fill(self._programs.screen("measure.frag", (("IDS", False),)), values)
        return atlas

    def _clear(self, samples: Any, draw_list: DrawList, encoded: bool, ids: bool) -> Any:
        targets, gl = self._targets, self._context.calls
        colors = (samples, targets.texture("sample", "ids")) if ids else (samples,)
        framebuffer = targets.use(*colors, depth=targets.texture("sample", "depth"))
        background = np.clip((*draw_list.background, 1.0), 0, 1)
        if encoded:
            background = np.rint(linear_to_srgb(background) * 255) / 255
        gl.clear_floats(calls.COLOR, 0, background.astype(np.float32).tobytes())
        gl.clear_floats(calls.DEPTH, 0, np.float32(empty_depth(draw_list.view)).tobytes())
        if ids:
            gl.clear_integers(calls.COLOR, 1, bytes(16))
        return framebuffer

    def _post_process(self, picture: Any, draw_list: DrawList, drawer: BatchDrawer) -> Any:
        """From linear samples to sRGB pixels, by way of the users' passes."""
        side = draw_list.antialias
        if draw_list.passes:
            if side > 1:
                picture = self._resolve(picture, side, _light(draw_list)).color_attachments[0]
            picture, side = self._run_passes(picture, draw_list, drawer), 1
        return self._resolve(picture, side, "bytes", self._turn)

    def _resolve(self, samples: Any, side: int, kind: str, copy: int = 0) -> Any:
        program = self._programs.screen("resolve.frag", (("SIDE", side), ("ENCODES", kind == "bytes")))
        return self._cover(program, {"u_samples": samples}, self._targets.texture("pixel", kind, copy))

    def _run_passes(self, picture: Any, draw_list: DrawList, drawer: BatchDrawer) -> Any:
        standard = frame_uniforms(draw_list, drawer.scene_frustum.projection, draw_list.size)
        standard["u_depth"] = Picture(self._measure(draw_list, drawer, nothing=draw_list.view.far).color_attachments[0])
        pictures = {0: picture}
        for shader, reads, target in passes.steps(draw_list):
            code, kind = code_of(shader), "hdr" if shader.hdr else "linear"
            program = self._programs.screen(code)
            given = standard | {name: Picture(pictures[number]) for name, number in reads.items()}
            values = user_inputs.checked_uniforms(program, shader, given, draw_list, self.resources)
            if code.discards:
                self._resolve(pictures[reads["u_picture"]], 1, kind, target)
            picture = pictures[target] = self._targets.texture("pixel", kind, target)
            self._cover(program, values, picture)
        return picture

    def _measure(self, draw_list: DrawList, drawer: BatchDrawer, *, nothing: float, ids: bool = False) -> Any:
        targets = self._targets
        values = _measuring(targets.texture("sample", "depth"), draw_list, drawer, nothing)
        outputs = [targets.texture("pixel", "distance", self._turn)]
        if ids:
            values["u_ids"] = targets.texture("sample", "ids")
            outputs.append(targets.texture("pixel", "ids", self._turn))
        return self._cover(self._programs.screen("measure.frag", (("IDS", ids),)), values, *outputs)

    def _cover(self, program: GlProgram, values: Mapping[str, Any], *outputs: Any) -> Any:
        """Runs a fragment shader once for each pixel of the outputs, and returns their framebuffer."""
        framebuffer = self._targets.use(*outputs)
        self._fill(program, values)
        return framebuffer

    def _fill(self, program: GlProgram, values: Mapping[str, Any]) -> None:
        self._context.objects.enable_only(0)
        program.set(values)
        triangle = self._context.objects.vertex_array(program.handle, [])
        triangle.render(calls.TRIANGLES, vertices=3)
        triangle.release()


def _measuring(
    depths: Any, draw_list: DrawList, drawer: BatchDrawer, nothing: float, corner: tuple[int, int] = (0, 0)
) -> dict[str, Any]:
    view = draw_list.view
    return {
        "u_depths": depths,
        "u_corner": corner,
        "u_side": draw_list.antialias,
        "u_perspective": view.half_height is None,
        "u_planes": (view.near, view.far),
        "u_sky": drawer.sky_frustum.depth_range[0],
        "u_nothing": nothing,
    }


def _light(draw_list: DrawList) -> str:
    """The format that holds the scene's linear light."""
    return "hdr" if draw_list.ceiling > 1 else "linear"
