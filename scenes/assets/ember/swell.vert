#include "waves.glsl"

uniform mat4 u_view, u_projection;
uniform vec3 u_camera_position;

in vec2 a_uv;
out vec3 v_position;

void main() {
    // The grid fans out from the camera, so that its cells are smallest where they are seen largest.
    float ahead = 1.5 * exp(5.5 * (1.0 - a_uv.y));
    vec2 at = u_camera_position.xz + ahead * vec2(3.0 * a_uv.x - 1.5, -1.0);
    v_position = vec3(at.x, waves(at, 3).z / (1.0 + 0.002 * ahead * ahead), at.y);
    gl_Position = u_projection * u_view * vec4(v_position, 1.0);
}
