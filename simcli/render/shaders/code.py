"""From a `Shader` to the GLSL that a back end compiles."""

import functools
import re
from dataclasses import dataclass

from simcli.base.errors import InputError
from simcli.glsl import shadertoy
from simcli.glsl.source import ShaderSource, expand
from simcli.model.geometry import Shader, include_name


@dataclass(frozen=True, eq=False)
class Code:
    """Shaders that differ only in uniforms and textures share one, so it serves as the key to a compiled program."""

    fragment: ShaderSource
    vertex: ShaderSource | None
    is_shadertoy: bool
    channels: tuple[str, ...]
    """The Shadertoy channels that it reads."""

    @functools.cached_property
    def discards(self) -> bool:
        """Whether it may."""
        return re.search(r"\bdiscard\b", self.fragment.text) is not None


def code_of(shader: Shader) -> Code:
    return _code(shader.fragment, shader.fragment_file, shader.vertex, shader.vertex_file, shader.includes, shader.hdr)


@functools.lru_cache(1024)
def _code(
    text: str, file: str, vertex_text: str | None, vertex_file: str, includes: tuple[tuple[str, str], ...], hdr: bool
) -> Code:
    texts = dict(includes)

    def read(path: str) -> str:
        if (name := include_name(path, file)) not in texts:
            raise InputError(
                "there is no such file, or it is not text", remedy="Paths are relative to the including file."
            )
        return texts[name]

    fragment = expand(text, file, read)
    vertex = None if vertex_text is None else expand(vertex_text, vertex_file, read)
    if shadertoy.is_shadertoy(fragment):
        return Code(shadertoy.with_main(fragment, hdr=hdr), vertex, True, tuple(shadertoy.channels_read(fragment)))
    return Code(fragment, vertex, False, ())
