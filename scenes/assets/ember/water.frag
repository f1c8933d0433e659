#include "dusk.glsl"
#include "waves.glsl"

uniform vec3 u_camera_position;
uniform vec4 moon;  // its centre and radius

in vec3 v_position;
out vec4 color;

void main() {
    vec3 gaze = normalize(v_position - u_camera_position);
    // Waves smaller than a pixel would only flicker.
    vec2 slope = waves(v_position.xz, 9).xy / (1.0 + 4.0 * fwidth(v_position.z));
    vec3 normal = normalize(vec3(-slope.x, 1.0, -slope.y)), way = reflect(gaze, normal);
    way.y = abs(way.y);

    vec3 to_moon = moon.xyz - v_position;
    float miss = length(cross(to_moon, way)) / moon.w;
    vec3 seen = mix(vec3(2.4, 0.5, 0.08), dusk(way), dot(to_moon, way) > 0.0 ? smoothstep(0.35, 1.1, miss) : 1.0);
    float fresnel = 0.04 + 0.96 * pow(1.0 - max(-dot(gaze, normal), 0.0), 5.0);
    color = vec4(mix(vec3(0.002, 0.006, 0.012), seen, fresnel), 1.0);
}
