#include "dusk.glsl"

uniform vec3 u_camera_position;

in vec3 v_position;
out vec4 color;

// One star in some of the cells of a grid.
float stars(vec2 at) {
    uvec2 cell = uvec2(ivec2(floor(at)) + 4096);
    uint bits = (cell.x * 73856093u ^ cell.y * 19349663u) * 2654435761u;
    vec3 chance = vec3(uvec3(bits >> 8, bits >> 16, bits >> 24) & 255u) / 255.0;
    vec2 away = fract(at) - (0.2 + 0.6 * chance.xy);
    return max(chance.z - 0.85, 0.0) * exp(-320.0 * dot(away, away));
}

void main() {
    vec3 way = normalize(v_position - u_camera_position);
    color = vec4(dusk(way) + 16.0 * max(way.y - 0.1, 0.0) * stars(36.0 * way.xy), 1.0);
}
