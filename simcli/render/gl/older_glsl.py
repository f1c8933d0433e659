"""Respells GLSL 1.10 and WebGL 1 as 3.30, since a core context need not take the older words."""

import re
from typing import Literal

from simcli.glsl.source import ShaderSource

OUTPUT = re.compile(r"(?:^|[;})])\s*out\s+(?:(?:low|medium|high)p\s+)?vec4\s+(\w+)\s*;", re.MULTILINE)

_COLOR = re.compile(r"\bgl_FragColor\b|\bgl_FragData[ \t]*\[[ \t]*0[ \t]*\]")
_LOOK_UP = re.compile(r"\btexture2D(Proj)?(Lod|Grad)?(?:EXT|ARB)?\b")
_OWN_NAMES = re.compile(r"\bvec4\s+texture2D\w*\s*\(|\btexture\b(?!\s*\()")
_NOW_CORE = re.compile(r"#[ \t]*extension[ \t]+GL_(?:OES_standard_derivatives|EXT_shader_texture_lod)\b.*")
_DIRECTIVE = re.compile(r"\s*#\s*(if|endif|extension)")


def modernised(source: ShaderSource, stage: Literal["vertex", "fragment"]) -> ShaderSource:
    text = re.sub(r"\bvarying\b", "out" if stage == "vertex" else "in", _NOW_CORE.sub("", source.text))
    if stage == "vertex":
        text = re.sub(r"\battribute\b", "in", text)
    # Old shaders often call a sampler `texture`. Those rely on the driver.
    if not _OWN_NAMES.search(text):
        text = _LOOK_UP.sub(r"texture\1\2", text)
    if stage == "vertex" or OUTPUT.search(text) or not _COLOR.search(text):
        return ShaderSource(source.file, text, source.origins)
    lines = _COLOR.sub("simcli_color", text).split("\n")
    at = _after_extensions(lines)
    text = "\n".join([*lines[:at], "out vec4 simcli_color;", *lines[at:]])
    return ShaderSource(source.file, text, (*source.origins[:at], source.origin(at), *source.origins[at:]))


def _after_extensions(lines: list[str]) -> int:
    """The first line where a declaration may stand."""
    place = depth = 0
    waiting = False
    for number, line in enumerate(lines, 1):
        directive = found[1] if (found := _DIRECTIVE.match(line)) else ""
        depth += (directive == "if") - (directive == "endif")
        waiting |= directive == "extension"
        if waiting and not depth:
            place, waiting = number, False
    return place
