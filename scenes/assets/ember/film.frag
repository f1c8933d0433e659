// Adds the glow, and brings light of any strength into what a screen can show.

uniform sampler2D u_scene, u_glow;

in vec2 v_uv;
out vec4 color;

void main() {
    vec3 light = texture(u_scene, v_uv).rgb + 0.55 * texture(u_glow, v_uv).rgb;
    vec2 outward = v_uv - 0.5;
    color = vec4(1.0 - exp(-1.4 * light * (1.0 - dot(outward, outward))), 1.0);
}
