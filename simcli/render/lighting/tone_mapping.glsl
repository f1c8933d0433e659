// The last pass of a scene that asks for tone mapping.

uniform sampler2D u_picture;
uniform float exposure;
out vec4 color;

#if NEUTRAL
// Khronos PBR Neutral: colours stay as they are up to 0.76, and brighter ones fade to white without changing hue.
vec3 mapped(vec3 light) {
    float least = min(light.r, min(light.g, light.b));
    light -= least < 0.08 ? least - 6.25 * least * least : 0.04;
    float peak = max(light.r, max(light.g, light.b));
    if (peak < 0.76) return light;
    float lowered = 1.0 - 0.0576 / (peak - 0.52);
    return mix(vec3(lowered), light * (lowered / peak), 1.0 / (0.15 * (peak - lowered) + 1.0));
}
#elif ACES
// Narkowicz's fit (2015) to the ACES film curve.
vec3 mapped(vec3 light) {
    vec3 x = 0.6 * light;
    return x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14);
}
#else
vec3 mapped(vec3 light) {
    return light;
}
#endif

void main() {
    color = vec4(mapped(clamp(texelFetch(u_picture, ivec2(gl_FragCoord.xy), 0).rgb * exposure, 0.0, 1e9)), 1.0);
}
