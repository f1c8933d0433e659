// Follows the fragment shader of every material, built-in or not, whose `main` has been renamed.

uniform float simcli_cutoff;
uniform vec3 simcli_depth_terms;
uniform int simcli_object;

layout(location = 1) out int simcli_id;

void main() {
    simcli_shade();
#if SIMCLI_DISCARDS
    if (SIMCLI_COLOR.a < simcli_cutoff) discard;
#endif
    SIMCLI_COLOR = clamp(SIMCLI_COLOR, vec4(0.0), vec4(vec3(SIMCLI_CEILING), 1.0));
#if SIMCLI_ENCODES
    SIMCLI_COLOR = simcli_encode(SIMCLI_COLOR.rgb);
#endif
#if SIMCLI_WRITES_DEPTH
    gl_FragDepth = dot(simcli_depth_terms, vec3(gl_FragCoord.wz, 1.0));
#endif
    simcli_id = simcli_object;
}
