"""Makes an ordinary fragment shader of a file with Shadertoy's `mainImage`."""

import re
from dataclasses import replace

from simcli.glsl.source import ShaderSource

CHANNELS = tuple(f"iChannel{number}" for number in range(4))

_UNIFORMS = (
    ("vec3", "iResolution", ""),
    *(("float", name, "") for name in ("iTime", "iGlobalTime", "iTimeDelta", "iFrameRate", "iSampleRate")),
    ("int", "iFrame", ""),
    *(("vec4", name, "") for name in ("iMouse", "iDate")),
    ("float", "iChannelTime", "[4]"),
    ("vec3", "iChannelResolution", "[4]"),
    *(("sampler2D", name, "") for name in CHANNELS),
)
# The form that editors' Shadertoy plug-ins read.
_CHANNEL_FILE = re.compile(r'^[ \t]*#[ \t]*(iChannel[0-3])[ \t]+".*', re.MULTILINE)
_SET_BY_THE_SITE = re.compile(r"^[ \t]*#[ \t]*(?:version|extension)\b.*", re.MULTILINE)

# Shadertoy counts rows from the bottom, and its colours are what the screen shows.
_BEFORE = """\
#extension GL_ARB_shading_language_packing : enable
#define HW_PERFORMANCE 1
#define gl_FragCoord (gl_FragCoord * vec4(1, -1, 1, 1) + vec4(0, simcli_height, 0, 0))
#define dFdy(p) (-dFdy(p))
uniform float simcli_height;
out vec4 simcli_color;
vec4 simcli_decoded(vec4 shown) {
    vec3 x = %s;
    vec3 curve = pow((max(x, 0.0) + 0.055) / 1.055, vec3(2.4));
    return vec4(mix(curve, x / 12.92, lessThan(x, vec3(0.04045))), shown.a);
}
"""
_AS_BYTES = "floor(min(max(shown.rgb, 0.0), 1.0) * 255.0 + 0.5) / 255.0"
_AFTER = """\
void main() {
    vec4 simcli_shown = vec4(0);
    mainImage(simcli_shown, vec2(gl_FragCoord));
    simcli_color = simcli_decoded(simcli_shown);
}
"""

AS_CHANNEL = """\
uniform sampler2D u_picture;
out vec4 shown;
void main() {
    ivec2 at = ivec2(gl_FragCoord.xy);
    vec4 light = texelFetch(u_picture, ivec2(at.x, textureSize(u_picture, 0).y - 1 - at.y), 0);
    vec3 curve = 1.055 * pow(max(light.rgb, 0.0), vec3(1.0 / 2.4)) - 0.055;
    shown = vec4(mix(curve, light.rgb * 12.92, lessThan(light.rgb, vec3(0.0031308))), light.a);
}
"""
"""A pass that turns one of simcli's pictures into what a channel holds."""


def is_shadertoy(source: ShaderSource) -> bool:
    return bool(re.search(r"\bmainImage\b", source.text)) and not re.search(r"\bvoid\s+main\s*\(", source.text)


def channel_files(source: ShaderSource) -> dict[str, tuple[str, int]]:
    """What each `#iChannel0 "file"` names, and its line."""
    lines = {found[1]: source.text.count("\n", 0, found.start()) + 1 for found in _CHANNEL_FILE.finditer(source.text)}
    # The name is taken from the line as it was written, since `file://` begins a comment.
    return {
        name: (source.origin(line)[2].partition('"')[2].partition('"')[0].removeprefix("file://"), line)
        for name, line in lines.items()
    }


def channels_read(source: ShaderSource) -> dict[str, int]:
    """Each with the line of its first use."""
    text, lines = _plain_text(source), {}
    for found in re.finditer(r"\biChannel[0-3]\b", text):
        if found[0] not in lines:
            lines[found[0]] = text.count("\n", 0, found.start()) + 1
    return lines


def with_main(source: ShaderSource, *, hdr: bool) -> ShaderSource:
    declarations = "".join(f"uniform {kind} {name}{length};\n" for kind, name, length in _UNIFORMS)
    before = _BEFORE % ("shown.rgb" if hdr else _AS_BYTES) + declarations
    # WebGL starts an `out` parameter at zero, and short shaders count on that.
    text = re.sub(r"(\bmainImage\s*\(\s*)out\b", r"\1inout", _plain_text(source))
    return replace(source, text=text).wrapped(before, _AFTER)


def _plain_text(source: ShaderSource) -> str:
    """Without what a file has gained to run elsewhere, such as its own declarations of the uniforms."""
    text = _SET_BY_THE_SITE.sub("", _CHANNEL_FILE.sub("", source.text))
    for kind, name, _ in _UNIFORMS:
        text = re.sub(rf"\buniform[ \t]+(?:\w+p[ \t]+)?{kind}[ \t]+{name}[ \t]*(?:\[4\])?[ \t]*;", "", text)
    return text
