// Clouds: value noise from a sine hash, in five octaves, warped by itself.
uniform vec2 u_resolution;
uniform float u_time;
in vec2 v_uv;
out vec4 color;

float hash(vec2 p) {
    return fract(sin(dot(p, vec2(1.7, 3.1))) * 43.7);
}

float noise(vec2 p) {
    vec2 cell = floor(p), f = fract(p);
    vec2 w = f * f * (3.0 - 2.0 * f);
    float below = mix(hash(cell), hash(cell + vec2(1, 0)), w.x);
    float above = mix(hash(cell + vec2(0, 1)), hash(cell + vec2(1, 1)), w.x);
    return mix(below, above, w.y);
}

float octaves(vec2 p) {
    float sum = 0.0, height = 0.5;
    for (int i = 0; i < 5; i++) {
        sum += height * noise(p);
        p = mat2(1.6, 1.2, -1.2, 1.6) * p;
        height *= 0.5;
    }
    return sum;
}

void main() {
    vec2 p = v_uv * u_resolution / u_resolution.y * 3.0;
    vec2 warp = vec2(octaves(p + 0.1 * u_time), octaves(p + vec2(5.2, 1.3)));
    float density = octaves(p + 2.0 * warp);
    vec3 tint = mix(vec3(0.05, 0.15, 0.4), vec3(0.95, 0.8, 0.6), smoothstep(0.2, 0.8, density));
    color = vec4(tint * (0.5 + warp.y), 1.0);
}
