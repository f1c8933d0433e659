uniform mat4 u_model, u_view, u_projection;
uniform mat3 u_normal_matrix;
uniform float u_time;
uniform float height;

in vec3 a_position;
in vec3 a_normal;
out vec3 v_position;
out vec3 v_normal;

void main() {
    vec3 moved = a_position + a_normal * height * sin(8.0 * a_position.y + 6.0 * u_time);
    v_position = (u_model * vec4(moved, 1.0)).xyz;
    v_normal = u_normal_matrix * a_normal;
    gl_Position = u_projection * u_view * vec4(v_position, 1.0);
}
