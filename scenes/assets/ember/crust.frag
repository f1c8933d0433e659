#include "dusk.glsl"

uniform sampler2D heights;
uniform vec3 u_camera_position;
uniform float u_time;

in vec3 v_position, v_normal;
in vec4 v_tangent;
in vec2 v_uv;
out vec4 color;

// Rock rises on both sides of the contour where the lava runs.
float rock(vec2 uv) {
    return abs(texture(heights, uv).r - 0.5);
}

void main() {
    vec2 texel = 2.0 / vec2(textureSize(heights, 0));
    float height = rock(v_uv);
    float east = rock(v_uv + vec2(texel.x, 0.0)) - height, north = rock(v_uv - vec2(0.0, texel.y)) - height;
    vec3 outward = normalize(v_normal), tangent = normalize(v_tangent.xyz);
    vec3 normal = normalize(outward - 14.0 * (east * tangent + north * cross(outward, tangent) * v_tangent.w));

    vec3 to_eye = normalize(u_camera_position - v_position);
    float grazing = pow(1.0 - max(dot(normal, to_eye), 0.0), 3.0);
    vec3 light = vec3(0.1, 0.11, 0.2) * (1.2 + normal.y) + u_light_color * max(dot(normal, u_light_towards) + 0.45, 0.0);
    vec3 stone = vec3(0.07, 0.06, 0.06) * light + dusk(reflect(-to_eye, normal)) * (0.03 + 0.5 * grazing);

    float heat = exp(-70.0 * height) * (0.85 + 0.15 * sin(3.0 * u_time + 4.0 * v_position.y));
    vec3 lava = vec3(5.0, 0.5, 0.04) * heat + vec3(4.0, 2.6, 0.5) * heat * heat * heat;
    color = vec4(stone + lava + vec3(0.1, 0.008, 0.0) * exp(-16.0 * height), 1.0);
}
