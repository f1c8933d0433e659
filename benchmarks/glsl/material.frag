// A textured surface under the sun and three lamps, with a microfacet highlight.
uniform sampler2D u_texture;
uniform vec4 u_color;
uniform vec3 u_camera_position, u_ambient, u_light_towards, u_light_color;
in vec3 v_position, v_normal;
in vec2 v_uv;
out vec4 color;

const float PI = 3.14159265;

vec3 reflected(vec3 n, vec3 v, vec3 l, vec3 albedo, float roughness) {
    vec3 h = normalize(v + l);
    float nl = max(dot(n, l), 0.0), nv = max(dot(n, v), 0.001), nh = max(dot(n, h), 0.0);
    float a2 = pow(roughness, 4.0), d = nh * nh * (a2 - 1.0) + 1.0;
    float visible = 0.5 / (nl * sqrt(nv * nv * (1.0 - a2) + a2) + nv * sqrt(nl * nl * (1.0 - a2) + a2));
    float fresnel = 0.04 + 0.96 * pow(1.0 - clamp(dot(v, h), 0.0, 1.0), 5.0);
    return nl * (albedo * (1.0 - fresnel) + fresnel * visible * a2 / (d * d));
}

void main() {
    vec3 albedo = u_color.rgb * texture(u_texture, v_uv).rgb;
    vec3 n = normalize(v_normal), v = normalize(u_camera_position - v_position);
    float roughness = 0.4 + 0.3 * albedo.g;
    vec3 light = u_ambient * albedo + u_light_color * reflected(n, v, u_light_towards, albedo, roughness);
    for (int i = 0; i < 3; i++) {
        float angle = float(i) * 2.0 * PI / 3.0;
        vec3 to_lamp = vec3(3.0 * cos(angle), 2.0, 3.0 * sin(angle)) - v_position;
        vec3 power = 4.0 + 4.0 * cos(angle + vec3(0, 2, 4));
        light += power / dot(to_lamp, to_lamp) * reflected(n, v, normalize(to_lamp), albedo, roughness);
    }
    color = vec4(pow(light / (1.0 + light), vec3(0.9)), 1.0);
}
