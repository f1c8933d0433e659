"""Runs full-screen passes, in tiles of 4 × 4 pixels, since neighbours tend to take the same branches."""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from simcli import glsl
from simcli.base.threads import Threads
from simcli.compiler import WIDTH, Array, Engine, If, Lanes, Memory, lane_index, routine, unchecked
from simcli.glsl.source import expand
from simcli.model.drawlist import DrawList, Frame
from simcli.render.projection import scene_projection
from simcli.render.shaders.code import code_of
from simcli.render.shaders.inputs import Picture, frame_uniforms
from simcli.render.shaders.passes import steps
from simcli.render.software.rules import shading
from simcli.render.software.shaded.pictures import Format, RenderTarget, first_word, packed
from simcli.render.software.shaded.programs import Bindings, BoundStage, Earlier, ShaderStage, color_output
from simcli.render.srgb import ENCODE

_SIDE = 4
_DEPTH = Earlier(-1, "depth")
_KEPT = "simcli_kept"
_LANES_AT_ONCE = {"compiled": 1 << 14, "numpy": 1 << 17}
_SCREEN_VERTEX = expand("out vec2 v_uv; void main() {}", "screen")


class PassKey(NamedTuple):
    program: ShaderStage
    form: Format | None
    """Of the result. The last pass has none, and writes the frame's bytes."""


class Pass(NamedTuple):
    key: PassKey
    call: BoundStage
    target: int


def passes_of(draw_list: DrawList) -> Iterator[Pass]:
    standard = frame_uniforms(draw_list, scene_projection(draw_list.view, draw_list.size), draw_list.size)
    forms: dict[int, Format] = {0: scene_format(draw_list)}
    planned = list(steps(draw_list))
    for number, (shader, reads, target) in enumerate(planned, 1):
        code = glsl.compile_shader(code_of(shader).fragment, "fragment")
        color_output(code)
        glsl.link(glsl.compile_shader(_SCREEN_VERTEX, "vertex"), code)
        earlier = {name: Earlier(picture, forms[picture]) for name, picture in reads.items()}
        given = standard | {name: Picture(each) for name, each in {**earlier, "u_depth": _DEPTH}.items()}
        call = BoundStage.of(code, shader, given, draw_list, **({_KEPT: earlier["u_picture"]} if code.discards else {}))
        forms[target] = "hdr" if shader.hdr else "unorm"
        yield Pass(PassKey(call.program, None if number == len(planned) else forms[target]), call, target)


def scene_format(draw_list: DrawList) -> Format:
    return "hdr" if draw_list.ceiling > 1 else "unorm"


def reads_scene(passes: Sequence[Pass]) -> bool:
    return any(isinstance(source, Earlier) and source.number == 0 for each in passes for source in each.call.sources)


def reads_depth(passes: Sequence[Pass]) -> bool:
    return any(source is _DEPTH for each in passes for source in each.call.sources)


def run_passes(
    passes: Sequence[Pass], scene: RenderTarget, frame: Frame, far: float, engine: Engine, threads: Threads
) -> None:
    """Fills the frame's colour. Its depth must be there if they read it."""
    pictures, (width, height) = {0: scene}, scene.size
    if frame.depth is not None and reads_depth(passes):
        depth = pictures[_DEPTH.number] = RenderTarget(scene.size, "depth")
        depth.put(slice(None), (np.where(np.isfinite(frame.depth), frame.depth, np.float32(far)),))
        depth.fill_border()
    scene.fill_border()
    lanes = math.ceil(width / _SIDE) * math.ceil(height / _SIDE) * WIDTH
    for key, call, number in passes:
        bindings, words = Bindings(call, pictures, {}), frame.color.view(np.uint32)
        if key.form is not None:
            pictures[number] = RenderTarget(scene.size, key.form)
            words = pictures[number].texels
        kernel = shade_pass.build(engine, key)
        run = functools.partial(kernel, call.uniforms, bindings.address, ENCODE, words, width, height)
        run_lanes(run, lanes, engine, threads)
        if key.form is not None:
            pictures[number].fill_border()


def run_lanes(run: Callable[..., int], count: int, engine: Engine, threads: Threads) -> None:
    step = _LANES_AT_ONCE[engine]
    threads.run(lambda start: run(lanes=range(start, min(start + step, count))), range(0, count, step))


@routine(Array(np.uint32), np.int64, Array(np.uint8), Array(np.uint32, writable=True), np.int32, np.int32)
@unchecked()
def shade_pass(
    uniforms: Memory, bindings: Lanes, encoding: Memory, target: Memory, width: Lanes, height: Lanes, *, key: PassKey
) -> None:
    program, form = key
    bound, lane = program.bound_at(bindings), lane_index()
    across, tile = (width + (_SIDE - 1)) >> 2, lane >> 4
    down = ((tile.astype(np.float64) + 0.5) * (1 / across.astype(np.float64))).astype(np.int32)
    # Four lanes in a row are a quad. One that lies outside the picture repeats the last inside.
    column = np.minimum((tile - down * across) * _SIDE + (lane >> 1 & 2), (width - 1) & -2) + (lane & 1)
    row = np.minimum(down * _SIDE + (lane >> 2 & 2), (height - 1) & -2) + (lane >> 1 & 1)
    x, y = column.astype(np.float32) + 0.5, row.astype(np.float32) + 0.5
    inputs = {
        "v_uv": (x / width.astype(np.float32), y / height.astype(np.float32)),
        "gl_FragCoord": (x, y, 0.0, 1.0),
        "gl_FrontFacing": (True,),
    }
    result = program.run(inputs, uniforms, bound)
    color = result.outputs[color_output(program.code)]
    if program.code.discards:
        kept = (*program.sampler(_KEPT, bound).fetch(column, row, 0)[:3], 1)
        color = tuple(np.where(result.discarded, old, new) for old, new in zip(kept, color, strict=True))
    if form is None:
        red, green, blue = (shading.encode(encoding, value).astype(np.uint32) for value in color[:3])
        with If((column < width) & (row < height)):
            target[row * width + column] = red | green << 8 | blue << 16 | 0xFF000000
    else:
        for index, word in enumerate(packed(form, color)):
            target[first_word(form, width, column, row) + index] = word
