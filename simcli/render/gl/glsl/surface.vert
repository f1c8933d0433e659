// Places a mesh or its instances. Shading happens in view space, or in world space for a user's fragment shader.

in vec3 a_position;
in vec3 a_position_rest;  // what float32 rounded off
in vec3 a_normal;
in vec4 a_tangent;
in vec2 a_uv;
in vec4 a_uvs12, a_uvs34;
in vec4 a_color;
in mat4 a_instance;
in vec3 a_instance_rest;
in vec4 a_instance_color;

uniform vec3 simcli_anchor;  // the point that positions are measured from
uniform mat4 simcli_to_clip;
uniform mat4 simcli_to_shading;
uniform mat3 simcli_normals;
uniform float simcli_handedness;  // -1 where the batch mirrors

invariant gl_Position;  // a blended copy of a triangle must land on the same depths
out vec3 v_position;
out vec3 v_normal;
out vec4 v_tangent;
out vec2 v_uv;
out vec4 simcli_uvs12, simcli_uvs34;
out vec4 v_color;

void main() {
    vec3 position = a_position;
    vec3 normal = a_normal;
    vec3 tangent = a_tangent.xyz;
    v_color = a_color;
#if INSTANCED
    mat3 m = mat3(a_instance);
    position = m * position + ((a_instance[3].xyz - simcli_anchor) + a_instance_rest);
    tangent = m * tangent;
    vec3 sizes = abs(m[0]) + abs(m[1]) + abs(m[2]);
    m *= 1.0 / max(sizes.x + sizes.y + sizes.z, 1e-30);  // or the products below could leave float32's range
    normal = mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])) * normal;
    v_color *= a_instance_color;
#else
    position -= simcli_anchor;
#if FAR_OFF
    position += a_position_rest;
#endif
#endif
    gl_Position = simcli_to_clip * vec4(position, 1.0);
    v_position = (simcli_to_shading * vec4(position, 1.0)).xyz;
    v_normal = simcli_normals * normal;
    v_tangent = vec4(mat3(simcli_to_shading) * tangent, a_tangent.w * simcli_handedness);
    v_uv = a_uv;
    simcli_uvs12 = a_uvs12;
    simcli_uvs34 = a_uvs34;
}
