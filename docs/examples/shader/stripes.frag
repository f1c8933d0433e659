uniform vec4 u_color;
uniform vec3 u_ambient, u_light_towards, u_light_color;
uniform float stripes;

in vec3 v_position;
in vec3 v_normal;
out vec4 color;

void main() {
    float stripe = smoothstep(-0.2, 0.2, sin(stripes * (v_position.x + v_position.y)));
    vec3 light = u_ambient + u_light_color * max(dot(normalize(v_normal), u_light_towards), 0.0);
    color = vec4(mix(u_color.rgb, vec3(1.0), stripe) * light, 1.0);
}
