"""Which pictures each full-screen pass reads and writes. Pictures go by number, and the scene's is number 0."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from simcli.glsl import shadertoy
from simcli.model.drawlist import DrawList
from simcli.model.geometry import Shader
from simcli.render.shaders.code import code_of

_AS_CHANNEL = Shader(shadertoy.AS_CHANNEL, "shadertoy", hdr=True)


class Step(NamedTuple):
    shader: Shader
    reads: dict[str, int]
    """By sampler. A pixel that is discarded keeps the colour of `u_picture`."""
    target: int
    """None of those that it reads. A number is used again once nothing later needs its picture."""


def steps(draw_list: DrawList) -> Iterator[Step]:
    held = {"u_picture": 0}
    for shader in draw_list.passes:
        reads = dict(held)
        for channel in code_of(shader).channels:
            if channel not in dict(shader.textures):
                source = held.get(f"u_channel{channel[-1]}", held["u_picture"])
                reads[channel] = _unused(reads)
                yield Step(_AS_CHANNEL, {"u_picture": source}, reads[channel])
        held["u_picture"] = _unused(reads)
        if shader.name:
            held[f"u_{shader.name}"] = held["u_picture"]
        yield Step(shader, reads, held["u_picture"])


def _unused(pictures: dict[str, int]) -> int:
    return next(number for number in count() if number not in pictures.values())
